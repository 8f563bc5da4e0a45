#include "jobclient/output/job_output.h"

#include <algorithm>
#include <cstdint>
#include <map>

namespace muster::jobclient {
namespace {

constexpr std::uint32_t largest_page = 1000;

/// What a walk in task order does at a task that has not ended.
enum class AtUnended { pass, follow, stop };

/// A place in task order, from which printing goes on each time that the job has changed.
class WalkInOrder {
 public:
  WalkInOrder(const OutputPlan& plan, AtUnended at_unended, std::optional<TaskNumber> only,
              std::optional<State> state = {})
      : plan_(plan), at_unended_(at_unended), only_(only), state_(state), next_(only.value_or(0)) {}

  /// Prints all that can be printed now. Returns whether it printed anything.
  bool advance() {
    bool printed = false;
    // Pages start small, since the results after a slow task would have to be fetched again.
    for (std::uint32_t limit = 2; !is_done(); limit = std::min(limit * 8, largest_page)) {
      const GetResultsReply page = plan_.client.get_results({.job = plan_.job,
                                                             .order = ResultOrder::by_task,
                                                             .from = next_,
                                                             .limit = only_ ? 1 : limit,
                                                             .state = state_});
      expect(page);
      for (const TaskResult& result : page.results) {
        next_ = result.status.task;
        if (is_done()) return printed;
        const bool over = is_over(result.status);
        if (!over && at_unended_ == AtUnended::stop) return printed;
        // The task that we waited for may have been killed before its launch, and then has no
        // result.
        if (!head_ || head_->task() != next_) head_.emplace(plan_, reads_, result.status);
        printed |= head_->print_new(result);
        if (!over && at_unended_ == AtUnended::follow) return printed;
        head_->finish();
        head_.reset();
        ++next_;
      }
      next_ = std::max(next_, page.next);
      if (!page.more) break;
    }
    return printed;
  }

  bool is_done() const { return only_ && next_ > *only_; }

 private:
  void expect(const GetResultsReply& page) {
    reads_.clear();
    for (const TaskResult& result : page.results) {
      const TaskStatus& task = result.status;
      if (!has_ended(task.state) && at_unended_ != AtUnended::pass) return;
      const bool is_new = !head_ || head_->task() != task.task;
      if (has_ended(task.state) && is_new && only_.value_or(task.task) == task.task)
        TaskPrinter::expect(plan_, reads_, result);
    }
  }

  bool is_over(const TaskStatus& task) const {
    return has_ended(task.state) ||
           std::ranges::any_of(task.attempts, [this](const AttemptStatus& attempt) {
             return attempt.attempt == plan_.attempt && attempt.state != AttemptState::running;
           });
  }

  const OutputPlan& plan_;
  const AtUnended at_unended_;
  const std::optional<TaskNumber> only_;
  const std::optional<State> state_;
  TaskNumber next_;
  ReadAhead reads_{plan_.client};
  std::optional<TaskPrinter> head_;  ///< Of task `next_`, while that is being followed.
};

/// A place in the order in which tasks end, and the tasks that are being printed before their end.
class WalkAsEnded {
 public:
  explicit WalkAsEnded(const OutputPlan& plan) : plan_(plan) {}

  bool print_ended() {
    bool printed = false;
    for (bool more = true; more;) {
      const GetResultsReply page = plan_.client.get_results(
          {.job = plan_.job, .order = ResultOrder::by_end, .from = next_, .limit = largest_page});
      reads_.clear();
      for (const TaskResult& result : page.results) {
        if (!begun_.contains(result.status.task)) TaskPrinter::expect(plan_, reads_, result);
      }
      for (const TaskResult& result : page.results) {
        TaskPrinter& printer = printer_of(result.status);
        printed |= printer.print_new(result);
        printer.finish();
        begun_.erase(result.status.task);
      }
      next_ = page.next;
      more = page.more;
    }
    return printed;
  }

  bool print_running() {
    bool printed = false;
    for (std::optional<TaskNumber> from = 0; from;) {
      const ListTasksReply page =
          plan_.client.get_tasks({.job = plan_.job, .from = *from, .state = State::running});
      for (const TaskStatus& task : page.tasks) {
        TaskPrinter& printer = printer_of(task);
        printed |= printer.print_new({.status = task});
        // A task that ends with no output never reaches print_ended(), which drops its printer.
        if (printer.printed() == 0) begun_.erase(task.task);
      }
      from = page.next;
    }
    return printed;
  }

  void finish() {
    for (auto& [task, printer] : begun_) printer.finish();
  }

 private:
  TaskPrinter& printer_of(const TaskStatus& task) {
    return begun_.try_emplace(task.task, plan_, reads_, task).first->second;
  }

  const OutputPlan& plan_;
  std::uint64_t next_ = 0;
  ReadAhead reads_{plan_.client};
  std::map<TaskNumber, TaskPrinter> begun_;
};

}  // namespace

void print_stored(const OutputPlan& plan, std::optional<TaskNumber> task,
                  std::optional<State> state) {
  WalkInOrder(plan, AtUnended::pass, task, state).advance();
}

JobStatus print_in_order(const OutputPlan& plan, JobWatcher& watcher,
                         std::optional<TaskNumber> task) {
  for (WalkInOrder walk(plan, plan.live ? AtUnended::follow : AtUnended::stop, task);;) {
    const JobStatus& status = plan.live ? watcher.await_output() : watcher.await_change();
    if (walk.advance()) watcher.saw_output();
    if (has_ended(status.state) || walk.is_done()) return status;
  }
}

JobStatus print_as_ended(const OutputPlan& plan, JobWatcher& watcher) {
  for (WalkAsEnded walk(plan);;) {
    const JobStatus& status = plan.live ? watcher.await_output() : watcher.await_change();
    if (walk.print_ended()) watcher.saw_output();
    if (has_ended(status.state)) {
      walk.finish();
      return status;
    }
    if (plan.live && walk.print_running()) watcher.saw_output();
  }
}

}  // namespace muster::jobclient
