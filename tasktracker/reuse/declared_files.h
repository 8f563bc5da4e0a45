/// The `--creates` and `--needs` of one attempt: whether its task is up to date, and the record
/// that lets a later one be. A RunningAttempt owns it. Blocking, and for the task's folder as the
/// present one. Its functions throw std::runtime_error.
///
///     why_stale() is empty  ->  replay_stdout()
///     otherwise             ->  begin_run()  ->  [the task succeeds]  ->  end_run()
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tasktracker/reuse/reuse_plan.h"
#include "tasktracker/reuse/run_record.h"

namespace muster::tasktracker {

class DeclaredFiles {
 public:
  /// The file that will become that output when the attempt is accepted, or else the output itself.
  using Staged = std::function<std::string(const std::string& output)>;

  /// Throws if an input is missing.
  explicit DeclaredFiles(ReusePlan plan);

  const std::vector<std::string>& outputs() const { return plan_.creates; }

  /// Empty unless another task of its job has one of these outputs.
  std::string claim_outputs() const;
  /// Words that follow "since". Empty if the task need not run.
  std::string why_stale() const;
  void replay_stdout(const ByteSink& sink) const;

  /// Notes that the outputs no longer count, and removes the files that an earlier run has left, so
  /// that the command neither appends to one nor takes it for finished.
  void begin_run(const Staged& staged);
  /// Throws if an output is missing, or has not been written. `print_stdout` gives its argument
  /// `stdout_size` bytes.
  void end_run(const Staged& staged, std::uint64_t stdout_size,
               const std::function<void(const ByteSink&)>& print_stdout);

 private:
  void stamp_inputs(const std::string& need);
  void stamp_programs();
  std::string why_command_differs() const;
  std::string why_files_differ() const;
  const FileStamp* earlier_output(const std::string& path) const;
  bool is_left_over(const FileStamp& output) const;
  FileStamp stamp_output(const FileStamp& before, const std::string& file) const;

  ReusePlan plan_;
  std::string record_path_;
  std::optional<StoredRun> earlier_;
  RunRecord run_;
  Descriptor folder_;  ///< The task's, which the runner may leave for a sandbox.
};

}  // namespace muster::tasktracker
