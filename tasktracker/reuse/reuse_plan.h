/// What a runner needs to tell whether a task with `--creates` is up to date. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/ipc/fields.h>

#include "tasktracker/reuse/output_claim.h"

namespace muster::tasktracker {

/// Hashes of all that decides what a task does, but for the files on its machine. Records keep
/// them, so fields are only ever appended, and each is hashed as it always was.
struct Fingerprint {
  std::uint64_t command = 0;
  std::uint64_t env = 0;
  std::uint64_t folder = 0;
  std::uint64_t streams = 0;  ///< Its stdin, and where its output goes.
  std::uint64_t shipped_files = 0;
  /// These two count only for a task that reads MUSTER_ITEM or MUSTER_TASK, so that rows may move
  /// and other columns change. In a record, 0 says that it does not.
  std::uint64_t item = 0;
  std::uint64_t task = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(command) & BOOST_NVP(env) & BOOST_NVP(folder) & BOOST_NVP(streams) &
        BOOST_NVP(shipped_files) & BOOST_NVP(item) & BOOST_NVP(task);
  }
};

/// The paths start at the task's folder.
struct ReusePlan {
  std::vector<std::string> creates;  ///< Normalized, sorted, and each once.
  std::vector<std::string> needs;
  std::vector<std::string> programs;  ///< Words of the command, which count if they are executable.
  std::vector<std::string> scripts;   ///< Those that count if they are files.
  Fingerprint fingerprint;
  bool command_reads_item = false;
  bool command_reads_task = false;
  bool force = false;
  std::optional<PathClaimant> claimant;  ///< If set, it claims its `creates`.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(creates) & BOOST_NVP(needs) & BOOST_NVP(programs) & BOOST_NVP(scripts) &
        BOOST_NVP(fingerprint) & BOOST_NVP(command_reads_item) & BOOST_NVP(command_reads_task) &
        BOOST_NVP(force) & BOOST_NVP(claimant);
  }
};

}  // namespace muster::tasktracker
