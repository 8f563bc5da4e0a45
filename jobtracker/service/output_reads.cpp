#include "jobtracker/service/output_reads.h"

#include <algorithm>

#include "common/os/random.h"
#include "common/os/system_time.h"

namespace muster::jobtracker {
namespace {

constexpr Duration read_timeout = std::chrono::seconds{10};
/// Time for a tasktracker to register again, as after a restart of the jobtracker.
constexpr Duration reconnect_timeout = std::chrono::seconds{3};
/// How often a waiting read looks at its tasktracker's link, and all that an overdue one waits.
constexpr Duration link_check_period = std::chrono::milliseconds{100};
constexpr Duration turn_timeout = std::chrono::milliseconds{500};

}  // namespace

OutputReads::OutputReads(JobTracker& job_tracker, const Users& users, std::size_t handlers)
    : job_tracker_(job_tracker),
      users_(users),
      most_waiting_(std::max<std::size_t>(handlers, 2) - 1) {}

OutputReadResult OutputReads::read(const std::string& tracker, OutputRead request) {
  request.id = random_number();  // So that no answer to an earlier jobtracker fits.
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, turn_timeout, [this] { return waiting_.size() < most_waiting_; })) {
    throw ipc::Unavailable("other reads of output files are waiting for their tasktrackers");
  }
  waiting_[request.id];
  const bool overdue = overdue_.contains(tracker);
  lock.unlock();

  const ipc::Promise<OutputReadResult> outcome;
  outcome.set_from([&] { return await_result(tracker, request, overdue); });
  lock.lock();
  waiting_.erase(request.id);
  changed_.notify_all();
  return outcome.last_future().get();
}

OutputReadResult OutputReads::await_result(const std::string& tracker, const OutputRead& request,
                                           bool overdue) {
  const Instant start = now().instant;
  for (std::optional<LinkId> link;;) {
    const auto send = [this, tracker, request, link](CoreDriver& driver) {
      const auto sent_on = driver.core().send_output_read(tracker, request, link);
      const std::lock_guard lock(mutex_);
      waiting_.at(request.id).registrant = driver.core().registrant_of(tracker).value().name;
      return sent_on;
    };
    try {
      link = job_tracker_.with_driver(send).get();
    } catch (const Refusal& refusal) {
      const std::lock_guard lock(mutex_);
      overdue_.erase(tracker);
      return {.error = refusal.what()};
    } catch (const ipc::Error& error) {
      throw ipc::Unavailable(error.what());
    }

    std::unique_lock lock(mutex_);
    std::optional<OutputReadResult>& result = waiting_.at(request.id).result;
    if (link || !overdue) {
      changed_.wait_for(lock, link_check_period, [&result] { return result.has_value(); });
    }
    if (result) return std::move(*result);
    if (overdue || now().instant - start >= (link ? read_timeout : reconnect_timeout)) {
      overdue_[tracker] = waiting_.at(request.id).registrant;
      return {.error = link ? "the tasktracker has not read it in time"
                            : "the tasktracker is out of touch"};
    }
  }
}

Empty OutputReads::answer_read(OutputReadResult result) {
  const std::string caller = users_.calling_tracker().name;
  const std::lock_guard lock(mutex_);
  // A tasktracker of 0.1.0 has no registrant until it is back in touch.
  if (const auto late = overdue_.find(result.tracker);
      late != overdue_.end() && (late->second == caller || late->second.empty())) {
    overdue_.erase(late);
  }
  if (const auto read = waiting_.find(result.id);
      read != waiting_.end() && read->second.registrant == caller) {
    read->second.result = std::move(result);
    changed_.notify_all();
  }
  return {};
}

}  // namespace muster::jobtracker
