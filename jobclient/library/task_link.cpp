#include "jobclient/library/task_link.h"

#include <thread>

#include <muster/client/job_client.h>
#include <muster/ipc/detail/backoff.h>

#include "common/os/host.h"
#include "common/os/random.h"
#include "jobclient/library/item_upload.h"

namespace muster {

bool TaskLink::is_available() {
  return !environment_variable(umbilical_socket_variable).empty() &&
         !environment_variable(umbilical_token_variable).empty();
}

TaskLink::TaskLink()
    : tasktracker_(service_, ipc::Address{.path = environment_variable(umbilical_socket_variable),
                                          .any_uid = true}),
      token_(environment_variable(umbilical_token_variable)) {}

TaskCallReply TaskLink::call(TaskCall call) {
  using namespace std::chrono_literals;
  const UmbilicalCall request{token_, std::move(call)};
  const auto deadline = ipc::Clock::now() + JobClient::Options{}.reconnect_timeout;
  for (ipc::detail::Backoff<Duration> backoff{20ms};; backoff.grow(500ms)) {
    try {
      return tasktracker_.call<&TaskUmbilicalProtocol::call_jobtracker>(request);
    } catch (const ipc::Error& error) {
      // A tasktracker that is gone has taken the attempt with it.
      const bool may_pass = error.retryable() && error.code() != ipc::ErrorCode::unreachable;
      if (!may_pass || ipc::Clock::now() >= deadline) throw;
    }
    std::this_thread::sleep_for(backoff.pause());
  }
}

FindJobReply TaskLink::find_jobs(std::string name) {
  return call({.find_job = FindJobRequest{std::move(name)}}).find_job.value();
}

JobTemplate TaskLink::get_job_template(JobId job) {
  return call({.get_job_template = JobRequest{job}}).get_job_template.value();
}

AddItemsReply TaskLink::add_items(AddItemsRequest request) {
  if (needs_upload(request)) {
    upload_items_of(request, [this](const UploadItemsRequest& piece) {
      return call({.upload_items = piece}).upload_items.value();
    });
  }
  if (request.add_key.empty()) request.add_key = random_hex(16);
  return call({.add_items = std::move(request)}).add_items.value();
}

std::string TaskLink::take_input(std::uint64_t offset) {
  while (true) {
    if (auto piece = call({.take_input = offset}).take_input) return std::move(piece->data);
  }
}

void TaskLink::requeue(Duration grace) {
  report({.requeue = true});
  call({.requeue = grace});
}

void TaskLink::report(StatusUpdate update) {
  update.token = token_;
  tasktracker_.call<&TaskUmbilicalProtocol::status_update>(update);
}

}  // namespace muster
