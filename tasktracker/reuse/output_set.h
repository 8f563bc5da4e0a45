/// The `--creates` of an attempt that runs. It clears away what earlier runs have left, so that the
/// command neither adds to that nor takes it for finished, and does so without losing a file. The
/// DeclaredFiles own it. Blocking; its functions throw std::runtime_error.
///
///     begin()  ->  [the task runs]  ->  accept(), suspend() or abandon()
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tasktracker/reuse/run_record.h"

namespace muster::tasktracker {

/// The file that will become that output when the attempt is accepted, or else the output itself.
using StagedName = std::function<std::string(const std::string& output)>;

class OutputSet {
 public:
  /// An output that is, or holds, one of `needs` is changed in place, and stays where it is. So
  /// does each of a run that `resumes` a suspended one.
  void begin(const std::vector<std::string>& paths, const std::vector<std::string>& needs,
             const StagedName& staged, bool resumes);

  /// Fills in the record's outputs with those that begin() has left.
  void describe_start(RunRecord& record) const;
  /// The same for a task that exited 0. Throws if one is missing, or has not been written.
  void accept(RunRecord& record, const StagedName& staged) const;
  /// After that record is written.
  void drop_previous() const;
  /// Fills in the record's outputs with what the task has left for its next run.
  void suspend(RunRecord& record) const;
  /// If the task has written none of them, puts the earlier ones back and returns true. Otherwise
  /// fills in the record's outputs with what it has left.
  bool abandon(RunRecord& record) const;

 private:
  struct Output {
    FileStamp before;  ///< As the command finds it.
    bool in_place = false;
    bool set_aside = false;    ///< The last success's is at its `previous` path.
    bool vouched_for = false;  ///< `before` is as the last success left it.
    bool checkpoint = false;   ///< `before` is what the suspended runs have made from nothing.
  };

  static void clear(Output& output, bool resumes);
  std::vector<std::string> paths_of_others() const;

  std::vector<Output> outputs_;
};

}  // namespace muster::tasktracker
