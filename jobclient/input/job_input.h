/// From what a user types, or writes in a workflow file, to jobs that are ready to submit.
/// Reads the files that the options name, and stdin for `-`. Bad input throws UsageError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <muster/common/job_requests.h>

#include "common/command/command_template.h"
#include "common/options/options.h"
#include "jobclient/input/batch_script.h"
#include "jobclient/input/sources/items.h"

namespace muster::jobclient {

/// The options of `submit` and `run` that describe a job. They are also the keys of a workflow
/// file's jobs.
const std::vector<Option>& job_option_table();

/// Hashes the local file at `path`, and queues its bytes for shipping. The caller sets the name.
using DescribeFile = std::function<ShippedFile(const std::filesystem::path& path)>;

/// The same for `size` bytes of it, from `offset`.
using DescribePart = std::function<ShippedFile(const std::filesystem::path& path,
                                               std::uint64_t offset, std::uint64_t size)>;

/// What a job inherits from whoever submits it.
struct Submitter {
  std::string cwd;
  std::vector<std::string> env;  ///< "NAME=value"
  DescribeFile describe_file;
  std::string resolved_cwd;  ///< `cwd` without symbolic links, if it has any.
  ProcessSettings process;
  DescribePart describe_part;
  bool runs_locally = false;  ///< Its jobs get a private cluster on this machine.
  /// If set, `--lines -` does not wait for the end of stdin, and takes the lines that this gives.
  std::function<Items()> first_lines;
  /// By folder and name. The jobs of a workflow mostly run the same few programs.
  mutable std::map<std::pair<std::string, std::string>, BatchScript> programs_read;

  [[nodiscard]] std::optional<std::string_view> variable(std::string_view name) const;

  static Submitter this_process(DescribeFile describe_file = {});
};

/// A job that is ready to submit, but for its items and dependencies.
struct JobDraft {
  NewJob job;  ///< Each `Dependency::name` is as typed: the caller resolves it to an id.
  Items items;
  std::vector<std::string> warnings;
  std::optional<std::int64_t> local_cpus;  ///< What a private cluster needs for the job's `-j`.
  std::vector<std::string> files_read;     ///< In a workflow: for its items or stdin. Absolute.
};

struct WorkflowDraft {
  std::vector<JobDraft> jobs;    ///< In the file's order.
  std::vector<std::string> env;  ///< For the jobs that share it.
};

/// `words` are the command and its `:::` groups. The job has passed `check_job`, and has a name.
/// One that `shares_env` leaves the exported variables to its workflow. If there is a `script`, the
/// command's first word only stands for that.
JobDraft make_job(const OptionValues& options, const std::vector<std::string>& words,
                  const Submitter& submitter, bool shares_env = false, std::string script = {});

/// `defaults` hold for each job that lacks that key.
WorkflowDraft read_workflow(const std::string& path, const OptionValues& defaults,
                            const Submitter& submitter);

/// Calls `print` with a line for each task, without its newline, that a shell runs as the task
/// would be run. `print` throws to stop.
void print_commands(const JobDraft& draft, const std::function<void(std::string_view)>& print);

}  // namespace muster::jobclient
