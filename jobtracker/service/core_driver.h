/// Runs the core in the real world: gives it the time, wakes it at its deadlines, takes its rounds
/// to the store, and makes a new core whenever the store has failed. It lives on the main thread
/// of the Endpoint that owns it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include <muster/ipc/endpoint.h>

#include "jobtracker/access/users.h"
#include "jobtracker/core/core.h"
#include "jobtracker/service/meter.h"
#include "jobtracker/store/store_thread.h"

namespace muster::jobtracker {

class CoreDriver {
 public:
  /// `give_up` is told why, if the store turns out to be damaged.
  CoreDriver(const ipc::Endpoint& owner, StoreThread& store, const Users& users, Settings settings,
             std::function<void(const std::string&)> give_up);

  /// Loads the first core, and waits for that.
  void start();
  /// Drops the core, and with it the replies that it has not sent.
  void stop() { core_.reset(); }

  /// The core, ready for an input. Throws ipc::Unavailable while there is none.
  Core& core();
  bool has_core() const { return core_ != nullptr; }

  /// Tells the core who the users now are.
  void refresh_users();

  Meter& meter() { return meter_; }

  /// After each batch of inputs.
  void advance();

 private:
  void make_core(Snapshot snapshot);
  void on_round_done(ipc::Future<Round> done);
  void on_store_failure(const std::exception_ptr& failure);
  void reload();
  void follow_room();
  void set_alarm();
  void trim_heap_after(const Changes& changes);

  const ipc::Endpoint& owner_;
  StoreThread& store_;
  const Users& users_;
  Settings settings_;
  std::function<void(const std::string&)> give_up_;

  std::unique_ptr<Core> core_;
  Meter meter_;
  std::string failure_ = "the jobtracker is stopping";  ///< Why there is no core.
  bool round_writes_ = false;
  int failures_in_a_row_ = 0;
  ipc::TimerId alarm_;
  Instant alarm_time_ = Instant::max();
  std::size_t records_since_trim_ = 0;
  ipc::TimerId trim_;
};

}  // namespace muster::jobtracker
