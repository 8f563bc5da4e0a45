// `retry` revives a job's unsuccessful tasks, then the skipped tasks of the jobs that depend on it,
// and so on down. Their records are in the store, so it goes a slice and a round at a time. If the
// jobtracker stops midway, the retry has had no answer, and asking again completes it.
#include <algorithm>

#include "common/job/job_check.h"
#include "jobtracker/core/operations/modules.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t tasks_per_slice = 2000;
constexpr std::size_t jobs_at_once = 200;

using Edges = std::vector<DependencyRecord>;

/// One job's part in a retry.
struct Revival {
  JobId id{};
  Edges parents;
  bool is_root = false;
  IndexSet wanted;  ///< Tasks that have yet to be looked at.
  std::uint64_t revived = 0;
  bool resumed = false;  ///< It had been stopped while it expected more tasks.

  bool has_effect() const { return revived > 0 || resumed; }
};

class Retry : public std::enable_shared_from_this<Retry> {
 public:
  Retry(Modules& core, User user, RetryJobRequest request, Reply<RetryJobReply> reply)
      : core_(core), user_(std::move(user)), request_(request), reply_(std::move(reply)) {}

  void visit(JobId id) {
    ++visits_;
    const auto read_parents = [id](RecordReader& reader) { return reader.dependencies_of(id); };
    core_.journal.read(read_parents, [self = shared_from_this(), id](Edges parents) {
      std::vector<JobId> jobs{id};
      for (const DependencyRecord& edge : parents) jobs.push_back(edge.parent);
      Revival revival{id, std::move(parents), id == self->request_.job};
      self->core_.jobs.with_jobs(jobs, [self, revival] { self->begin(revival); });
    });
  }

 private:
  /// Throws, before it changes anything, if the root cannot be retried.
  void prepare_root(Revival& revival) {
    const Job& job = job_to_steer(core_, user_, revival.id);
    const auto [begin, end] = tasks_named(job, request_.task);
    revival.wanted = IndexSet(begin, end);
    // A map's reduces were skipped for want of it.
    if (begin < count_maps(job)) revival.wanted.insert(count_maps(job), job.numbering.size());
    if (const auto reason = core_.dependencies.ruled_out(job, revival.parents)) {
      throw Refusal(errors::conflict, fmt::format("job {} cannot run: {}", raw(job.id()), *reason));
    }
    JobOptions options = job.options();
    if (request_.memory) {
      options.resources.memory = *request_.memory;
      options.max_memory = request_.max_memory;
      options.auto_memory = request_.auto_memory;
    }
    if (request_.time_limit) options.time_limit = request_.time_limit;
    check_options(options);

    core_.streaks.reset_failures(job);
    if (request_.memory || request_.time_limit) {
      core_.jobs.set_options(job, std::move(options), job.record().priority_by_admin);
    }
    // Tasks that a kill has not quite ended yet run again as soon as it has.
    for (const auto& [index, task] : job.tasks()) {
      if (!task.record().killed || has_ended(task.record().state) ||
          !revival.wanted.contains(index))
        continue;
      core_.jobs.cancel_kill(job, task);
      ++revival.revived;
    }
    core_.health.reset_failures(job);
  }

  bool prepare_dependent(Revival& revival) {
    const Job* job = core_.jobs.find(revival.id);
    if (job == nullptr || job->record().killed || job->record().gave_up ||
        core_.dependencies.ruled_out(*job, revival.parents)) {
      return false;
    }
    if (job->record().counts.skipped > 0) revival.wanted = job->all_tasks();
    return true;
  }

  void begin(Revival revival) {
    if (revival.is_root) {
      if (!core_.journal.unless_refused(reply_, [&] { prepare_root(revival); })) return;
    } else if (!prepare_dependent(revival)) {
      return finish_visit();
    }

    const Job& job = core_.jobs.at(revival.id);
    revival.wanted = revival.wanted.intersection(job.unsuccessful());
    for (const auto& [child, parent, kind] : revival.parents) {
      if (kind == DependencyKind::after_each)
        revival.wanted.erase(core_.jobs.at(parent).unsuccessful());
    }
    // A kill may come too late for every task. Then all that is left to undo is the job's state.
    const bool only_job_is_killed =
        job.record().killed && job.unsuccessful().empty() && !request_.task;
    const std::optional<State> stopped = job.record().stopped;
    revival.resumed = revival.is_root ? stopped && !request_.task : stopped == State::skipped;
    if (revival.wanted.empty() && !only_job_is_killed && !revival.resumed) return end(revival);

    core_.jobs.apply(job, JobEvent::begin_retry);
    if (revival.resumed) core_.jobs.resume(job);
    core_.dependencies.link(job, revival.parents);
    revival.revived += core_.jobs.revive_unstarted(job, revival.wanted, State::skipped);
    if (revival.is_root)
      revival.revived += core_.jobs.revive_unstarted(job, revival.wanted, State::killed);
    revival.wanted = revival.wanted.intersection(job.unsuccessful());
    revival.wanted.erase(job.record().killed_unstarted);
    next_slice(std::move(revival));
  }

