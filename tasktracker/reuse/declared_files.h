/// The `--creates` and `--needs` of one attempt: whether its task is up to date, and the record
/// that lets a later one be. A RunningAttempt owns it. Blocking, and for the task's folder as the
/// present one. Its functions throw std::runtime_error.
///
///     why_stale() is empty  ->  replay_stdout()
///     otherwise             ->  begin_run()  ->  [the task runs]  ->  one of accept_run(),
///                                                          suspend_run() and abandon_run()
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tasktracker/reuse/output_set.h"
#include "tasktracker/reuse/reuse_plan.h"
#include "tasktracker/reuse/run_record.h"

namespace muster::tasktracker {

class DeclaredFiles {
 public:
  /// Throws if an input is missing.
  explicit DeclaredFiles(ReusePlan plan);

  const std::vector<std::string>& outputs() const { return plan_.creates; }

  /// Empty unless another task of its job has one of these outputs.
  std::string claim_outputs() const;
  /// Words that follow "since". Empty if the task need not run.
  std::string why_stale() const;
  std::uint64_t stdout_size() const { return earlier_.value().record.stdout_size; }
  void replay_stdout(const ByteSink& sink) const;

  /// Notes that the outputs no longer count, and clears them away. Throws if another run is making
  /// them.
  void begin_run(const StagedName& staged);
  /// Throws if an output is missing, or has not been written. `print_stdout` gives its argument
  /// `stdout_size` bytes.
  void accept_run(const StagedName& staged, std::uint64_t stdout_size,
                  const std::function<void(const ByteSink&)>& print_stdout);
  /// For a task that will run again, and go on with its outputs as they are.
  void suspend_run();
  void abandon_run();
  void note_changed_job() { run_.changed_a_job = true; }

 private:
  void stamp_inputs(const std::string& need);
  void stamp_programs();
  /// Whether the last run was suspended, and nothing has changed since.
  bool resumes() const;
  std::string why_run_differs() const;
  std::string why_command_differs() const;
  std::string why_files_differ() const;
  void enter_folder() const;

  ReusePlan plan_;
  std::string record_path_;
  std::optional<StoredRun> earlier_;
  RunRecord run_;
  OutputSet outputs_;
  bool resumed_ = false;
  Descriptor lock_;    ///< On the record of its start.
  Descriptor folder_;  ///< The task's, which the runner may leave for a sandbox.
};

}  // namespace muster::tasktracker
