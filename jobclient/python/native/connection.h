/// What the Python package needs of a JobClient, in plain values. It knows nothing of Python, so
/// its functions run without the interpreter's lock. Any thread may call them, and each blocks.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include <muster/client/job_client.h>

namespace muster::python {

/// A call's task, as the jobtracker has it now.
struct CallState {
  TaskStatus status;
  std::string key;                    ///< Empty unless its job has a field of that name.
  std::optional<std::string> result;  ///< Each of these, unless it is large and must be read.
  std::optional<std::string> out;
  std::optional<std::string> err;
};

struct CallPage {
  std::vector<CallState> calls;
  std::vector<std::string> fields;
  bool more = false;
};

class Connection {
 public:
  explicit Connection(const JobClient::Options& options);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Throws after close(), and in a forked child, which lacks the client's threads.
  std::shared_ptr<JobClient> client() const;
  /// Calls that are under way no longer wait for a jobtracker that has gone.
  void close();

  /// Turns the names and numbers in the job's dependencies into jobs, and submits it.
  SubmittedJob submit(NewJob job) const;
  /// Sends the bytes, unless the jobtracker has them.
  void put_file(const std::string& sha256, std::string_view bytes) const;

  CallPage read_calls(JobId job, TaskNumber from, std::uint32_t limit) const;
  std::vector<CallState> follow_calls(ResultCursor& cursor, Duration timeout) const;

  using Sink = std::function<void(std::string_view)>;
  void read_output(JobId job, TaskNumber task, Stream stream, const Sink& sink) const;
  std::string read_result(JobId job, TaskNumber task) const;

 private:
  pid_t owner_;
  mutable std::mutex mutex_;
  std::shared_ptr<JobClient> client_;
};

}  // namespace muster::python
