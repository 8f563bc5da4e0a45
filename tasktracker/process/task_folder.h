/// The folder in which a task starts, and from which its relative paths count. Blocking, for a
/// runner. The functions that enter one throw std::system_error.
#pragma once

#include <string>

#include "tasktracker/process/attempt_messages.h"

namespace muster::tasktracker {

/// A task with a sandbox needs the job's folder only for relative paths, whose files must outlast
/// the sandbox.
bool needs_job_folder(const TaskSetup& task);

/// The task's folder, if it is confined and does not see that; else empty.
std::string unshared_folder(const JobSetup& job, const TaskSetup& task);

/// Returns the path that it entered.
std::string enter_task_folder(const JobSetup& job, const TaskSetup& task);
void enter_folder(const std::string& folder);

bool can_enter(const std::string& folder);
/// Whether files can be made in it, or it can be made itself.
bool can_write_in(const std::string& folder);

}  // namespace muster::tasktracker
