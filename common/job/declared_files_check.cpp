#include "common/job/declared_files_check.h"

#include <climits>
#include <filesystem>

#include <fmt/core.h>

#include "common/command/placeholders.h"
#include "common/job/job_check.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster {
namespace {

void check_paths(std::string_view option, const std::vector<std::string>& paths) {
  if (paths.size() > limits::declared_paths) {
    throw UsageError(fmt::format("--{} may stand {} times; name a folder for many files", option,
                                 limits::declared_paths));
  }
  for (const std::string& path : paths) {
    if (!path.empty() && path.size() < PATH_MAX && path.find('\0') == std::string::npos) continue;
    throw UsageError(fmt::format("--{}: {} cannot be a path", option, quote(path)));
  }
}

void check_created(const std::string& path, const JobSpec& spec) {
  const auto name = (std::filesystem::path{path} / "").lexically_normal().parent_path().filename();
  if (name.empty() || name == "." || name == ".." || path.ends_with("/.")) {
    throw UsageError(
        fmt::format("--creates: {} must end in a file's or a folder's name", quote(path)));
  }
  const PlaceholderParser parser{spec.array};
  if (!has_several_tasks(spec.array) || has_placeholder(parser.parse(path))) return;
  if (!path.starts_with('/') && has_placeholder(parser.parse(spec.program.task_cwd))) return;
  throw UsageError(fmt::format(
      "all tasks would create the same file, {}; put a placeholder in the path", quote(path)));
}

}  // namespace

void check_declared_files(const JobSpec& spec) {
  const Program& program = spec.program;
  check_paths("creates", program.creates);
  check_paths("needs", program.needs);
  if (program.map_reduce && !(program.creates.empty() && program.needs.empty())) {
    throw UsageError("a map/reduce has no creates or needs");
  }
  if (program.creates.empty()) return;
  if (!program.collect.empty()) {
    throw UsageError(
        "--creates cannot go with --collect, since a task that is up to date has nothing to "
        "collect");
  }
  if (spec.options.speculate) {
    throw UsageError(
        "--creates cannot go with --speculate, since both copies would write its files");
  }
  if (spec.options.nodes > 0) {
    throw UsageError(
        "--creates cannot go with --nodes, since no node can tell alone that the task has "
        "succeeded");
  }
  for (const std::string& path : program.creates) check_created(path, spec);
}

}  // namespace muster
