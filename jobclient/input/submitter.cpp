#include <filesystem>
#include <limits>
#include <utility>

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/host.h"
#include "common/text/usage_error.h"
#include "jobclient/input/job_input.h"

namespace muster::jobclient {
namespace {

std::int64_t soft_limit(int resource) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  const bool fits = limit.rlim_cur <= std::numeric_limits<std::int64_t>::max();
  return fits ? static_cast<std::int64_t>(limit.rlim_cur) : ProcessSettings::unlimited;
}

/// $PWD, if it names the current folder. With its symbolic links, that path is likelier to exist on
/// another machine.
std::string logical_cwd() {
  const std::filesystem::path path = environment_variable("PWD");
  std::error_code stale;
  const bool names_it =
      path.is_absolute() && path == path.lexically_normal() && equivalent(path, ".", stale);
  return names_it ? path : "";
}

}  // namespace

Submitter Submitter::this_process(DescribeFile describe_file) {
  std::error_code error;
  Submitter submitter{.cwd = std::filesystem::current_path(error),
                      .describe_file = std::move(describe_file),
                      .process = {.umask = ::umask(0077),
                                  .stack_limit = soft_limit(RLIMIT_STACK),
                                  .open_files_limit = soft_limit(RLIMIT_NOFILE),
                                  .core_limit = soft_limit(RLIMIT_CORE)}};
  ::umask(*submitter.process.umask);
  if (error) throw UsageError("cannot find the current folder: " + error.message());
  if (std::string folder = logical_cwd(); !folder.empty() && folder != submitter.cwd) {
    submitter.resolved_cwd = std::exchange(submitter.cwd, std::move(folder));
  }
  for (char** entry = environ; *entry != nullptr; ++entry) submitter.env.emplace_back(*entry);
  return submitter;
}

std::optional<std::string_view> Submitter::variable(std::string_view name) const {
  const std::string prefix = std::string{name} + '=';
  for (const std::string_view entry : env) {
    if (entry.starts_with(prefix)) return entry.substr(prefix.size());
  }
  return std::nullopt;
}

}  // namespace muster::jobclient
