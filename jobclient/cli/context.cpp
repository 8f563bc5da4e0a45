#include "jobclient/cli/context.h"

#include <fmt/core.h>

#include "common/protocol/limits.h"
#include "common/text/secrets.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

[[noreturn]] void refuse_job(const std::string& word) {
  if (word == "last") throw UsageError("there is no `last` job: you have none on this cluster");
  const char* advice = word.find_first_of("*?") != word.npos ? "for a pattern, write --name PATTERN"
                       : word.find(',') != word.npos         ? "separate jobs by spaces"
                                                             : "see `jobclient list`";
  throw UsageError(fmt::format("you have no job named {}; {}", quote(word), advice));
}

}  // namespace

std::string JobOrTask::label() const {
  return task ? fmt::format("task {}.{}", raw(job), *task) : fmt::format("job {}", raw(job));
}

Context::Context(Console& console, const Arguments& arguments)
    : console_(console),
      json_(arguments.has("json")),
      options_{.dir = arguments.text("dir"),
               .access_file = arguments.text("access"),
               .address = arguments.text("address"),
               .connect_timeout = arguments.duration("connect-timeout"),
               .on_notice = [&console](std::string_view line) { console.warn_now(line); }} {
  if (arguments.has("rpc-trace")) options_.on_trace = options_.on_notice;
}

JobClient& Context::client() {
  if (!client_) client_.emplace(options_);
  return *client_;
}

void Context::use_cluster(const std::string& dir) {
  options_.dir = dir;
  options_.access_file.clear();
  options_.address.clear();
  options_.reconnect_timeout = {};  // Nobody restarts a private jobtracker.
  client_.reset();
}

FindJobReply Context::find_jobs(const std::string& word) {
  if (const auto number = to_number<std::uint64_t>(word)) return {JobId{*number}};
  if (word.empty() || word.size() > limits::name_bytes) return {};
  if (is_url_with_login(word)) throw UsageError(quote_start_of(word) + " is no job");
  const std::string name = word == "last" ? "" : word;
  return find_ ? find_(name) : client().find_jobs(name);
}

Context::Candidates Context::find_candidates(const std::string& word) {
  if (FindJobReply jobs = find_jobs(word); jobs.job) return {word, std::move(jobs)};
  const std::size_t dot = word.rfind('.');
  const auto task =
      dot == std::string::npos ? std::nullopt : to_number<std::uint64_t>(word.substr(dot + 1));
  if (!task) refuse_job(word);
  const std::string name = word.substr(0, dot);
  FindJobReply jobs = find_jobs(name);
  if (!jobs.job) refuse_job(name);
  return {name, std::move(jobs), task};
}

Context::Candidates Context::find_whole_jobs(const std::string& word) {
  Candidates candidates = find_candidates(word);
  if (candidates.task) {
    throw UsageError(fmt::format("{} is one task, but a whole job is needed here, such as {}",
                                 quote(word), raw(*candidates.jobs.job)));
  }
  return candidates;
}

JobId Context::choose_job(const Candidates& candidates, JobUse use) {
  const auto& [newest, unfinished, since_unfinished, with_key, named] = candidates.jobs;
  if (since_unfinished.size() <= 1) return *newest;
  const std::string name = quote(candidates.name);
  if (use == JobUse::look) {
    console_.warn(fmt::format("{} is job {} here, the newest of that name; unfinished: {}", name,
                              raw(*newest), list_of_jobs(unfinished)));
    return *newest;
  }
  if (use == JobUse::change_unfinished && unfinished.size() == 1) {
    console_.warn(fmt::format("{} is job {} here, the only unfinished one of that name", name,
                              raw(unfinished.front())));
    return unfinished.front();
  }
  throw UsageError(
      fmt::format("{} could be any of {}; give the job's number", name,
                  list_of_jobs(use == JobUse::change_ended ? since_unfinished : unfinished)));
}

JobOrTask Context::resolve_job_or_task(const std::string& word, JobUse use) {
  const Candidates candidates = find_candidates(word);
  return {choose_job(candidates, use), candidates.task};
}

JobId Context::resolve_job(const std::string& word, JobUse use) {
  return choose_job(find_whole_jobs(word), use);
}

std::vector<JobId> Context::resolve_awaited_jobs(const std::string& word) {
  FindJobReply jobs = find_whole_jobs(word).jobs;
  if (jobs.since_unfinished.size() <= 1) return {*jobs.job};
  console_.warn(fmt::format("{} stands for {}", quote(word), list_of_jobs(jobs.since_unfinished)));
  return std::move(jobs.since_unfinished);
}

void Context::require_task(const JobOrTask& target) {
  const auto& [job, task] = target;
  if (!task) return;
  const auto page = client().get_tasks({.job = job, .from = *task, .limit = 1});
  if (page.tasks.empty() || page.tasks.front().task != task) {
    throw UsageError(
        fmt::format("job {0} has no task {1}; see `jobclient tasks {0}`", raw(job), *task));
  }
}

ExitCode Context::acknowledge(const std::string& note) {
  if (json_) console_.print("{}\n");
  console_.note(note);
  return ExitCode::done;
}

}  // namespace muster::jobclient
