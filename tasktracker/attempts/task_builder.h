/// Turns a launch into what a Launcher needs: the command, the environment and the paths. The
/// AttemptSupervisor owns it, and it lives on the TaskTracker's main thread.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/command/command_template.h"
#include "tasktracker/attempts/task_environment.h"
#include "tasktracker/core/effects.h"
#include "tasktracker/process/attempt_messages.h"
#include "tasktracker/reuse/reuse_planner.h"
#include "tasktracker/shipping/sandbox.h"

namespace muster::tasktracker {

class TaskBuilder {
 public:
  struct Options {
    TaskEnvironment::Options environment;
    ConfinedView view;
  };

  /// What the AttemptSupervisor has chosen for an attempt.
  struct Placement {
    std::string file_prefix;
    std::string token;
    Isolation isolation = Isolation::none;
    FileAccess access;
    std::vector<std::string> gpu_names;  ///< If the task must call its GPUs otherwise.
  };

  struct Task {
    std::shared_ptr<const JobSetup> job;  ///< The same object for a job's tasks, as a rule.
    TaskSetup setup;
    std::optional<SandboxPlan> sandbox;
  };

  explicit TaskBuilder(const Options& options)
      : environment_(options.environment), view_(options.view) {}

  const std::string& gpu_variable() const { return environment_.gpu_variable(); }

  /// Throws UsageError if the command cannot be made for this task.
  Task build(const StartAttempt& start, const std::string& tracker_name,
             const Placement& placement);
  /// Nothing if the task has a folder of its own. Throws as build() does.
  std::optional<ReusePlan> plan_reuse(const StartAttempt& start, Isolation isolation);

 private:
  struct PreparedJob {
    std::shared_ptr<const JobProgram> program;
    std::optional<CommandTemplate> command;  ///< None for a map/reduce: see EngineSupervisor.
    std::shared_ptr<const JobSetup> setup;
    std::optional<ReusePlanner> reuse;
  };

  static ReusePlan plan_reuse(const PreparedJob& job, const StartAttempt& start,
                              const Invocation& invocation);
  const PreparedJob& prepare(const StartAttempt& start, Isolation isolation);

  TaskEnvironment environment_;
  ConfinedView view_;
  std::deque<PreparedJob> recent_;
};

}  // namespace muster::tasktracker