  /// Whether, since its retry began, something has happened that ends the job again.
  bool was_cancelled(const Job& job) const {
    const bool parent_failed = !job.record().released && core_.dependencies.of(job).awaited.empty();
    return job.record().killed || job.record().gave_up || parent_failed;
  }

  bool may_follow(const Job& job, TaskIndex index) const {
    return std::ranges::none_of(
        core_.dependencies.of(job).task_parents,
        [index](const Job* parent) { return parent->unsuccessful().contains(index); });
  }

  void next_slice(Revival revival) {
    const Job& job = core_.jobs.at(revival.id);
    if (revival.wanted.empty() || was_cancelled(job)) {
      core_.jobs.apply(job, JobEvent::end_retry);
      return end(revival);
    }

    // The first few of those that are wanted, by state, since each state has an index.
    const TaskIndex from = *revival.wanted.first_from(0);
    const std::size_t limit = std::min<std::uint64_t>(tasks_per_slice, revival.wanted.size());
    const auto read_slice = [id = revival.id, is_root = revival.is_root, from,
                             limit](RecordReader& reader) {
      std::vector<std::vector<TaskRecord>> by_state{reader.tasks(id, from, limit, State::skipped)};
      if (is_root) by_state.push_back(reader.tasks(id, from, limit, State::failed));
      if (is_root) by_state.push_back(reader.tasks(id, from, limit, State::killed));
      return by_state;
    };
    core_.journal.read(read_slice, [self = shared_from_this(), revival = std::move(revival)](
                                       std::vector<std::vector<TaskRecord>> by_state) mutable {
      self->revive_slice(revival, std::move(by_state));
      self->next_slice(std::move(revival));
    });
  }

  void revive_slice(Revival& revival, std::vector<std::vector<TaskRecord>> by_state) {
    const Job& job = core_.jobs.at(revival.id);
    if (was_cancelled(job)) return;
    // Up to here, no state can have more records than were read.
    TaskIndex seen_all_until = job.numbering.size();
    for (std::vector<TaskRecord>& records : by_state) {
      if (!records.empty()) seen_all_until = std::min(seen_all_until, records.back().index + 1);
      for (TaskRecord& record : records) {
        const TaskIndex index = record.index;
        if (!revival.wanted.contains(index)) continue;
        revival.wanted.erase(index);
        // One that is in memory was revived by another retry since the read.
        if (job.tasks().contains(index) || !may_follow(job, index)) continue;
        core_.jobs.revive(job, std::move(record));
        ++revival.revived;
      }
    }
    revival.wanted.erase(0, seen_all_until);
  }

  void end(const Revival& revival) {
    if (revival.is_root) {
      outcome_.tasks = revival.revived;
      outcome_.resumed = revival.resumed;
    } else if (revival.has_effect()) {
      dependents_.insert(revival.id);
    }
    // Also past a job with nothing to revive, since an earlier retry may have been cut short.
    const bool first_visit = visited_.insert(revival.id).second;
    if (!revival.has_effect() && !first_visit) return finish_visit();

    // Only now, since up to here a new job could still be skipped because of this one.
    const auto read_children = [id = revival.id](RecordReader& reader) {
      return reader.dependents_of(id);
    };
    core_.journal.read(read_children, [self = shared_from_this()](const Edges& children) {
      for (const DependencyRecord& edge : children) {
        if (edge.kind == DependencyKind::after || edge.kind == DependencyKind::after_each)
          self->to_visit_.insert(edge.child);
      }
      self->finish_visit();
    });
  }

  void finish_visit() {
    --visits_;
    while (!to_visit_.empty() && visits_ < jobs_at_once) {
      visit(to_visit_.extract(to_visit_.begin()).value());
    }
    if (visits_ > 0) return;
    outcome_.dependents.assign(dependents_.begin(), dependents_.end());
    core_.journal.reply(reply_, std::move(outcome_));
  }

  Modules& core_;
  User user_;
  RetryJobRequest request_;
  Reply<RetryJobReply> reply_;

  RetryJobReply outcome_;
  std::set<JobId> dependents_;
  std::set<JobId> to_visit_;
  std::set<JobId> visited_;
  std::size_t visits_ = 0;
};

}  // namespace

void Core::retry_job(User user, RetryJobRequest request, Reply<RetryJobReply> reply) {
  std::make_shared<Retry>(*modules_, std::move(user), request, std::move(reply))
      ->visit(request.job);
}

}  // namespace muster::jobtracker
