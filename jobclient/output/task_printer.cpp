#include "jobclient/output/task_printer.h"

#include <fmt/core.h>

#include "common/text/text.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

std::string tag_of(const TaskStatus& task) {
  return (task.item.empty() ? std::to_string(task.task) : printable(task.item)) + "\t";
}

}  // namespace

TaskPrinter::TaskPrinter(const OutputPlan& plan, ReadAhead& reads, const TaskStatus& task)
    : plan_(plan), reads_(reads), task_(task.task) {
  for (const Route route : plan.routes) {
    cursors_.push_back(
        {route.from, {plan.console, route.to, plan.tag ? tag_of(task) : "", plan.whole_lines}});
  }
}

void TaskPrinter::expect(const OutputPlan& plan, ReadAhead& reads, const TaskResult& result) {
  const AttemptStatus* attempt = shown_attempt(result.status);
  if (attempt == nullptr || plan.attempt || plan.unreadable_files != nullptr) return;
  for (const Route route : plan.routes) {
    const bool is_out = route.from == Stream::out;
    if (is_out ? result.stdout_data : result.stderr_data) continue;
    reads.expect({.job = plan.job,
                  .task = result.status.task,
                  .attempt = attempt->attempt,
                  .stream = route.from},
                 is_out ? attempt->stdout_size : attempt->stderr_size);
  }
}

bool TaskPrinter::print_new(const TaskResult& result) {
  const AttemptStatus* attempt = choose_attempt(result.status);
  if (attempt == nullptr) return false;
  if (attempt->attempt != attempt_) change_attempt(result.status, *attempt);

  const std::uint64_t before = printed();
  for (Cursor& cursor : cursors_) {
    const auto& whole = cursor.stream == Stream::out ? result.stdout_data : result.stderr_data;
    if (!whole || plan_.unreadable_files != nullptr || attempt != shown_attempt(result.status)) {
      fetch(cursor, attempt->state != AttemptState::running);
    } else if (cursor.offset < whole->size()) {
      cursor.writer.write(std::string_view(*whole).substr(cursor.offset));
      cursor.offset = whole->size();
    }
  }
  return printed() > before;
}

void TaskPrinter::finish() {
  for (Cursor& cursor : cursors_) {
    cursor.writer.finish();
    if (!cursor.unreadable.empty()) ++*plan_.unreadable_files;
  }
}

const AttemptStatus* TaskPrinter::choose_attempt(const TaskStatus& task) const {
  if (plan_.attempt) return find_attempt(task, *plan_.attempt);
  // With --speculate two attempts may run. Switching before one has won might print the output
  // three times.
  const AttemptStatus* present = find_attempt(task, attempt_);
  const bool undecided = !has_ended(task.state) && present != nullptr;
  return undecided && present->state == AttemptState::running ? present : shown_attempt(task);
}

void TaskPrinter::change_attempt(const TaskStatus& task, const AttemptStatus& next) {
  const AttemptStatus* old = find_attempt(task, attempt_);
  if (printed() > 0) {
    // The end of its output usually shows why it failed, or what it has saved.
    if (old != nullptr && (old->state == AttemptState::failed || old->requeued)) {
      for (Cursor& cursor : cursors_) fetch(cursor, true);
    }
    for (Cursor& cursor : cursors_) cursor.writer.finish();
    plan_.console.warn(fmt::format(
        "{}: attempt {}{} was replaced; the output of attempt {} follows from its start",
        task_label(task), attempt_, old != nullptr ? " (" + describe_end(*old) + ")" : "",
        next.attempt));
  }
  for (Cursor& cursor : cursors_) {
    cursor.offset = 0;
    cursor.unreadable.clear();
  }
  attempt_ = next.attempt;
  tracker_ = next.tracker;
}

/// A running attempt is read only until we have caught up, so that other output gets its turn.
void TaskPrinter::fetch(Cursor& cursor, bool to_the_end) {
  for (;;) {
    const GetOutputReply reply = reads_.read({.job = plan_.job,
                                              .task = task_,
                                              .attempt = attempt_,
                                              .stream = cursor.stream,
                                              .offset = cursor.offset,
                                              .from_files = plan_.unreadable_files != nullptr});
    report_unreadable(cursor, reply);
    cursor.writer.write(reply.data);
    cursor.offset += reply.data.size();
    const bool caught_up =
        to_the_end ? reply.data.empty() : reply.data.size() < transfer_chunk_bytes;
    if (reply.complete || caught_up) return;
  }
}

/// A file that is followed is tried again and again, so an error is printed only when it changes.
void TaskPrinter::report_unreadable(Cursor& cursor, const GetOutputReply& reply) {
  if (cursor.unreadable == reply.unreadable) return;
  cursor.unreadable = reply.unreadable;
  if (reply.unreadable.empty()) return;
  plan_.console.warn(
      fmt::format("task {}.{}: cannot read its {}{} in {} on {}: {}", raw(plan_.job), task_,
                  cursor.stream == Stream::out ? "stdout" : "stderr",
                  cursor.offset > 0 ? fmt::format(" past byte {}", cursor.offset) : "", reply.path,
                  tracker_, reply.unreadable));
}

std::uint64_t TaskPrinter::printed() const {
  std::uint64_t bytes = 0;
  for (const Cursor& cursor : cursors_) bytes += cursor.offset;
  return bytes;
}

}  // namespace muster::jobclient
