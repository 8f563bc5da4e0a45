/// Starts tasktrackers on demand. It serves AllocationProtocol, polls the core's backlog a few
/// times a second, and carries out what each queue's Planner decides. It has its own thread, and a
/// second for the managers' programs, so a manager that hangs blocks neither the core nor `alloc
/// list`. lead() owns it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include <muster/common/allocation_protocol.h>
#include <muster/ipc/endpoint.h>

#include "jobtracker/alloc/allocation_logs.h"
#include "jobtracker/alloc/channel.h"
#include "jobtracker/alloc/manager.h"
#include "jobtracker/alloc/planner.h"
#include "jobtracker/alloc/programs.h"
#include "jobtracker/service/job_tracker.h"

namespace muster::jobtracker {

class Allocator final : public ipc::Endpoint, public AllocationProtocol {
 public:
  /// `folder` has tracker-access.json. `descriptor_limit` is for the managers' programs.
  Allocator(ipc::RpcService& service, JobTracker& job_tracker, AllocatorChannel& channel,
            StoreThread& store, Users& users, const std::filesystem::path& folder,
            std::uint64_t descriptor_limit);
  ~Allocator() override;

  ListQueuesReply get_queues(Empty request) override;
  ipc::Future<AddQueueReply> add_queue(AddQueueRequest request) override;
  ipc::Future<Empty> remove_queue(RemoveQueueRequest request) override;

 private:
  struct Queue {
    QueueRecord record;
    Manager* manager = nullptr;
    Grant grant;
    Planner planner;
    bool busy = false;                  ///< A call to the manager is under way.
    std::string newcomer;               ///< A tasktracker that has joined since the last look.
    std::optional<Duration> time_left;  ///< What the last newcomer had when it joined.
    Instant time_left_seen;
    std::optional<Sharing> sharing;  ///< That of the last one to register.
    Instant sharing_seen;

    ExpectedTracker expected_tracker() const { return {record, grant, time_left, sharing}; }
  };

  /// What look() reads from the core.
  struct View {
    Backlog backlog;
    std::map<std::string, std::size_t> trackers;  ///< By their queue's label.
    std::map<std::string, Duration> time_left;    ///< The newcomers', by name.
  };

  void on_start() override;

  // The records: allocator_queues.cpp.
  Manager& manager_named(const std::string& name) const;
  std::string check_reachable() const;
  void change(std::function<void(ClusterRecord&)> edit);
  void load();
  void adopt(const ClusterRecord& cluster);
  void note_arrivals();
  void save_offers();
  void publish_summaries();

  // The steps: allocator.cpp.
  void tick();
  View look();
  void plan();
  /// Runs `call` on `manager_thread_`, then `done(id, planner, future)` on the Allocator's.
  template <class Call, class Done>
  void ask_manager(Queue& queue, Call call, Done done);
  void list_allocations(Queue& queue);
  void on_ended(std::uint64_t queue, Planner& planner, const std::vector<Planner::Ended>& ended);
  void submit_allocation(Queue& queue);
  void cancel_allocations(Queue& queue, const Planner::Step& step);
  std::string tag_of(const Queue& queue) const;

  JobTracker& job_tracker_;
  AllocatorChannel& channel_;
  StoreThread& store_;
  Users& users_;
  std::filesystem::path access_file_;
  AllocationLogs logs_;
  std::filesystem::path tasktracker_;
  Programs programs_;
  std::map<std::string, std::unique_ptr<Manager>> managers_;
  ipc::Endpoint manager_thread_;

  StoreId cluster_{};
  std::map<std::uint64_t, Queue> queues_;
  bool queues_stale_ = true;  ///< `queues_` must be reloaded from the store.
  bool offers_unsaved_ = false;
};

}  // namespace muster::jobtracker
