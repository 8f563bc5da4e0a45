/// What is reported to the jobtracker, and when. A report is built when it is sent, from the
/// attempt's state at that time, so a short task's start and end cost one report.
#include <algorithm>
#include <utility>

#include "common/protocol/message_size.h"
#include "tasktracker/core/core.h"

namespace muster::tasktracker {
namespace {

constexpr std::size_t max_heartbeat_bytes = 1 << 20;

}  // namespace

void Core::report(const Attempt& attempt, Instant due) {
  unreported_.insert(attempt.id);
  report_by(due);
}

void Core::report_by(Instant due) { reports_due_ = std::min(reports_due_.value_or(due), due); }

void Core::on_progress(AttemptId id, TaskProgress progress) {
  Attempt* attempt = find(id);
  // A queued attempt may speak before the news of its start is here.
  if (!attempt || (attempt->stage != Stage::running && attempt->stage != Stage::queued)) return;
  attempt->progress = std::move(progress);
  progress_due_.emplace(attempt->next_progress_report, id);
}

void Core::on_memory_used(AttemptId id, std::uint64_t bytes) {
  Attempt* attempt = find(id);
  if (!attempt || attempt->stage != Stage::running) return;
  attempt->used_memory = bytes;
  progress_due_.emplace(attempt->next_progress_report, id);
}

bool Core::reports_are_due(Instant now) const {
  if (!reports_due_) return false;
  if (now >= *reports_due_) return true;
  // Results are batched while spares last, but must bring the next spares in time. So they are sent
  // once half of the spares are used up, or a slot is idle.
  if (unreported_ends_ == 0) return false;
  if (unreported_ends_ >= spares_.size() + queued_) return true;
  return ledger_.cpus() > 0 &&
         (spares_.empty() || !waits_for_its_job(attempts_.at(*spares_.begin()).launch));
}

void Core::send_heartbeats(Instant now) {
  while (!progress_due_.empty() && progress_due_.begin()->first <= now) {
    Attempt* attempt = find(progress_due_.extract(progress_due_.begin()).value().second);
    if (!attempt || attempt->stage != Stage::running) continue;
    if (attempt->interruption == Interruption::disowned) continue;
    attempt->next_progress_report = now + progress_period;
    report(*attempt, now);
  }

  if (stopping_ && stopping_->leaving_sequence != 0) return;
  if (stopping_ && link_.up() && attempts_.empty() && given_back_.empty()) {
    send_heartbeat(Presence::leaving, {});
    stopping_->leaving_sequence = effects_.heartbeats.back().sequence;
    return;
  }
  const Presence presence = stopping_ ? Presence::stopping : Presence::serving;
  while (link_.may_send() && reports_are_due(now)) send_heartbeat(presence, take_reports(now));
  // This heartbeat is only there to be held. With reports it would be answered at once.
  if (link_.needs_heartbeat()) send_heartbeat(presence, {});
}

void Core::send_heartbeat(Presence presence, std::vector<AttemptReport> reports) {
  effects_.heartbeats.push_back({.session = session_,
                                 .link = link_.number(),
                                 .sequence = link_.next_sequence(),
                                 .applied = link_.applied(),
                                 .presence = presence,
                                 .reports = std::move(reports)});
}

std::vector<AttemptReport> Core::take_reports(Instant now) {
  std::vector<AttemptReport> reports;
  reports.reserve(given_back_.size() + unreported_.size());
  for (const LaunchId launch : std::exchange(given_back_, {})) {
    reports.push_back({.launch = launch, .phase = Phase::given_back});
  }
  for (std::size_t bytes = 0; !unreported_.empty() && bytes < max_heartbeat_bytes;) {
    reports.push_back(describe(*find(unreported_.extract(unreported_.begin()).value()), now));
    bytes += estimated_size(reports.back());
  }
  unreported_ends_ = 0;
  reports_due_ = unreported_.empty() ? std::nullopt : std::optional{now};
  return reports;
}

AttemptReport Core::describe(const Attempt& attempt, Instant now) {
  const Duration age = now - attempt.started;
  AttemptReport report{.launch = attempt.launch.id,
                       .elapsed = attempt.stage == Stage::running ? age : attempt.elapsed,
                       .age = age,
                       .progress = attempt.progress,
                       .used_memory = attempt.used_memory};
  if (attempt.stage == Stage::running) {
    report.units = attempt.units;
    report.contact = attempt.contact;
    report.has_met = attempt.has_met;
  }
  // A held failure keeps its room, because it may be the last failure that its job allows.
  report.room_is_free =
      attempt.stage == Stage::on_hold && attempt.result.state == AttemptState::succeeded;
  if (attempt.stage >= Stage::awaiting_commit) {
    report.phase = attempt.stage == Stage::ended ? Phase::ended : Phase::awaiting_commit;
    report.result = attempt.result;
  }
  return report;
}

}  // namespace muster::tasktracker
