// The part of the AttemptSupervisor that is particular to calls. A worker's record lies with the
// attempt that it serves, and otherwise among the idle ones.
#include "tasktracker/attempts/attempt_supervisor.h"
#include "tasktracker/process/attempt_files.h"

namespace muster::tasktracker {

/// Calls take their workers first, so that none of those is dismissed for another of the starts.
void AttemptSupervisor::make_room_for(const std::vector<StartAttempt>& starts) {
  for (const StartAttempt& order : starts)
    attempts_[order.id].worker = idle_workers_.take_for(order);
  bool has_dismissed = false;
  for (const StartAttempt& order : starts) {
    attempts_.at(order.id).has_dismissed = has_dismissed;
    const bool is_cold = !attempts_.at(order.id).worker;
    for (const WarmWorker& worker :
         idle_workers_.take_in_the_way_of(order, is_cold, core_.ledger())) {
      dismiss(worker);
      attempts_.at(order.id).has_dismissed = has_dismissed = true;
    }
  }
}

void AttemptSupervisor::dismiss(const WarmWorker& worker) {
  launcher_->dismiss(worker.id);
  committer_.remove(attempt_files(worker.file_prefix), FileAccess{worker.tenant});
  if (worker.workspace) worker.tenant->give_back(*worker.workspace);
}

void AttemptSupervisor::prepare_call(const StartAttempt& order, Attempt& attempt,
                                     TaskBuilder::Task& task) {
  if (!attempt.worker) {
    attempt.worker = {.id = WorkerId{raw(order.id)},
                      .job = order.program,
                      .units = order.units,
                      .cpus = order.cpus,
                      .tenant = attempt.tenant,
                      .workspace = attempt.workspace,
                      .file_prefix = attempt.owner.file_prefix + "-worker"};
  }
  task.setup.call.value().worker = attempt.worker->id;
  task.setup.call.value().folder = sandbox_folder(attempt.worker->file_prefix);
  task.sandbox = attempt.worker->plan_files(order.launch.item);
}

void AttemptSupervisor::release_worker(AttemptId id, WarmWorker worker, const AttemptEvent& end) {
  if (!end.idle_worker || !core_.keeps_from(id)) return dismiss(worker);
  worker.memory = *end.idle_worker;
  idle_workers_.add(std::move(worker));
}

}  // namespace muster::tasktracker
