/// What a task with `--creates` leaves beside each output, as FOLDER/.muster/NAME. So it is
/// where the outputs are, whatever the cluster, and goes when their folder is removed. Blocking,
/// for any thread.
///
/// The file is "muster run 1\n", the record's length in four bytes with the lowest first, the
/// record as a binary archive, and the task's stdout. Fields are only ever appended.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/os/file_io.h"
#include "tasktracker/reuse/file_stamp.h"
#include "tasktracker/reuse/reuse_plan.h"

namespace muster::tasktracker {

/// With `started`, the record's outputs are as they were before the run.
enum class RunOutcome : std::uint8_t { started, succeeded, failed, requeued };
BOOST_DESCRIBE_ENUM(RunOutcome, started, succeeded, failed, requeued)

struct RunRecord {
  RunOutcome outcome = RunOutcome::started;
  Fingerprint fingerprint;
  std::vector<FileStamp> inputs;  ///< As they were when it started, like `programs`.
  std::vector<FileStamp> programs;
  std::vector<FileStamp> outputs;
  std::uint64_t stdout_size = 0;
  std::vector<std::string> found_there;  ///< The outputs that it did not make from nothing.
  bool changed_a_job = false;            ///< By `jobclient add` or `close`.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(outcome) & BOOST_NVP(fingerprint) & BOOST_NVP(inputs) & BOOST_NVP(programs) &
        BOOST_NVP(outputs) & BOOST_NVP(stdout_size) & BOOST_NVP(found_there) &
        BOOST_NVP(changed_a_job);
  }
};

struct StoredRun {
  RunRecord record;
  Descriptor file;
  std::uint64_t stdout_at = 0;
};

std::string record_path_of(const std::string& output);
/// FOLDER/.muster/.KIND/NAME, for another file that belongs to the output.
std::string beside_record(const std::string& output, std::string_view kind);

/// Nothing if it is missing, cut short, damaged or of a later version: the task then runs again.
std::optional<StoredRun> read_run_record(const std::string& path);

/// Writes it for its first output, and links it for the others. The caller appends the stdout.
/// Throws std::system_error.
Descriptor write_run_record(const RunRecord& record);

}  // namespace muster::tasktracker
