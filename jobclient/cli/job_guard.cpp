#include "jobclient/cli/job_guard.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

constexpr std::chrono::seconds kill_timeout{3};

}  // namespace

JobGuard::JobGuard(JobClient& client, Console& console, std::chrono::seconds timeout,
                   std::function<void()> clean_up)
    : client_(client),
      console_(console),
      clean_up_(std::move(clean_up)),
      interrupt_([this] { on_interrupt(); }, timeout) {}

JobId JobGuard::start(const std::function<JobId()>& submit) {
  return start_all([&submit] { return std::vector{submit()}; }).front();
}

std::vector<JobId> JobGuard::start_all(const std::function<std::vector<JobId>()>& submit) {
  std::vector<JobId> jobs;
  try {
    jobs = submit();
  } catch (...) {
    submitted_.set_value({});
    throw;
  }
  submitted_.set_value(jobs);
  return jobs;
}

void JobGuard::kill_all(const std::vector<JobId>& jobs) {
  // The last go first, so that the end of one does not start another that waits for it.
  std::vector<KillJobRequest> requests;
  requests.reserve(jobs.size());
  for (const JobId job : jobs) requests.push_back({.job = job});
  std::ranges::reverse(requests);
  try {
    client_.set_deadline(std::chrono::steady_clock::now() + kill_timeout);
    client_.kill_jobs(requests);
  } catch (const ipc::Error& error) {
    console_.warn_now(fmt::format("could not kill {} ({}); try `jobclient kill {}{}`",
                                  list_of_jobs(jobs), error.what(), raw(jobs.front()),
                                  jobs.size() > 1 ? " ..." : ""));
  }
}

void JobGuard::on_interrupt() {
  if (ids_.wait_for(kill_timeout) != std::future_status::ready) {
    console_.warn_now("interrupted while submitting; `jobclient list` shows if a job was made");
  } else if (const std::vector<JobId> jobs = ids_.get(); !jobs.empty()) {
    console_.warn_now("interrupted; killing " + list_of_jobs(jobs));
    kill_all(jobs);
  }
  if (clean_up_) clean_up_();
}

}  // namespace muster::jobclient
