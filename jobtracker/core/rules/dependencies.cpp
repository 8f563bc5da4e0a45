#include "jobtracker/core/rules/dependencies.h"

#include <algorithm>

namespace muster::jobtracker {
namespace {

/// A job's record, which lists its unstarted tasks as intervals, is written in every round that
/// changes the job. So a skip that would make more intervals than this is put off, until the tasks
/// before it have left the list.
constexpr std::size_t most_unstarted_intervals = 1024;

bool would_split(const IndexSet& set, IndexSet::Interval part) {
  const auto around = part.begin == 0 ? std::nullopt : set.interval_from(part.begin - 1);
  return around && around->begin < part.begin && around->end > part.end;
}

std::string did_not_succeed(const Job& parent) {
  const State state = parent.record().state;
  if (state != State::skipped) {
    return fmt::format("it depends on {}, which {}", describe(parent),
                       state == State::failed ? "failed" : "was killed");
  }
  // However long the chain, the reason names its two ends.
  constexpr std::string_view link = ", which was skipped; the first to be skipped says: ";
  std::string_view root = parent.record().reason;
  if (const auto found = root.find(link); found != root.npos)
    root.remove_prefix(found + link.size());
  return fmt::format("it depends on {}{}{}", describe(parent), link, root);
}

/// Why a job that waited for the end of `parent` cannot run, if it cannot.
std::optional<std::string> disappointment(const Job& parent, DependencyKind kind) {
  const bool succeeded = parent.record().state == State::succeeded;
  if (kind == DependencyKind::after && !succeeded) return did_not_succeed(parent);
  if (kind != DependencyKind::after_failure || !succeeded) return std::nullopt;
  return fmt::format("it was to run if {} failed, which has succeeded", describe(parent));
}

/// The job's `parent_ends`, with that of `parent` among them unless there are enough worse ones.
std::vector<ParentEnd> with_end_of(const Job& parent, const Job& job) {
  constexpr std::size_t most_kept = 16;
  std::vector<ParentEnd> ends = job.record().parent_ends;
  std::erase_if(ends, [&parent](const ParentEnd& end) { return end.job == parent.id(); });
  ends.push_back({parent.id(), parent.definition->name, parent.record().state});
  std::ranges::sort(ends, {}, [](const ParentEnd& end) {
    return std::tuple(end.state == State::succeeded, end.state, end.job);
  });
  ends.resize(std::min(ends.size(), most_kept));
  return ends;
}

}  // namespace

const Dependencies::Edges& Dependencies::of(const Job& job) const {
  const auto found = edges_.find(job.id());
  return found == edges_.end() ? none_ : found->second;
}

std::optional<std::string> Dependencies::ruled_out(
    const Job& job, const std::vector<DependencyRecord>& parents) const {
  for (const auto& [child, id, kind] : parents) {
    if (kind == DependencyKind::after_any) continue;
    if (kind != DependencyKind::after_each && job.record().released) continue;
    const Job* parent = jobs_.find(id);
    if (parent == nullptr) {
      return fmt::format("it depends on job {}, which did not {} and was forgotten", raw(id),
                         kind == DependencyKind::after_failure ? "fail" : "succeed");
    }
    if (!parent->ended()) continue;
    if (auto reason = disappointment(*parent, kind)) return reason;
  }
  return std::nullopt;
}

void Dependencies::link(const Job& job, const std::vector<DependencyRecord>& parents) {
  for (const auto& [child, id, kind] : parents) {
    const Job* parent = jobs_.find(id);
    if (parent == nullptr) continue;
    if (kind != DependencyKind::after_each) {
      if (job.record().released) continue;
      if (parent->ended()) {
        if (kind == DependencyKind::after_any)
          jobs_.set_parent_ends(job, with_end_of(*parent, job));
        continue;
      }
      edges_[id].followers.insert(child);
      DependencyKind& awaited = edges_[child].awaited.try_emplace(id, kind).first->second;
      if (kind != DependencyKind::after_any) awaited = kind;
    } else if (edges_[id].task_followers.insert(child).second) {
      edges_[child].task_parents.push_back(parent);
      jobs_.pin(*parent);
    }
  }
  if (!job.record().released && of(job).awaited.empty()) jobs_.apply(job, JobEvent::parents_ended);

  IndexSet blocked;
  for (const Job* parent : of(job).task_parents) {
    blocked.insert(parent->record().unstarted);
    blocked.insert(parent->unsuccessful());
    if (!job.record().unstarted.intersection(parent->unsuccessful()).empty())
      edges_.at(job.id()).has_put_off_skips = true;
    for (const auto& [index, task] : parent->tasks()) {
      if (task.record().state != State::succeeded) blocked.insert(index);
    }
  }
  jobs_.block(job, std::move(blocked));
}

void Dependencies::unlink(const Job& job) {
  Edges& edges = edges_.at(job.id());
  for (const auto& [id, kind] : std::exchange(edges.awaited, {}))
    edges_.at(id).followers.erase(job.id());
  for (const Job* parent : std::exchange(edges.task_parents, {})) {
    edges_.at(parent->id()).task_followers.erase(job.id());
    jobs_.unpin(*parent);
  }
}

void Dependencies::skip_after(const Job& job, const Job& parent, const IndexSet& indices) {
  IndexSet failed = indices.intersection(parent.unsuccessful());
  const IndexSet& unstarted = job.record().unstarted;
  std::size_t intervals = unstarted.interval_count();
  for (const IndexSet::Interval part : failed.intervals()) {
    if (!would_split(unstarted, part) || ++intervals <= most_unstarted_intervals) continue;
    failed.erase(part.begin, part.end);
    edges_.at(job.id()).has_put_off_skips = true;
  }
  if (failed.empty()) return;
  jobs_.skip(job, failed,
             fmt::format("it follows {} task by task, and task {} there did not succeed",
                         describe(parent), parent.numbering.number(*failed.first_from(0))));
}

void Dependencies::skip_what_was_put_off(const Job& job) {
  for (const Job* parent : of(job).task_parents) {
    IndexSet due;
    for (const auto [begin, end] : job.record().unstarted.intervals()) {
      const auto failed = parent->unsuccessful().interval_from(begin);
      if (failed && failed->begin == begin) due.insert(begin, std::min(end, failed->end));
    }
    skip_after(job, *parent, due);
  }
}

void Dependencies::on_tasks_ended(const Job& job, IndexSet::Interval tasks, State state) {
  const std::set<JobId>& followers = of(job).task_followers;
  if (followers.empty()) return;
  // Passed on later, so that a long chain of followers takes no deep recursion.
  if (state != State::succeeded)
    return edges_.at(job.id()).newly_unsuccessful.insert(tasks.begin, tasks.end);
  const auto has_succeeded = [&tasks](const Job* parent) {
    return parent->task_succeeded(tasks.begin);
  };
  for (const JobId id : followers) {
    const Job& follower = jobs_.at(id);
    if (std::ranges::all_of(of(follower).task_parents, has_succeeded))
      jobs_.unblock(follower, tasks.begin);
  }
}

void Dependencies::on_changed(const Job& job) {
  if (of(job).has_put_off_skips && !job.is_retrying()) skip_what_was_put_off(job);
  if (of(job).newly_unsuccessful.empty()) return;
  const IndexSet indices = std::exchange(edges_.at(job.id()).newly_unsuccessful, {});
  for (const JobId id : of(job).task_followers) skip_after(jobs_.at(id), job, indices);
}

void Dependencies::on_ended(const Job& job) {
  if (!edges_.contains(job.id())) return;
  unlink(job);
  for (const JobId id : std::exchange(edges_.at(job.id()).followers, {})) {
    const Job& follower = jobs_.at(id);
    const DependencyKind kind = edges_.at(id).awaited.extract(job.id()).mapped();
    if (kind == DependencyKind::after_any)
      jobs_.set_parent_ends(follower, with_end_of(job, follower));
    if (const auto reason = disappointment(job, kind)) {
      unlink(follower);
      jobs_.skip_all(follower, *reason);
    } else if (of(follower).awaited.empty()) {
      jobs_.apply(follower, JobEvent::parents_ended);
    }
  }
}

}  // namespace muster::jobtracker
