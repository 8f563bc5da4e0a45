// Kill, signal, hold, set, forget and wait.
#include "common/job/job_check.h"
#include "common/job/needs.h"
#include "common/os/signals.h"
#include "common/protocol/limits.h"
#include "jobtracker/core/operations/modules.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t most_forgotten_at_once = 1000;

/// Loads the request's job, and lets `change` act on it if the user may.
template <class Request, class T, class Change>
void steer(Modules& core, User user, Request request, Reply<T> reply, Change change) {
  core.jobs.with_jobs({request.job}, [&core, user, request, reply, change] {
    core.journal.answer(
        reply, [&] { return change(core, job_to_steer(core, user, request.job), user, request); });
  });
}

Empty kill_tasks(Modules& core, const Job& job, const User& /*user*/,
                 const KillJobRequest& request) {
  if (request.grace < Duration{} || request.grace > limits::duration) {
    throw UsageError("the grace must be from 0 to 10 years");
  }
  const IndexSet::Interval tasks = tasks_named(job, request.task);
  if (request.requeue) {
    core.jobs.requeue_running(job, tasks, request.grace);
  } else if (request.only_waiting) {
    core.jobs.kill_waiting(job, tasks);
  } else if (request.task) {
    core.jobs.kill(job, tasks, request.grace);
  } else {
    core.jobs.kill_job(job, request.grace);
  }
  return {};
}

SignalJobReply signal_tasks(Modules& core, const Job& job, const User& /*user*/,
                            const SignalJobRequest& request) {
  if (!request.program.empty()) check_name("program", request.program);
  return core.jobs.signal(job, tasks_named(job, request.task),
                          signal_name(parse_signal(request.signal)), request.program);
}

void check_time_limit_can_change(const Modules& core, const Job& job) {
  for (const auto& [index, task] : job.tasks()) {
    for (const AttemptRecord& attempt : task.record().attempts) {
      if (!attempt.live()) continue;
      const Tracker& tracker = core.trackers.at(attempt.session);
      if (!tracker.is_of_first_release()) continue;
      throw Refusal(errors::conflict, fmt::format("a task of job {} runs on {}, whose release "
                                                  "cannot change the time limit of a running task",
                                                  raw(job.id()), tracker.name()));
    }
  }
}

Empty update_options(Modules& core, const Job& job, const User& user,
                     const UpdateJobRequest& request) {
  JobOptions options = job.options();
  options.hold = request.hold.value_or(options.hold);
  options.priority = request.priority.value_or(options.priority);
  if (request.max_running) options.max_running = request.max_running;
  if (options.max_running == 0U) options.max_running.reset();
  if (request.time_limit) options.time_limit = request.time_limit;
  if (request.time_limit == Duration{}) options.time_limit.reset();
  if (request.begin) options.begin = request.begin;
  for (const auto& [key, note] : request.notes) options.notes[key] = note;
  if (request.needs) update_needs(options, *request.needs);
  if ((options.nodes == 0) != (job.options().nodes == 0)) {
    throw UsageError("only a job that was submitted with --nodes can have another number of them");
  }
  check_options(options);
  if (request.time_limit) check_time_limit_can_change(core, job);

  const std::uint64_t width = job.ended() ? 0 : job.open().width.total();
  if (options.hold || request.begin || request.needs || width > options.max_running.value_or(width))
    core.jobs.recall_unstarted(job);
  core.jobs.set_options(
      job, std::move(options),
      request.priority ? user.role == Role::admin : job.record().priority_by_admin);
  if (request.time_limit) core.jobs.announce_time_limit(job);
  return {};
}

std::map<JobId, StoredJob> read_jobs(RecordReader& reader, const std::vector<JobId>& ids) {
  std::map<JobId, StoredJob> found;
  for (const JobId id : ids) {
    if (auto job = reader.job(id)) found.emplace(id, std::move(*job));
  }
  return found;
}

}  // namespace

void forget_job(Modules& core, const User& user, JobId id, const StoredJob* stored) {
  if (!core.jobs.all().contains(id) && stored != nullptr) {
    // A job that is not in memory has ended and has no follower, so only its owner is to be
    // checked.
    require_control(user, id, stored->definition.user);
    core.jobs.load({stored->definition, stored->record});
  }
  if (core.jobs.find(id) == nullptr) return;
  const Job& job = job_to_steer(core, user, id);
  if (!job.ended()) {
    throw Refusal(errors::conflict,
                  fmt::format("job {} has not ended; wait for it, or kill it first", raw(id)));
  }
  if (const auto& followers = core.dependencies.of(job).task_followers; !followers.empty()) {
    throw Refusal(errors::conflict,
                  fmt::format("job {} is still needed: {} follows it task by task", raw(id),
                              describe(core.jobs.at(*followers.begin()))));
  }
  if (const Job* reader = core.feeds.reader_of(id)) {
    throw Refusal(errors::conflict, fmt::format("job {} is still needed: {} takes its lines",
                                                raw(id), describe(*reader)));
  }
  core.usage.remove_job(job);
  core.jobs.apply(job, JobEvent::forget);
}

const Job& job_to_steer(const Modules& core, const User& user, JobId id) {
  const Job* job = core.jobs.find(id);
  if (job == nullptr) throw no_such_job(id);
  require_control(user, id, job->definition->user);
  return *job;
}

IndexSet::Interval tasks_named(const Job& job, std::optional<TaskNumber> task) {
  if (!task) return {0, job.numbering.size()};
  const auto index = job.numbering.index(*task);
  if (!index) throw no_such_task(job.id(), *task);
  return {*index, *index + 1};
}

void Core::kill_job(User user, KillJobRequest request, Reply<Empty> reply) {
  steer(*modules_, std::move(user), request, std::move(reply), kill_tasks);
}

void Core::signal_job(User user, SignalJobRequest request, Reply<SignalJobReply> reply) {
  steer(*modules_, std::move(user), std::move(request), std::move(reply), signal_tasks);
}

void Core::update_job(User user, UpdateJobRequest request, Reply<Empty> reply) {
  steer(*modules_, std::move(user), std::move(request), std::move(reply), update_options);
}

void Core::forget_jobs(User user, ForgetJobsRequest request, Reply<ForgetJobsReply> reply) {
  Modules& core = *modules_;
  if (request.jobs.size() > most_forgotten_at_once) {
    return core.journal.reply(
        std::move(reply),
        Refusal(errors::invalid_request,
                fmt::format("one call forgets at most {} jobs", most_forgotten_at_once)));
  }
  const auto read = [ids = request.jobs](RecordReader& reader) { return read_jobs(reader, ids); };
  core.journal.read(read, [&core, user, request, reply](std::map<JobId, StoredJob> stored) {
    ForgetJobsReply outcome;
    for (const JobId id : request.jobs) {
      try {
        forget_job(core, user, id, stored.contains(id) ? &stored.at(id) : nullptr);
      } catch (const Refusal& refusal) {
        outcome.kept.push_back({id, refusal.type(), refusal.what()});
      }
    }
    core.journal.reply(reply, std::move(outcome));
  });
}

void Core::wait_for_job(const WaitForJobRequest& request, std::function<void()> wake) {
  modules_->waiters.add(modules_->jobs.find(request.job), request, std::move(wake));
}

}  // namespace muster::jobtracker
