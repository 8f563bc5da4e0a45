// No task fails for the fault of a machine, or of another task.
#include <algorithm>

#include "tests/sim/oracle.h"

namespace muster::sim {
namespace {

constexpr std::string_view own_fault = "no task fails for another's fault";

}  // namespace

bool suits_anybody(const TrackerInfo& info, const JobOptions& options) {
  return info.sharing == Sharing{.confines = true, .network = true} &&
         ResourceLedger(info.capacity).fits(options.resources) &&
         std::ranges::includes(info.labels, options.require) &&
         info.feature_level >= current_feature_level &&
         (!info.reserved || !options.require.empty()) &&
         (options.on.empty() || std::ranges::count(options.on, info.host) > 0) &&
         std::ranges::count(options.not_on, info.host) == 0;
}

void Oracle::on_killing_tasktracker(const Run& run) {
  if (run.order.store != head_.store().id()) return;
  const LaunchId launch = run.order.launch.id;
  sessions_[ledger.launches.at(launch).session].killed_by = launch;
}

void Oracle::note_culprit(const AttemptRecord& attempt) {
  const auto killer = sessions_[attempt.session].killed_by;
  if (!killer || *killer == attempt.launch || !ledger.launches.contains(*killer)) return;
  // Only if the jobtracker knew that the two were side by side.
  const Ledger::Launch& culprit = ledger.launches.at(*killer);
  if (culprit.session != attempt.session ||
      culprit.unwanted_since.value_or(world_.now()) < world_.now())
    return;
  Ledger::Launch& victim = ledger.launches.at(attempt.launch);
  victim.lost_to_culprit =
      victim.job == culprit.job || ledger.jobs.at(victim.job).submitted->spec.options.max_lost > 1;
  const auto& culprits = head_.store().jobs().at(culprit.job).tasks;
  victim.culprit_was_foreseeable =
      victim.job == culprit.job ||
      (culprits.contains(culprit.index) && culprits.at(culprit.index).crashes > 0);
}

void Oracle::note_company(const MemoryStore::StoredJob& job, const TaskRecord& task,
                          Ledger::Launch& launch) {
  // Of several nodes, nobody can tell which one a command fails on.
  if (sessions_[launch.session].defect != Defect::fails_at_once || !task.unfit_trackers.empty() ||
      job.record.options.nodes > 0) {
    return;
  }
  bool runs_elsewhere = false;
  for (const auto& [index, other] : job.tasks) {
    for (const AttemptRecord& attempt : other.attempts) {
      if (sessions_[attempt.session].defect != Defect::none) continue;
      if (attempt.result.state == AttemptState::failed) return;
      runs_elsewhere |= attempt.live() && attempt.started;
    }
  }
  launch.beside_sound_machine = runs_elsewhere;
}

void Oracle::count_needless_failure(const AttemptRecord& attempt, const Run& run) {
  const Ledger::Launch& launch = ledger.launches.at(attempt.launch);
  if (!launch.beside_sound_machine || run.fault != FaultOf::task) return;
  Ledger::Job& facts = ledger.jobs.at(launch.job);
  const std::uint32_t failures =
      ++facts.needless_failures[{launch.session, head_.served_at_start()}];
  const TrackerInfo& info = head_.store().trackers().at(launch.session).info;
  const std::uint32_t new_chances = facts.retries_asked + ledger.undrains_asked;
  require(failures <= (3 * info.capacity.cpus + 6) * (1 + new_chances), own_fault,
          "{} has failed {} tasks of job {}", info.name, failures, raw(launch.job));
}

/// Whether the job could have had enough without a defect, both before and after the transaction.
bool Oracle::has_sound_machines(const jobtracker::Changes& changes, const Ledger::Job& facts,
                                const TaskRecord& task) {
  const JobOptions& options = facts.submitted->spec.options;
  const auto sound = std::ranges::count_if(head_.store().trackers(), [&](const auto& entry) {
    const jobtracker::TrackerRecord& tracker = entry.second;
    return sessions_[tracker.session].defect == Defect::none && !tracker.lost &&
           !tracker.draining && !tracker.suspended_until && !tracker.lifetime &&
           suits_anybody(tracker.info, options) && tracker.info.capacity.memory > task.outgrown &&
           std::ranges::count(changes.removed_trackers, tracker.session) == 0 &&
           std::ranges::count(changes.trackers, tracker.session,
                              &jobtracker::TrackerRecord::session) == 0;
  });
  return sound >= std::max(options.nodes, 1U);
}

void Oracle::check_blame(const jobtracker::Changes& changes, const TaskRecord& task) {
  const Ledger::Job& facts = ledger.jobs.at(task.job);
  if (facts.retries_asked > 0 || facts.change_asked)
    return;  // One may change what the job asks for.
  const AttemptRecord& last = task.attempts.at(task.accepted.value() - 1);
  const Run* run = run_that_ended(last);
  if (last.result.state == AttemptState::failed && run != nullptr && run->fault != FaultOf::task) {
    require(run->starts_nowhere || !has_sound_machines(changes, facts, task), own_fault,
            "{}[{}] could have started on another machine", raw(task.job), task.index);
  }
  const auto is_collateral = [this](const AttemptRecord& attempt) {
    return ledger.launches.at(attempt.launch).lost_to_culprit;
  };
  const auto collateral =
      static_cast<std::uint32_t>(std::ranges::count_if(task.attempts, is_collateral));
  const std::uint32_t max_lost = facts.submitted->spec.options.max_lost;
  require(max_lost == 0 || !is_collateral(last) ||
              !ledger.launches.at(last.launch).culprit_was_foreseeable || collateral <= max_lost,
          own_fault, "{}[{}] was lost {} times to another task", raw(task.job), task.index,
          collateral);
}

}  // namespace muster::sim
