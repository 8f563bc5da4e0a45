/// The users. As jobclient does, they repeat a call until it is answered, and give up if the store
/// is no longer the one that they began with.
#pragma once

#include <vector>

#include <muster/common/admin_messages.h>

#include "tests/sim/workload.h"

namespace muster::sim {

class Clients {
 public:
  Clients(Cluster& cluster, Oracle& oracle, Workload& workload);

  void submit_something();
  /// A kill, retry, hold, ... of some job, mostly by its owner.
  void steer_something();
  /// To some open job, by its owner or by one of her running tasks.
  void add_something();

  // As the admin.
  void kill(KillJobRequest request) { kill(clients_.front(), request); }
  void retry(RetryJobRequest request) { retry(clients_.front(), request); }
  void update(UpdateJobRequest request) { update(clients_.front(), request); }
  void forget(std::vector<JobId> jobs) { forget(clients_.front(), std::move(jobs)); }
  void close(JobId job);
  void drain(const DrainRequest& request);
  void stop_trackers();

  /// Whether each request has had its answer. Waits for jobs are counted apart.
  bool idle() const { return under_way_ == 0; }
  std::size_t waits() const { return waits_; }

 private:
  struct Client {
    jobtracker::User user;
    Peer* peer;
  };

  /// Ends in `then`, which gets null if the request was refused.
  template <class T>
  void ask(const Client& client, StoreId store, Room room, HeadNode::Operation<T> operation,
           std::function<void(const T*)> then = {});

  void upload_and_submit(const Client& client, StoreId store, SubmitWorkflowRequest request,
                         std::uint64_t uploaded);
  void submit(const Client& client, StoreId store, const SubmitWorkflowRequest& request);
  void add(const Client& client, StoreId store, const AddItemsRequest& request,
           const std::vector<Item>& items);
  void add_by_tasks(const Client& owner, JobId job);
  void wait(const Client& client, StoreId store, JobId job);
  void kill(const Client& client, KillJobRequest request);
  void retry(const Client& client, RetryJobRequest request);
  void update(const Client& client, UpdateJobRequest request);
  void forget(const Client& client, std::vector<JobId> jobs);
  void explain(const Client& client, JobId job, std::optional<TaskNumber> task);

  World& world_;
  HeadNode& head_;
  Oracle& oracle_;
  Workload& workload_;
  std::vector<Client> clients_;
  std::size_t under_way_ = 0;
  std::size_t waits_ = 0;
  std::size_t adds_ = 0;
};

}  // namespace muster::sim
