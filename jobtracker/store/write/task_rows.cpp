#include "jobtracker/store/write/task_rows.h"

#include <algorithm>
#include <iterator>

#include "jobtracker/store/sql/record_rows.h"

namespace muster::jobtracker {
namespace {

/// Two such rows fill a page of SQLite, and PostgreSQL keeps one in its table as it is.
constexpr std::size_t most_shared_bytes = 1900;

bool may_share_a_row(const TaskRecord& task) {
  if (task.state == State::succeeded) return task.end_order == 0 && !task.provisional;
  return task.state == State::pending && task.attempts.size() == 1 && task.attempts[0].live();
}

}  // namespace

TaskWriter::TaskWriter(Database& database) : database_(database) {
  for (Rows rows = database_.query("SELECT record FROM tasks /*+INDEXED BY tasks_launched*/ "
                                   "WHERE state = 0 AND neighbours > 0");
       rows.next();) {
    std::vector<Encoded> row;
    for (const auto& task : decode<std::vector<TaskRecord>>(rows, 0)) row.push_back(encode(task));
    const Place last = row.back().place;
    launched_[last] = std::move(row);
  }
}

TaskWriter::Encoded TaskWriter::encode(const TaskRecord& task) {
  buffer_.clear();
  ipc::BinaryWriter(buffer_).write(task);
  return {{task.job, task.index}, task.state, may_share_a_row(task), task.end_order, buffer_};
}

TaskRecord TaskWriter::write_earlier_attempts(TaskRecord task) {
  auto next = task.attempts.begin();
  for (; std::cmp_greater(task.attempts.end() - next, attempts_per_page);
       next += attempts_per_page) {
    const std::string bytes = encode_record(std::vector<AttemptRecord>(
        std::move_iterator(next), std::move_iterator(next + attempts_per_page)));
    database_.run(
        "INSERT INTO earlier_attempts VALUES ($1, $2, $3, $4) "
        "ON CONFLICT (job, place, page) DO UPDATE SET record = excluded.record",
        task.job, task.index, task.attempt_pages++, bytes);
  }
  task.attempts.erase(task.attempts.begin(), next);
  return task;
}

void TaskWriter::write(const std::vector<TaskRecord>& tasks) {
  std::vector<Encoded> all;
  all.reserve(tasks.size());
  for (const TaskRecord& task : tasks) {
    all.push_back(task.attempts.size() > attempts_per_page ? encode(write_earlier_attempts(task))
                                                           : encode(task));
  }
  std::ranges::stable_sort(all, {}, &Encoded::place);

  // The shared rows that these break up.
  std::vector<Encoded> left_behind;
  for (const Encoded& task : all) {
    const auto row = launched_.lower_bound(task.place);
    if (row == launched_.end() || task.place < row->second.front().place) continue;
    for (Encoded& neighbour : row->second) {
      if (std::ranges::binary_search(all, neighbour.place, {}, &Encoded::place)) continue;
      left_behind.push_back(std::move(neighbour));
    }
    launched_.erase(row);
  }
  const auto added = all.insert(all.end(), std::move_iterator(left_behind.begin()),
                                std::move_iterator(left_behind.end()));
  std::ranges::inplace_merge(all, added, {}, &Encoded::place);

  const auto follows = [](const Encoded& before, const Encoded& task) {
    return before.may_share && task.may_share && before.state == task.state &&
           task.place == Place{before.place.first, before.place.second + 1};
  };
  for (auto next = all.begin(); next != all.end();) {
    const auto first = next;
    std::size_t bytes = first->bytes.size();
    for (++next; next != all.end() && follows(next[-1], *next); ++next) {
      bytes += next->bytes.size();
      if (bytes > most_shared_bytes) break;
    }
    write_row({first, next});
  }
}

void TaskWriter::write_row(std::span<Encoded> tasks) {
  buffer_.clear();
  ipc::BinaryWriter(buffer_).write(tasks.size());
  for (const Encoded& task : tasks) buffer_ += task.bytes;
  append_checksum(buffer_);

  const Encoded& last = tasks.back();
  const auto [job, place] = last.place;
  const std::size_t neighbours = tasks.size() - 1;
  if (neighbours > 0) {
    database_.run("DELETE FROM tasks WHERE job = $1 AND place >= $2 AND place < $3", job,
                  place - neighbours, place);
  }
  database_.run(
      "INSERT INTO tasks VALUES ($1, $2, $3, $4, $5, $6) "
      "ON CONFLICT (job, place) DO UPDATE SET neighbours = excluded.neighbours, "
      "state = excluded.state, end_order = excluded.end_order, record = excluded.record",
      job, place, neighbours, last.state, last.end_order, buffer_);
  if (neighbours > 0 && last.state == State::pending) {
    launched_[{job, place}].assign(std::move_iterator(tasks.begin()),
                                   std::move_iterator(tasks.end()));
  }
}

}  // namespace muster::jobtracker
