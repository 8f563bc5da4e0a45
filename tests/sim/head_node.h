/// The jobtracker's machine: the real core, driven as the daemon drives it, over a disk that takes
/// time to sync and loses what it has not synced.
#pragma once

#include <memory>

#include "jobtracker/core/core.h"
#include "tests/sim/memory_store.h"
#include "tests/sim/network.h"
#include "tests/sim/witness.h"

namespace muster::sim {

/// Whether a call is turned away while the disk is full.
enum class Room : std::uint8_t { not_needed, needed };

class HeadNode {
 public:
  /// All that a backup holds.
  struct Disk {
    MemoryStore store{StoreId{1}};
  };

  struct Sabotage {
    bool after_sync = false;
    Duration down_for{};
  };

  template <class T>
  using Operation = std::function<void(jobtracker::Core&, jobtracker::Reply<T>)>;

  explicit HeadNode(World& world) : network(world), world_(world) {}

  void start(Witness& witness);

  template <class T>
  void call(Peer& peer, Duration timeout, Room room, Operation<T> operation,
            std::function<void(Answer<T>)> done) {
    auto serve = [this, room, operation = std::move(operation)](jobtracker::Reply<T> reply) {
      if (room == Room::needed && full()) return;
      if (room == Room::needed) repeat_kills();
      with_core([&](jobtracker::Core& core) { operation(core, std::move(reply)); });
    };
    network.call<T>(peer, timeout, std::move(serve), std::move(done));
  }
  /// As kill_job(). On a full disk the kill holds even if its commit fails.
  void kill(const jobtracker::User& user, const KillJobRequest& request,
            jobtracker::Reply<Empty> reply);
  GetKillsReply kills_for(const GetKillsRequest& request) const;
  bool full() const { return world_.now() < full_until_ || (hog_ && !hog_->end); }

  /// Does nothing while there is no core.
  void with_core(const std::function<void(jobtracker::Core&)>& input);

  const jobtracker::Core* core() const { return core_.get(); }
  const MemoryStore& store() const { return disk.store; }
  Instant last_commit() const { return last_commit_; }

  /// The time in which the present core could have heard a heartbeat is at most
  /// `served() - served_at_start()`.
  Duration served() const;
  Duration served_at_start() const { return served_at_start_; }

  // Faults.
  void crash(Duration down_for);
  /// The next transaction fails, and the core is loaded anew.
  void sabotage_commit(std::optional<Sabotage> sabotage) { sabotage_ = sabotage; }
  void pause(Duration length);
  void fill_disk(Duration length);
  /// The disk is full while `hog` runs. Without a reserve, no commit succeeds meanwhile.
  void fill_disk(std::shared_ptr<const Run> hog, bool has_reserve);
  void step_wall_clock(Duration step) { wall_offset_ += step; }

  jobtracker::Settings settings;
  Duration sync_time = std::chrono::milliseconds{2};  ///< From half of this to all of it.
  Disk disk;
  Network network;

 private:
  Now now() const;
  void load();
  void drop_core(Duration down_for);
  void note_kills();
  void repeat_kills();
  void advance();
  void set_alarm();
  void commit();
  void stop_serving_for(Duration length);

  World& world_;
  Witness* witness_ = nullptr;
  std::unique_ptr<jobtracker::Core> core_;
  std::optional<jobtracker::Round> round_;
  bool advance_due_ = false;
  std::optional<World::EventId> alarm_;

  std::optional<Sabotage> sabotage_;
  Duration wall_offset_ = std::chrono::years{55};
  Instant full_until_;
  std::shared_ptr<const Run> hog_;
  bool has_reserve_ = true;
  std::map<SessionId, std::vector<Kill>> kills_;
  std::map<std::uint64_t, std::pair<jobtracker::User, KillJobRequest>> unsaved_kills_;
  std::uint64_t kills_asked_ = 0;
  bool must_repeat_kills_ = false;
  Instant last_commit_;
  Instant deaf_until_;
  Duration deaf_time_{};  ///< Up to `deaf_until_`.
  Duration served_at_start_{};
};

}  // namespace muster::sim
