#include "jobclient/python/native/connection.h"

#include <deque>
#include <new>

#include <unistd.h>

#include "common/job/collected_files.h"
#include "common/os/random.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/library/read_ahead.h"

namespace muster::python {
namespace {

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
  const std::shared_ptr<JobClient> to = client();
  if (to->find_missing_files({sha256}).empty()) return;
  constexpr std::size_t most_under_way = TransferWindow::most_bytes / transfer_chunk_bytes;
  const std::uint64_t upload = random_number();
  UploadCursor cursor;
  std::deque<std::pair<std::uint64_t, JobClient::Pending<PutFileReply>>> sent;  // With its end.
  for (;; sent.pop_front()) {
    while (sent.empty() || (sent.size() < most_under_way && !cursor.is_going_back() &&
                            cursor.offset() < bytes.size())) {
      const std::uint64_t offset = cursor.offset();
      std::string data{bytes.substr(offset, transfer_chunk_bytes)};
      cursor.on_sent(data.size());
      sent.emplace_back(cursor.offset(), to->begin_put_file({upload, sha256, bytes.size(), offset,
                                                             std::move(data)}));
    }
    const std::uint64_t next = sent.front().second().next;
    if (next >= bytes.size()) return;
    cursor.on_reply(sent.front().first, next);
  }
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
  const std::shared_ptr<JobClient> from = client();
  jobclient::ReadAhead chunks{*from};
  for (GetOutputRequest request{.job = job, .task = task, .stream = stream, .from_files = true};;) {
    // The other streams may be read at a tasktracker, which takes few reads at a time.
    const GetOutputReply chunk =
        stream == Stream::collected ? chunks.read_on(request) : from->get_output(request);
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
