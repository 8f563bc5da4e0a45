/// `run --lines -`: the first lines of the pipe go with the submit, and a thread adds the others to
/// the open job as they arrive. It lives on the main thread's stack.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <optional>
#include <thread>

#include "jobclient/cli/context.h"
#include "jobclient/input/batches.h"
#include "jobclient/input/sources/line_stream.h"
#include "jobclient/input/submit_checks.h"

namespace muster::jobclient {

class PipeFeeder {
 public:
  /// It does nothing unless the arguments name a pipe whose job can start before its end.
  explicit PipeFeeder(const Arguments& arguments);

  /// For Submitter::first_lines.
  std::function<Items()> first_lines();
  /// With the job that was made of those.
  void prepare(const JobDraft& draft);
  /// Dropping the result stops the reading, and fails the job if the pipe had not ended.
  [[nodiscard]] std::shared_ptr<void> start(JobClient& client, JobId job);
  /// Once the job has ended. Throws what has stopped the reading, unless that was the job's end.
  void finish(const JobStatus& job);

 private:
  void stop();
  void feed(JobClient& client, JobId job);
  /// For AddItemsRequest::failure. Empty if no error has stopped the reading.
  std::string failure() const;
  /// Keeps a bad line's error, and returns the lines before it.
  std::vector<Item> next_items();

  std::optional<LineStream> stream_;
  std::size_t batch_size_ = 1;
  std::vector<std::string> held_back_;  ///< Those of the first lines that filled no batch.
  std::optional<Batcher> batcher_;
  std::optional<TaskChecker> checker_;  ///< Set if the job is open.
  std::atomic<bool> stopping_ = false;
  std::exception_ptr error_;
  std::thread thread_;
};

}  // namespace muster::jobclient
