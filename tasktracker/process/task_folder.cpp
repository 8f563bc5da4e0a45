#include "tasktracker/process/task_folder.h"

#include <algorithm>
#include <filesystem>

#include <unistd.h>

#include "common/os/file_io.h"
#include "tasktracker/process/confined_task.h"

namespace muster::tasktracker {

void enter_folder(const std::string& folder) {
  if (folder.empty() || ::chdir(folder.c_str()) == 0) return;
  throw_errno("enter the working folder", folder);
}

std::string enter_task_folder(const JobSetup& job, const TaskSetup& task) {
  const auto from = [&task](const std::string& base) {
    return task.cwd.empty() ? base : (std::filesystem::path{base} / task.cwd).native();
  };
  if (!job.resolved_cwd.empty() && ::access(job.cwd.c_str(), X_OK) != 0) {
    if (::chdir(from(job.resolved_cwd).c_str()) == 0) return from(job.resolved_cwd);
  }
  enter_folder(from(job.cwd));
  return from(job.cwd);
}

std::string unshared_folder(const JobSetup& job, const TaskSetup& task) {
  const auto in = [&task](const std::filesystem::path& base) {
    return task.cwd.empty() ? base : base / task.cwd;
  };
  if (!job.confined || (job.cwd.empty() && task.cwd.empty())) return {};
  const bool is_shared =
      is_visible(*job.confined, in(job.cwd)) ||
      (!job.resolved_cwd.empty() && is_visible(*job.confined, in(job.resolved_cwd)));
  return is_shared ? "" : in(job.cwd).native();
}

bool can_enter(const std::string& folder) {
  return folder.empty() || ::access(folder.c_str(), X_OK) == 0;
}

bool can_write_in(const std::string& folder) {
  std::filesystem::path nearest = std::filesystem::path{"."} / folder;
  for (std::error_code error; !exists(nearest, error) && nearest.has_relative_path();) {
    nearest = nearest.parent_path();
  }
  return ::access(nearest.c_str(), W_OK) == 0 && std::filesystem::is_directory(nearest);
}

bool needs_job_folder(const TaskSetup& task) {
  const auto is_relative = [](const std::string& path) {
    return !path.empty() && path != "none" && !path.starts_with('/');
  };
  const bool declares_one = task.reuse && (std::ranges::any_of(task.reuse->creates, is_relative) ||
                                           std::ranges::any_of(task.reuse->needs, is_relative));
  return task.sandbox.empty() || declares_one || is_relative(task.stdin_path) ||
         is_relative(task.stdout_path) || is_relative(task.stderr_path) ||
         is_relative(task.log_path);
}

}  // namespace muster::tasktracker
