#include "jobtracker/core/rules/line_feeds.h"

#include <algorithm>

#include "common/command/command_template.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t most_line_reads = 8;
constexpr std::size_t tasks_per_line_read = 1000;

}  // namespace

/// The next lines for one job. It is filled on the store's thread.
struct LineFeeds::Piece {
  void read(RecordReader& store, std::uint64_t budget) {
    const JobId id = job->lines_from;
    const std::optional<StoredJob> parent = store.job(id);
    if (!parent) throw Refusal(errors::not_found, "it has been forgotten");
    // The round may have killed the job and forgotten it.
    if (!store.job(job->id)) return;
    const CommandTemplate command{store.program(job->id), job->array};
    const auto add_line = [&](std::string_view line) {
      command.check_values_in_code(items.emplace_back(Item{std::string{line}}));
    };

    const ArraySpec array = current_array(parent->definition, parent->record);
    if (array.reducers > 0) cursor.task = std::max(cursor.task, array.items);
    for (const TaskRecord& task : store.tasks(id, cursor.task, tasks_per_line_read, std::nullopt)) {
      if (budget == 0) return;
      try {
        if (!read_task(store, task, budget, add_line)) return;
      } catch (const UsageError& error) {
        throw Refusal(errors::invalid_request,
                      fmt::format("task {}, line {}: {}", TaskNumbering(array).number(task.index),
                                  cursor.reader.line_number(), error.what()));
      }
      cursor = {.task = task.index + 1};
    }
    is_last = cursor.task >= parent->record.counts.total;
  }

  /// Returns whether it has reached the end of the task's stdout.
  bool read_task(RecordReader& store, const TaskRecord& task, std::uint64_t& budget,
                 const LineReader::Visit& add_line) {
    const AttemptRecord& attempt = task.attempts.at(task.accepted.value() - 1);
    const StreamResult& out = attempt.result.out;
    if (out.size == 0) return true;
    if (cursor.offset == 0) cursor.reader = LineReader(job->array.null_lines);
    const std::uint64_t size = std::min(budget, out.size - cursor.offset);
    const std::string bytes = out.data.empty()
                                  ? store.read_stdout(task.job, attempt.launch, cursor.offset, size)
                                  : out.data.substr(cursor.offset, size);
    if (bytes.size() < size) throw UsageError("the stored file is missing, or cut short");
    cursor.reader.feed(bytes, add_line);
    cursor.offset += size;
    budget -= size;
    if (cursor.offset < out.size) return false;
    cursor.reader.finish(add_line);
    return true;
  }

  std::shared_ptr<const JobDefinition> job;
  LineCursor cursor;
  std::vector<Item> items;
  bool is_last = false;
  std::optional<Refusal> failure;
};

const Job* LineFeeds::reader_of(JobId parent) const {
  for (auto next = readers_.lower_bound({parent, JobId{}});
       next != readers_.end() && next->first == parent; ++next) {
    if (const Job& job = jobs_.at(next->second); job.awaits_lines()) return &job;
  }
  return nullptr;
}

void LineFeeds::on_opened(const Job& job) {
  if (job.definition->lines_from != JobId{}) readers_.emplace(job.definition->lines_from, job.id());
}

void LineFeeds::on_ended(const Job& job) { readers_.erase({job.definition->lines_from, job.id()}); }

void LineFeeds::on_changed(const Job& job) {
  if (!job.awaits_lines() || !job.record().released || !busy_.insert(job.id()).second) return;
  due_.push_back(job.id());
  advance();
}

void LineFeeds::advance() {
  for (; !disk_full_ && !due_.empty() && reads_ < most_line_reads; due_.pop_front()) {
    const JobId id = due_.front();
    const Job* job = jobs_.find(id);
    if (job == nullptr) {
      busy_.erase(id);
      continue;
    }
    ++reads_;
    const auto read = [start = Piece{job->definition, job->record().growth->cursor},
                       budget = context_.settings.line_bytes_per_round](RecordReader& store) {
      Piece piece = start;
      try {
        piece.read(store, budget);
      } catch (const Refusal& refusal) {
        piece.failure = refusal;
      }
      return piece;
    };
    context_.journal.read(read, [this, id](Piece piece) {
      --reads_;
      busy_.erase(id);
      const Job* reader = jobs_.find(id);
      if (reader != nullptr && reader->awaits_lines()) take(*reader, std::move(piece));
      advance();
    });
  }
}

/// It changes the job, so on_changed() asks for the next piece.
void LineFeeds::take(const Job& job, Piece piece) {
  try {
    if (piece.failure) throw Refusal(*piece.failure);
    growth_.append(job, std::move(piece.items));
  } catch (const Refusal& refusal) {
    const std::string reason = fmt::format("it cannot take its lines from the stdout of job {}",
                                           raw(job.definition->lines_from));
    growth_.fail(job, fmt::format("{}: {}", reason, refusal.what()));
    return jobs_.skip(job, job.all_tasks(), reason);
  }
  GrowthRecord& growth = jobs_.edit_growth(job);
  growth.cursor = std::move(piece.cursor);
  growth.closed = piece.is_last;
}

}  // namespace muster::jobtracker
