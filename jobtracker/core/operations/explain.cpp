#include "jobtracker/core/operations/explain.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/text/text.h"
#include "common/text/units.h"
#include "jobtracker/core/operations/explain_nodes.h"
#include "jobtracker/core/operations/explain_refusal.h"

namespace muster::jobtracker {
namespace {

using Offers = std::vector<const Shape*>;

Offers offers_to(const Modules& core, const JobOwner& owner) {
  Offers offers;
  for (const auto& [offer, kind] : core.trackers.pool().kinds()) {
    if (kind.serves(owner)) offers.push_back(&offer.shape);
  }
  return offers;
}

template <class Measure>
std::uint64_t largest(const Offers& offers, Measure measure) {
  std::uint64_t most = 0;
  for (const Shape* offer : offers) most = std::max<std::uint64_t>(most, measure(offer->need));
  return most;
}

std::string missing_resource(const Offers& offers, const std::string& name, std::uint64_t count) {
  const auto most = largest(offers, [&](const Resources& offer) {
    return offer.named.contains(name) ? offer.named.at(name) : 0;
  });
  if (most >= count) return {};
  if (most > 0) {
    return fmt::format("it asks for {} of {}; the most that a tasktracker has is {}", count,
                       quote(name), most);
  }
  std::set<std::string> offered;
  for (const Shape* offer : offers) {
    for (const auto& [other, amount] : offer->need.named) {
      if (amount > 0) offered.insert(other);
    }
  }
  return fmt::format(
      "it asks for the resource {}, which no tasktracker offers{}", quote(name),
      offered.empty() ? "" : fmt::format(" (on offer: {})", fmt::join(offered, ", ")));
}

std::string missing_label(const Offers& offers, const std::string& key, const std::string& value) {
  std::set<std::string> values;
  for (const Shape* offer : offers) {
    if (const auto found = offer->labels.find(key); found != offer->labels.end()) {
      if (found->second == value) return {};
      if (values.size() < 10) values.insert(found->second);
    }
  }
  return fmt::format(
      "it requires the label {}, which no tasktracker has{}", quote(key + "=" + value),
      values.empty() ? "" : fmt::format(" (they have: {})", fmt::join(values, ", ")));
}

std::string why_none_suits(const Modules& core, const Shape& shape) {
  if (core.trackers.pool().size() == 0) {
    return core.settings.supply(shape).news.empty()
               ? "no tasktracker has joined; start one with `tasktracker --detach`"
               : "no tasktracker has joined";
  }
  const TrackerPool& pool = core.trackers.pool();
  if (pool.count_suited(shape) >= shape.trackers()) return {};
  if (std::string reason = why_too_few_suit(core.trackers, shape); !reason.empty()) return reason;
  if (std::string refusal = why_equipped_refuses(pool, shape, /*also_for_one_user=*/true);
      !refusal.empty()) {
    return refusal;
  }
  const Offers offers = offers_to(core, shape.owner);
  if (offers.empty()) {
    return why_equipped_refuses(
        pool, {.need = {.cpus = 0}, .feature_level = shape.feature_level, .owner = shape.owner},
        /*also_for_one_user=*/true);
  }

  const auto cpus = largest(offers, [](const Resources& offer) { return offer.cpus; });
  if (cpus < shape.need.cpus) {
    return fmt::format("it asks for {}; the largest tasktracker has {}",
                       plural(shape.need.cpus, "CPU"), cpus);
  }
  const auto memory = largest(offers, [](const Resources& offer) { return offer.memory; });
  if (memory < shape.need.memory && shape.memory_wanted > 0) {
    return fmt::format("it needs more memory than the {} of the largest tasktracker",
                       format_size(memory));
  }
  if (memory < shape.need.memory) {
    return fmt::format("it asks for {} of memory; the largest tasktracker has {}",
                       format_size(shape.need.memory), format_size(memory));
  }
  for (const auto& [name, count] : shape.need.named) {
    if (std::string reason = missing_resource(offers, name, count); !reason.empty()) return reason;
  }
  for (const auto& [name, share] : shape.need.shares) {
    if (std::string reason = missing_resource(offers, name, 1); !reason.empty()) return reason;
  }
  for (const auto& [key, value] : shape.labels) {
    if (std::string reason = missing_label(offers, key, value); !reason.empty()) return reason;
  }
  return "each thing that it asks for is on some tasktracker, but no one tasktracker has them all";
}

/// The cause is that of some task's failure, and the record does not say whose.
std::string suspension_of(const TrackerRecord& tracker, const User& user) {
  if (tracker.suspension_cause.empty() || user.role != Role::admin) return "is suspended";
  return "is suspended: " + tracker.suspension_cause;
}

/// A cause may name the job's files or items, so only those who control the job get it.
std::string with_cause(const std::string& words, const std::string& cause, const Job& job,
                       const User& user) {
  return user.controls(job.definition->user) ? words + ": " + cause : words;
}

/// Some tasktracker suits the job.
std::string why_none_is_free(const Modules& core, const User& user, const Job& job,
                             const Lane& lane, const Restriction& restriction) {
  const Shape& shape = lane.shape;
  const Tracker* nearest = nullptr;
  const Tracker* unwilling = nullptr;
  std::uint32_t usable = 0;
  std::uint32_t with_room = 0;
  const auto distance = [&](const Tracker& tracker) {
    return std::tuple(tracker.free.shortage(tracker.need_of(shape)).kind, -tracker.free.cpus(),
                      -tracker.free.memory());
  };
  for (const Tracker* tracker : core.trackers.by_silence()) {
    if (core.health.exclusion(job.id(), tracker->session()) != nullptr ||
        std::ranges::binary_search(restriction.not_on, tracker->session()) ||
        !core.scheduler.admits(job, *tracker, restriction.risk) ||
        core.scheduler.awaits_larger(job, lane, restriction, *tracker)) {
      continue;
    }
    if (!tracker->accepts(shape, core.now.instant)) {
      if (tracker->kind->suits(shape) && tracker->is_chosen_by(shape)) unwilling = tracker;
      continue;
    }
    ++usable;
    with_room += tracker->free.fits(tracker->need_of(shape)) ? 1 : 0;
    if (nearest == nullptr || distance(*tracker) < distance(*nearest)) nearest = tracker;
  }
  if (usable < shape.trackers() && unwilling == nullptr) {
    return shape.nodes > 1
               ? fmt::format("it waits for {} tasktrackers that it may use", shape.nodes)
               : "it waits for a tasktracker that it may use";
  }
  if (usable < shape.trackers()) {
    const std::string state =
        unwilling->record().draining          ? "is draining"
        : unwilling->record().suspended_until ? suspension_of(unwilling->record(), user)
        : !unwilling->link                    ? "is out of touch"
        : unwilling->stopping                 ? "is stopping"
        : shape.time_limit                    ? "stops before the task's time limit would end"
                           : "stops too soon after the task's --signal would come";
    return usable == 0 ? fmt::format("no tasktracker that suits it takes work now ({} {})",
                                     unwilling->name(), state)
                       : fmt::format("it needs {} nodes, and only {} can take it now ({} {})",
                                     shape.nodes, usable, unwilling->name(), state);
  }
  if (shape.nodes > 1) return why_nodes_lack_room(shape, with_room);

  const Resources need = nearest->need_of(shape);
  const Resources& capacity = nearest->record().info.capacity;
  const Shortage lack = nearest->free.shortage(need);
  const auto lacking = [&](const std::string& what, const auto& left, const auto& all) {
    return fmt::format("it waits for {}; the tasktracker with the most room, {}, has {} of {} free",
                       what, nearest->name(), left, all);
  };
  if (lack.kind == Shortage::share) {
    return fmt::format("it waits for {} of one {}; on {}, no unit has more than {} free",
                       units_of(lack.needed), quote(*lack.name), nearest->name(),
                       units_of(lack.free));
  }
  if (lack.kind == Shortage::named) {
    return lacking(fmt::format("{} of {}", lack.needed, quote(*lack.name)), lack.free,
                   capacity.named.at(*lack.name));
  }
  if (lack.kind == Shortage::memory) {
    return lacking(format_size(lack.needed) + " of memory", format_size(lack.free),
                   format_size(capacity.memory));
  }
  if (lack.kind == Shortage::cpus)
    return lacking(plural(lack.needed, "CPU"), lack.free, capacity.cpus);
  return fmt::format("the room on {} is kept for a task that is ahead of it", nearest->name());
}

std::string why_no_room(const Modules& core, const User& user, const Job& job, const Lane& lane,
                        const Restriction& restriction) {
  const Shape& shape = lane.shape;
  if (core.disk_full) return "the jobtracker's disk is full, so it starts nothing";
  if (std::string reason = core.quotas.why_reached(*job.lane); !reason.empty()) return reason;
  if (std::string reason = why_none_suits(core, shape); !reason.empty()) return reason;
  const std::string refusal =
      why_equipped_refuses(core.trackers.pool(), shape, /*also_for_one_user=*/false);
  return why_none_is_free(core, user, job, lane, restriction) +
         (refusal.empty() ? "" : "; " + refusal);
}

/// What keeps a task that is ready from some tasktrackers, as a clause to go on with; or nothing.
std::string why_not_everywhere(const Modules& core, const User& user, const Job& job,
                               const Task* task, const Restriction& restriction) {
  std::string words;
  if (restriction.risk == CrashRisk::suspect) {
    words += "; it has been lost with its tasktracker, so its last try runs apart from other tasks";
  }
  for (const auto& [name, tracker] : core.trackers.by_name()) {
    if (!core.streaks.avoids(job, tracker->session())) continue;
    words += fmt::format("; {} {}", name, core.streaks.problem_of(tracker->session(), job));
    break;
  }
  if (restriction.could_not_start) {
    const AttemptRecord& last = task->record().attempts.back();
    if (last.excused)
      words += with_cause("; it could not run on " + last.tracker, last.result.error, job, user);
  }
  const TrackerHistory* first = nullptr;
  std::size_t excluded = 0;
  for (const auto& [session, history] : core.health.histories(job.id())) {
    if (!history.excluded) continue;
    ++excluded;
    if (first == nullptr || history.record.name < first->record.name) first = &history;
  }
  if (first == nullptr) return words;
  words +=
      fmt::format("; {} {}", first->record.name,
                  with_cause(first->describe_exclusion(job.id()), first->record.cause, job, user));
  return excluded == 1 ? words : words + "; likewise " + plural(excluded - 1, "other tasktracker");
}

/// Where the claim comes from, unless the job's options name it: a clause to go on with, or
/// nothing.
std::string why_this_memory(const User& user, const Job& job, const Lane& lane,
                            const Restriction& restriction) {
  if (&lane == job.lane.get() || !user.controls(job.definition->user)) return {};
  if (&lane != job.claim_lane.get()) {
    return fmt::format("; it passed a memory limit of {}, and now gets more",
                       format_size(restriction.outgrown));
  }
  if (lane.shape.memory_by_cpus) return {};
  return fmt::format("; by the peaks so far, a task claims {} of memory",
                     format_size(lane.shape.memory_wanted));
}

std::string with_news(const std::string& reason, const Supply& supply) {
  return supply.news.empty() ? reason : reason + "; " + supply.news;
}

/// `task` is null if it has had no attempt.
std::string explain_ready(const Modules& core, const User& user, const Job& job, const Task* task) {
  const bool restricted = task != nullptr && task->restriction() != nullptr;
  const Restriction restriction = restricted ? *task->restriction() : Restriction{};
  const std::shared_ptr<const Lane> lane = core.jobs.lane_of(job, restriction.outgrown);
  return with_news(why_no_room(core, user, job, *lane, restriction) +
                       why_this_memory(user, job, *lane, restriction) +
                       why_not_everywhere(core, user, job, task, restriction),
                   core.settings.supply(lane->shape));
}

/// What holds up every task of the job, if anything does.
std::string why_job_is_blocked(const Modules& core, const Job& job) {
  const JobOptions& options = job.options();
  if (options.hold)
    return fmt::format("it is held; `jobclient release {}` lets it run", raw(job.id()));
  if (const auto& awaited = core.dependencies.of(job).awaited; !awaited.empty()) {
    const auto [id, kind] = *awaited.begin();
    const std::size_t others = awaited.size() - 1;
    return fmt::format("it waits for {} to {}{}", describe(core.jobs.at(id)),
                       kind == DependencyKind::after       ? "succeed"
                       : kind == DependencyKind::after_any ? "end"
                                                           : "fail",
                       others == 0 ? "" : ", and for " + plural(others, "other job"));
  }
  if (job.open().until_begin) {
    return fmt::format("it waits for its --begin, which is in {}",
                       format_duration(std::max(*options.begin - core.now.wall, Duration{})));
  }
  if (job.awaits_lines())
    return fmt::format("it is reading the lines of job {}", raw(job.definition->lines_from));
  if (job.is_at_cap()) {
    return fmt::format("the job runs {}, and its --max-running is {}",
                       plural(job.open().width.total(), "task"), options.max_running.value());
  }
  return {};
}

std::string what_attempt_does(const Modules& core, const Job& job, const Task& task) {
  const AttemptRecord& attempt =
      *std::ranges::find_if(task.record().attempts, &AttemptRecord::live);
  const Tracker& tracker = node_to_mention(core.trackers, attempt);
  if (core.disk_full) {
    return fmt::format("it is with {}, which is not heard until the jobtracker's disk has room",
                       tracker.name());
  }
  if (!tracker.link) {
    const Duration silence = core.trackers.silence(tracker);
    return fmt::format("it is with {}, which is out of touch and will count as lost in {}",
                       tracker.name(),
                       format_duration(std::max(core.settings.expiry - silence, Duration{})));
  }
  if (job.options().nodes > 0 && !task.record().killed) return what_nodes_do(core, attempt);
  if (attempt.kill_grace) return fmt::format("it is being killed on {}", tracker.name());
  const auto started = tracker.attempts.at(attempt.launch).started;
  if (!started) return fmt::format("it has been sent to {}, and is about to start", tracker.name());
  return fmt::format("it has been running on {} for {}", tracker.name(),
                     format_duration(core.now.instant - *started));
}

std::string explain_task(const Modules& core, const User& user, const Job& job, TaskIndex index) {
  const Task* task = job.find(index);
  if (task == nullptr ? !job.record().unstarted.contains(index) : has_ended(task->record().state))
    return {};
  if (task != nullptr && !task->waits()) return what_attempt_does(core, job, *task);
  if (std::string reason = why_job_is_blocked(core, job); !reason.empty()) return reason;

  if (index >= job.open().barrier) {
    return fmt::format("it is a reduce, and {} of the {} have succeeded",
                       job.record().maps_succeeded, plural(count_maps(job), "map"));
  }
  for (const Job* parent : core.dependencies.of(job).task_parents) {
    if (parent->task_succeeded(index)) continue;
    return fmt::format("it waits for task {} of {} to succeed", job.numbering.number(index),
                       describe(*parent));
  }
  if (task == nullptr) return explain_ready(core, user, job, nullptr);
  const auto* backing_off = task->in<TaskPhase::BackingOff>();
  const auto* ready = task->in<TaskPhase::Ready>();
  if (backing_off == nullptr && (ready == nullptr || !ready->avoidance))
    return explain_ready(core, user, job, task);
  const std::string failed = fmt::format("it failed on {}", task->record().attempts.back().tracker);
  if (backing_off == nullptr) return failed + ", and waits for room on another tasktracker";
  return fmt::format("{}; retry {} of {} starts in {}", failed, task->record().failures,
                     job.options().retries,
                     format_duration(std::max(backing_off->until - core.now.instant, Duration{})));
}

/// The task that stands for the job: one that is ready, else one that waits, else one that runs.
std::optional<TaskIndex> representative_task(const Job& job) {
  if (const auto ready = job.first_ready()) return ready;
  std::optional<TaskIndex> running;
  for (const auto& [index, task] : job.tasks()) {
    if (task.waits()) return index;
    if (!running && !has_ended(task.record().state)) running = index;
  }
  const auto unstarted = job.record().unstarted.first_from(0);
  return unstarted ? unstarted : running;
}

}  // namespace

std::string problem_of(const Modules& core, const User& user, const Tracker& tracker) {
  const TrackerRecord& record = tracker.record();
  if (record.lost) {
    return record.draining ? fmt::format("{}stays drained until `jobclient undrain {}`",
                                         record.left ? "has stopped, and " : "", tracker.name())
                           : "";
  }
  std::vector<std::string> problems;
  if (record.info.feature_level < current_feature_level)
    problems.push_back(upgrade_needed(record.info));
  if (std::string unconfined = cannot_confine(record.info.sharing); !unconfined.empty())
    problems.push_back(std::move(unconfined));
  if (!record.info.problem.empty()) problems.push_back(record.info.problem);
  if (record.suspended_until) problems.push_back(suspension_of(record, user));
  if (auto streak = core.streaks.problem_of(tracker.session()); !streak.empty())
    problems.push_back(streak);
  std::size_t jobs = 0;
  for (const JobId id : core.health.troubled_jobs()) {
    const TrackerHistory* exclusion = core.health.exclusion(id, tracker.session());
    if (exclusion == nullptr || jobs++ > 0) continue;
    problems.push_back(with_cause(exclusion->describe_exclusion(id), exclusion->record.cause,
                                  core.jobs.at(id), user));
  }
  if (jobs > 1) problems.push_back("likewise of " + plural(jobs - 1, "other job"));
  return fmt::format("{}", fmt::join(problems, "; "));
}

std::string warning_at_submit(const Modules& core, const Shape& shape) {
  const std::string reason = why_none_suits(core, shape);
  if (reason.empty()) return unknown_tracker_name(core.trackers, shape);
  const Supply supply = core.settings.supply(shape);
  return supply.expected ? "" : with_news(reason, supply);
}

std::string Core::explain_open(const User& user, JobId id, std::optional<TaskNumber> task) const {
  const Modules& core = *modules_;
  const Job* job = core.jobs.find(id);
  if (job == nullptr || job->ended()) return {};
  const auto index = task ? job->numbering.index(*task) : representative_task(*job);
  if (!index && !task && job->expects_more()) {
    if (std::string reason = why_job_is_blocked(core, *job); !reason.empty()) return reason;
    return fmt::format("it is open, and waits for `jobclient add {0}` or `jobclient close {0}`",
                       raw(id));
  }
  if (!index) return {};
  std::string reason = explain_task(core, user, *job, *index);
  const bool stands_for_all =
      job->open().ready.contains(*index) || !why_job_is_blocked(core, *job).empty();
  if (task || job->numbering.size() == 1 || stands_for_all) return reason;
  return fmt::format("task {}: {}", job->numbering.number(*index), reason);
}

}  // namespace muster::jobtracker
