#include "jobtracker/service/core_driver.h"

#include <algorithm>
#include <optional>

#include <malloc.h>

#include <muster/ipc/write_batch.h>

#include "common/os/system_time.h"
#include "jobtracker/base/log.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;

constexpr auto pause_per_failure = 100ms;
constexpr int longest_pause_in_failures = 10;

/// A batch sets a timer, which would delay a lone reply.
constexpr std::size_t replies_worth_a_batch = 8;

constexpr std::size_t records_worth_a_trim = 10'000;
constexpr auto quiet_before_trim = 1s;

Snapshot read_snapshot(Store& store) { return store.snapshot(); }

}  // namespace

CoreDriver::CoreDriver(const ipc::Endpoint& owner, StoreThread& store, const Users& users,
                       Settings settings, std::function<void(const std::string&)> give_up)
    : owner_(owner),
      store_(store),
      users_(users),
      settings_(std::move(settings)),
      give_up_(std::move(give_up)),
      meter_(now()) {}

void CoreDriver::start() {
  make_core(store_.with_store(read_snapshot).get());
  advance();
}

void CoreDriver::make_core(Snapshot snapshot) {
  snapshot.users = users_.list();
  core_ = std::make_unique<Core>(settings_, std::move(snapshot), now());
}

void CoreDriver::refresh_users() {
  if (core_) core().set_users(users_.list());
}

Core& CoreDriver::core() {
  if (!core_) throw ipc::Unavailable(failure_);
  core_->set_time(now());
  return *core_;
}

void CoreDriver::advance() {
  if (!core_) return;
  follow_room();
  if (auto round = core().begin_round()) {
    round_writes_ = !round->changes.empty();
    if (round_writes_) trim_heap_after(round->changes);
    store_.carry_out(std::move(*round))
        .on_complete(owner_.main_thread(),
                     [this](ipc::Future<Round> done) { on_round_done(std::move(done)); });
  }
  meter_.observe(*core_);
  set_alarm();
}

void CoreDriver::follow_room() {
  const bool full = !store_.has_room();
  if (!core_->set_disk_full(full)) return;
  log(Severity::warning, full ? store_.no_room_message() : "the disk has room again");
}

void CoreDriver::set_alarm() {
  const Instant deadline = core_->next_deadline();
  if (deadline >= alarm_time_) return;
  owner_.cancel(alarm_);
  alarm_time_ = deadline;
  alarm_ = owner_.schedule_at(deadline, [this] {
    alarm_time_ = Instant::max();
    if (core_) core().on_deadline();
  });
}

void CoreDriver::on_round_done(ipc::Future<Round> done) {
  if (done.error()) return on_store_failure(done.error());
  const Round spent = std::move(done).get();  // Freed while the store works on the next.
  if (round_writes_) failures_in_a_row_ = 0;  // A store that cannot be written can still be read.
  std::optional<ipc::WriteBatch> replies;
  if (core_->replies_of_round() >= replies_worth_a_batch) replies.emplace();
  core().end_round();
  replies.reset();
  // The store would otherwise idle until the answers to this round had been read.
  if (core_->placement_is_due()) advance();
}

// A burst leaves the heap full of holes, which the C library does not give back by itself.
void CoreDriver::trim_heap_after(const Changes& changes) {
  records_since_trim_ += changes.jobs.size() + changes.tasks.size() + changes.forgotten_jobs.size();
  if (records_since_trim_ < records_worth_a_trim) return;
  owner_.cancel(trim_);
  trim_ = owner_.schedule(quiet_before_trim, [this] {
    records_since_trim_ = 0;
    ::malloc_trim(0);
  });
}

// The core has gone on from a commit that may not have happened. Nothing that rests on that commit
// has been said, so it is safe to start again from the store, exactly as after a crash.
void CoreDriver::on_store_failure(const std::exception_ptr& failure) {
  core_.reset();
  try {
    std::rethrow_exception(failure);
  } catch (const StoreError& error) {
    failure_ = error.what();
    if (error.cause() == StoreError::Cause::damaged) return give_up_(failure_);
  } catch (const std::exception& error) {
    return give_up_(failure_ = error.what());
  }
  log(Severity::warning, failure_ + "; reloading");
  const int pauses = std::min(failures_in_a_row_++, longest_pause_in_failures);
  owner_.schedule(pauses * pause_per_failure, [this] { reload(); });
}

void CoreDriver::reload() {
  store_.with_store(read_snapshot)
      .on_complete(owner_.main_thread(), [this](ipc::Future<Snapshot> read) {
        if (read.error()) return on_store_failure(read.error());
        make_core(std::move(read).get());
      });
}

}  // namespace muster::jobtracker
