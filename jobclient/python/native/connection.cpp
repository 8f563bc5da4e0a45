#include "jobclient/python/native/connection.h"

#include <new>

#include <unistd.h>

#include "common/job/collected_files.h"
#include "common/os/random.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster::python {
namespace {

constexpr std::size_t upload_chunk_bytes = 1 << 20;

/// Takes the one file out of a call's collected stream, which `read` gives to its argument.
template <class Read>
std::string result_in(const Read& read) {
  std::string result;
  CollectedReader reader{{.begin = [&](const CollectedFile& file) { result.reserve(file.size); },
                          .contents = [&](std::string_view bytes) { result += bytes; },
                          .end = [] {}}};
  read([&reader](std::string_view bytes) { reader.add(bytes); });
  reader.finish();
  return result;
}

std::vector<CallState> to_calls(std::vector<TaskResult> results) {
  std::vector<CallState> calls;
  calls.reserve(results.size());
  for (TaskResult& task : results) {
    CallState& call = calls.emplace_back(CallState{.status = std::move(task.status),
                                                   .out = std::move(task.stdout_data),
                                                   .err = std::move(task.stderr_data)});
    if (!task.values.empty()) call.key = std::move(task.values.back());
    if (const std::optional<std::string>& collected = task.collected_data) {
      call.result = result_in([&](const auto& sink) { sink(*collected); });
    }
  }
  return calls;
}

}  // namespace

Connection::Connection(const JobClient::Options& options)
    : owner_(::getpid()), client_(std::make_shared<JobClient>(options)) {}

Connection::~Connection() {
  // The client's destructor would wait for threads that a forked child does not have.
  if (::getpid() != owner_) new (std::nothrow) std::shared_ptr<JobClient>(std::move(client_));
}

std::shared_ptr<JobClient> Connection::client() const {
  if (::getpid() != owner_) {
    throw ipc::Error(ipc::ErrorCode::unreachable,
                     "this connection belongs to the process that forked this one; make a new "
                     "muster.Executor or muster.Client here");
  }
  const std::scoped_lock lock{mutex_};
  if (!client_) throw ipc::Error(ipc::ErrorCode::unreachable, "the connection has been closed");
  return client_;
}

void Connection::close() {
  if (::getpid() != owner_) return;
  std::unique_lock lock{mutex_};
  const std::shared_ptr<JobClient> client = std::move(client_);
  lock.unlock();
  if (client) client->set_deadline(std::chrono::steady_clock::now());
}

SubmittedJob Connection::submit(NewJob job) const {
  for (Dependency& dependency : job.spec.dependencies) {
    const std::string word = std::exchange(dependency.name, {});
    const std::optional<JobId> found =
        is_all_digits(word) ? JobId{std::stoull(word)} : client()->find_job(word);
    if (!found) throw UsageError("you have no job named " + quote(word));
    dependency.job = *found;
  }
  return client()->submit_job(std::move(job));
}

void Connection::put_file(const std::string& sha256, std::string_view bytes) const {
  if (client()->find_missing_files({sha256}).empty()) return;
  PutFileRequest chunk{.upload = random_number(), .sha256 = sha256, .size = bytes.size()};
  do {
    chunk.data = bytes.substr(chunk.offset, upload_chunk_bytes);
    chunk.offset = client()->put_file(chunk).next;
  } while (chunk.offset < chunk.size);
}

CallPage Connection::read_calls(JobId job, TaskNumber from, std::uint32_t limit) const {
  GetResultsReply page = client()->get_results(
      {.job = job, .order = ResultOrder::every_task, .from = from, .limit = limit});
  return {to_calls(std::move(page.results)), std::move(page.fields), page.more};
}

std::vector<CallState> Connection::follow_calls(ResultCursor& cursor, Duration timeout) const {
  return to_calls(client()->follow_results(cursor, timeout));
}

void Connection::read_output(JobId job, TaskNumber task, Stream stream, const Sink& sink) const {
  for (GetOutputRequest request{.job = job, .task = task, .stream = stream, .from_files = true};;) {
    const GetOutputReply chunk = client()->get_output(request);
    if (!chunk.unreadable.empty()) {
      throw ipc::RemoteError(errors::not_found,
                             "cannot read " + chunk.path + ": " + chunk.unreadable);
    }
    sink(chunk.data);
    if (chunk.complete || chunk.data.empty()) return;
    request.attempt = chunk.attempt;
    request.offset += chunk.data.size();
  }
}

std::string Connection::read_result(JobId job, TaskNumber task) const {
  return result_in([&](const Sink& sink) { read_output(job, task, Stream::collected, sink); });
}

}  // namespace muster::python
