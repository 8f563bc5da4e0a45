#include "jobclient/commands/support/pipe_feeder.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/cli/interrupt.h"
#include "jobclient/input/sources/source_file.h"

namespace muster::jobclient {
namespace {

using namespace std::chrono_literals;

/// A pipe that ends this soon after its first line makes an ordinary job, checked as a whole.
constexpr Duration first_window = 50ms;
constexpr Duration later_window = 2ms;
constexpr Duration lease_renewal = 30s;

/// With this many tasks waiting, the pipe is not read, so its writer waits too.
constexpr std::uint64_t most_pending = 50'000;
constexpr Duration backlog_check = 100ms;

constexpr std::string_view cut_short = "its pipe was not read to the end";

/// Whether the option needs all the lines before the job is made.
bool needs_all_lines(const OptionValues::value_type& option) {
  const auto& [name, values] = option;
  const auto has_braces = [](const std::string& text) { return text.find('{') != text.npos; };
  return is_one_of(name, {"dry-run", "submit-key", "after-each", "open", "resume"}) ||
         (is_one_of(name, {"file", "archive"}) && std::ranges::any_of(values, has_braces));
}

bool reads_pipe(const Arguments& arguments) {
  struct stat input{};
  return arguments.text("lines") == "-" && ::fstat(STDIN_FILENO, &input) == 0 &&
         !S_ISREG(input.st_mode) && std::ranges::none_of(arguments.options, needs_all_lines);
}

}  // namespace

PipeFeeder::PipeFeeder(const Arguments& arguments) {
  if (!reads_pipe(arguments)) return;
  stream_.emplace(arguments.has("null"));
  batch_size_ = static_cast<std::size_t>(arguments.integer("batch", 1, most_items).value_or(1));
}

std::function<Items()> PipeFeeder::first_lines() {
  if (!stream_) return {};
  return [this] {
    std::vector<std::string> lines;
    while (lines.size() < batch_size_ && !stream_->has_ended() && !error_) {
      const bool is_first_window = lines.empty();
      try {
        stream_->read(1h, first_window,
                      [&lines](std::string_view line) { lines.emplace_back(line); });
      } catch (const UsageError&) {
        if (is_first_window) throw;
        error_ = std::current_exception();
      }
    }
    if (!stream_->has_ended() && !error_) {
      held_back_.assign(lines.end() - std::ssize(lines) % static_cast<std::ptrdiff_t>(batch_size_),
                        lines.end());
      lines.resize(lines.size() - held_back_.size());
    }
    return Items{.count = lines.size(),
                 .for_each =
                     [lines](const Items::Visit& visit) {
                       for (const std::string& line : lines) visit({line});
                     },
                 .more_follow = error_ || !stream_->has_ended()};
  };
}

void PipeFeeder::prepare(const JobDraft& draft) {
  if (!stream_ || (stream_->has_ended() && !error_)) return;
  checker_.emplace(draft.job.spec);
  draft.items.for_each([this](const Item& item) { checker_->check_next(item); });
  batcher_.emplace(draft.job.spec.array);
  for (std::string& line : std::exchange(held_back_, {}))
    static_cast<void>(batcher_->add({std::move(line)}));
}

std::shared_ptr<void> PipeFeeder::start(JobClient& client, JobId job) {
  if (!checker_) return {};
  thread_ = std::thread([this, &client, job] {
    try {
      feed(client, job);
    } catch (...) {
      if (!error_) error_ = std::current_exception();
    }
  });
  return std::shared_ptr<PipeFeeder>(this, [](PipeFeeder* feeder) { feeder->stop(); });
}

std::vector<Item> PipeFeeder::next_items() {
  std::vector<Item> items;
  const auto take = [&](std::optional<Item> item) {
    if (!item) return;
    checker_->check_next(*item);
    items.push_back(std::move(*item));
  };
  const auto keep_first_error = [this](const auto& step) {
    try {
      step();
    } catch (const UsageError&) {
      if (!error_) error_ = std::current_exception();
    }
  };
  keep_first_error([&] {
    stream_->read(lease_renewal, later_window,
                  [&](std::string_view line) { take(batcher_->add({std::string{line}})); });
  });
  if (error_ || stream_->has_ended()) keep_first_error([&] { take(batcher_->finish()); });
  return items;
}

void PipeFeeder::feed(JobClient& client, JobId job) {
  try {
    for (std::uint64_t pending = 0; !stopping_ && !error_ && !stream_->has_ended();) {
      AddItemsRequest request{.job = job};
      if (pending < most_pending) {
        request.items = next_items();
      } else {
        client.wait_for_job({.job = job, .timeout = backlog_check});
      }
      // Ctrl-C also ends the pipe's writer. Closed now, the job could succeed before it is killed.
      if (is_interrupted()) return;
      if (stopping_) break;
      request.close = error_ || stream_->has_ended();
      const bool is_last = request.close;
      if (is_last) request.failure = failure();
      pending = client.add_items(std::move(request)).pending;
      if (is_last) return;
    }
  } catch (const ipc::RemoteError&) {
    if (!error_) error_ = std::current_exception();
  } catch (const UsageError&) {
    if (!error_) error_ = std::current_exception();
  }
  // Even at the pipe's end, the last lines have not been added.
  client.add_items(
      {.job = job, .close = true, .failure = error_ ? failure() : std::string{cut_short}});
}

std::string PipeFeeder::failure() const {
  try {
    if (error_) std::rethrow_exception(error_);
  } catch (const std::exception& error) {
    return fmt::format("{}: {}", cut_short, error.what());
  }
  return {};
}

void PipeFeeder::stop() {
  if (!thread_.joinable()) return;
  stopping_ = true;
  stream_->interrupt();
  thread_.join();
}

void PipeFeeder::finish(const JobStatus& job) {
  stop();
  try {
    if (error_) std::rethrow_exception(error_);
  } catch (const ipc::RemoteError& refusal) {
    const bool was_stopped =
        job.state == State::killed || (!job.reason.empty() && !job.reason.starts_with(cut_short));
    if (refusal.type() != errors::conflict || !was_stopped) throw;
  }
}

}  // namespace muster::jobclient
