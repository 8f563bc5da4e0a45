// Selection and the finding of jobs, of jobs.h.
#include <algorithm>
#include <map>

#include "common/text/text.h"
#include "jobclient/display/phrases.h"
#include "jobclient/slurm/host_list.h"
#include "jobclient/slurm/jobs.h"
#include "jobclient/slurm/notes.h"

namespace muster::slurm {
namespace {

constexpr std::uint32_t page_length = 1000;
constexpr std::size_t most_jobs_listed = 10'000'000;

bool is_among(const Words& wanted, const std::string& word) {
  return wanted.empty() || std::ranges::count(wanted, word) > 0;
}

/// A job also counts as in the partitions that it asked for, though no tasktracker had them.
bool is_of_partitions(const JobOptions& job, const Words& wanted) {
  Words its = split(note_of(job, "partition"));
  its.push_back(partition_of(job));
  return std::ranges::any_of(its,
                             [&wanted](const std::string& one) { return is_among(wanted, one); });
}

std::vector<JobStatus> statuses_by_id(JobClient& client, const std::vector<JobId>& ids) {
  try {
    return client.get_job_statuses(ids);
  } catch (const ipc::RemoteError& error) {
    if (error.type() != errors::not_found) throw;
  }
  if (ids.size() == 1) return {};
  const auto middle = ids.begin() + static_cast<std::ptrdiff_t>(ids.size() / 2);
  std::vector<JobStatus> found = statuses_by_id(client, {ids.begin(), middle});
  std::ranges::move(statuses_by_id(client, {middle, ids.end()}), std::back_inserter(found));
  return found;
}

/// In the order in which jobs pass through these states, so that none slips between two listings.
template <class Take>
void list_statuses(JobClient& client, std::optional<Timestamp> ended_since, Take take) {
  std::vector<ListJobsRequest> requests{{.state = State::pending}, {.state = State::running}};
  if (ended_since) requests.push_back({.ended_since = ended_since});
  for (ListJobsRequest& request : requests) {
    request.limit = page_length;
    do {
      ListJobsReply page = client.get_all_jobs(request);
      std::ranges::for_each(page.jobs, take);
      request.from = page.next;
      request.ended_since = page.next_ended;
    } while (request.from);
  }
}

JobState state_of(const TaskStatus& task, const AttemptStatus* last) {
  switch (task.state) {
    case State::pending:
    case State::running:
      if (task.stopping) return JobState::completing;
      return last != nullptr && last->state == AttemptState::running ? JobState::running
                                                                     : JobState::pending;
    case State::succeeded:
      return JobState::completed;
    case State::killed:
    case State::skipped:
      return JobState::cancelled;
    case State::failed:
      break;
  }
  if (last == nullptr) return JobState::failed;
  if (last->past_time_limit) return JobState::timeout;
  if (last->past_memory_limit) return JobState::out_of_memory;
  return last->state == AttemptState::failed ? JobState::failed : JobState::node_fail;
}

/// Turns the pages of one job's tasks into Slurm's jobs.
class JobCollector {
 public:
  JobCollector(const Selection& selection, std::vector<Job>& found)
      : selection_(selection), found_(found) {}

  void add(const std::shared_ptr<const JobStatus>& status, const ListTasksReply& page,
           bool groups) {
    if (status != status_) finish();
    status_ = status;
    for (const auto& [state, ranges] : page.unsent) {
      std::vector<TaskRange>& group =
          unstarted_[state == State::pending ? JobState::pending : JobState::cancelled];
      group.insert(group.end(), ranges.begin(), ranges.end());
    }
    for (const TaskStatus& task : page.tasks) {
      const AttemptStatus* last = jobclient::shown_attempt(task);
      Job job{status, {{task.task, task.task}}, state_of(task, last)};
      if (last == nullptr && groups) {
        unstarted_[job.state].push_back(job.indices.front());
        continue;
      }
      if (last != nullptr && job.state != JobState::pending) job.attempt = *last;
      job.restarts = task.attempts.size() - (job.attempt ? 1 : 0);
      keep(std::move(job));
    }
  }

  void finish() {
    for (auto& [state, ranges] : std::exchange(unstarted_, {})) {
      std::ranges::sort(ranges, {}, &TaskRange::first);
      if (!selection_.one_by_one) {
        keep({status_, std::move(ranges), state});
      } else if (selection_.states.contains(state)) {
        for_each_index(ranges, [&, each = state](TaskNumber index) {
          keep({status_, {{index, index}}, each});
        });
      }
    }
  }

 private:
  void keep(Job job) {
    const auto is_wanted = [this](const std::string& node) {
      return is_among(selection_.nodes, node);
    };
    if (!selection_.states.contains(job.state)) return;
    if (!selection_.nodes.empty() && std::ranges::none_of(job.nodes(), is_wanted)) return;
    if (job.end() && job.end() < selection_.ended_since) return;
    if (found_.size() == most_jobs_listed)
      throw UsageError("that is more than ten million jobs; ask for fewer");
    found_.push_back(std::move(job));
  }

  const Selection& selection_;
  std::vector<Job>& found_;
  std::shared_ptr<const JobStatus> status_;
  std::map<JobState, std::vector<TaskRange>> unstarted_;
};

/// The first pages of the job's tasks. `elements` are those that were named.
std::vector<ListTasksRequest> task_requests(const JobStatus& job,
                                            const std::set<TaskNumber>& elements,
                                            const Selection& selection) {
  std::vector<ListTasksRequest> requests;
  requests.reserve(elements.size());
  for (const TaskNumber index : elements)
    requests.push_back({.job = job.id, .from = index, .limit = 1});
  if (!requests.empty()) return requests;
  const bool wants_ended = !std::ranges::includes(unfinished_states, selection.states);
  if (wants_ended || jobclient::ended_tasks(job.tasks) < page_length)
    return {{.job = job.id, .unsent_as_ranges = true}};
  return {{.job = job.id, .state = State::pending, .unsent_as_ranges = true},
          {.job = job.id, .state = State::running, .unsent_as_ranges = true}};
}

/// The elements that were named of each job. One that is also named as a whole has none.
std::map<JobId, std::set<TaskNumber>> named_elements(const std::vector<JobRef>& ids) {
  std::map<JobId, std::set<TaskNumber>> elements;
  for (const JobRef& ref : ids)
    for_each_index(ref.elements, [&](TaskNumber index) { elements[ref.job].insert(index); });
  for (const JobRef& ref : ids) {
    if (ref.elements.empty()) elements.erase(ref.job);
  }
  return elements;
}

}  // namespace

Selection Selection::of(const Options& given, Cluster& cluster) {
  Selection selection{.partitions = given.list("partition"),
                      .accounts = given.list("account"),
                      .nodes = expand_hosts(given.text("nodelist"))};
  selection.names = given.list("name");
  for (const std::string& user : given.list("user"))
    selection.users.push_back(cluster.user_named(user));
  if (given.has("me")) selection.users = {cluster.own_user()};
  return selection;
}

std::vector<JobStatus> find_statuses(Cluster& cluster, const Selection& selection) {
  JobClient& client = cluster.client();
  std::map<JobId, JobStatus> found;
  const auto take = [&](JobStatus& status) {
    const bool is_wanted =
        is_among(selection.names, note_of(status.options, "name", status.name)) &&
        is_among(selection.users, status.user) &&
        is_among(selection.accounts, note_of(status.options, "account")) &&
        is_of_partitions(status.options, selection.partitions);
    if (is_wanted && !(status.ended && status.ended < selection.ended_since))
      found[status.id] = std::move(status);
  };

  std::vector<JobId> ids;
  std::ranges::transform(selection.ids, std::back_inserter(ids), &JobRef::job);
  const bool by_name =
      ids.empty() && !selection.names.empty() && selection.users == Words{cluster.own_user()};
  for (const std::string& name : by_name ? selection.names : Words{}) {
    std::ranges::move(selection.ended_since ? client.find_jobs_by_name(muster_name(name))
                                            : client.find_jobs(muster_name(name)).unfinished,
                      std::back_inserter(ids));
  }
  if (by_name || !ids.empty()) {
    for (JobStatus& status : statuses_by_id(client, ids)) take(status);
  } else {
    list_statuses(client, selection.ended_since, take);
  }

  std::vector<JobStatus> statuses;
  statuses.reserve(found.size());
  for (auto& [id, status] : found) statuses.push_back(std::move(status));
  return statuses;
}

std::vector<Job> find_jobs(Cluster& cluster, const Selection& selection) {
  std::map<JobId, std::set<TaskNumber>> elements = named_elements(selection.ids);
  std::vector<ListTasksRequest> requests;
  std::vector<std::shared_ptr<const JobStatus>> statuses;  // One for each request.
  for (JobStatus& status : find_statuses(cluster, selection)) {
    std::ranges::move(task_requests(status, elements[status.id], selection),
                      std::back_inserter(requests));
    statuses.resize(requests.size(), std::make_shared<const JobStatus>(std::move(status)));
  }

  std::vector<Job> found;
  JobCollector collector{selection, found};
  std::vector<ListTasksReply> pages = cluster.client().get_task_pages(requests);
  for (std::size_t place = 0; place < pages.size(); ++place) {
    ListTasksRequest& request = requests[place];
    ListTasksReply page = std::move(pages[place]);
    if (!request.unsent_as_ranges) {
      std::erase_if(page.tasks,
                    [&request](const TaskStatus& task) { return task.task != request.from; });
      page.next.reset();
    }
    while (true) {
      collector.add(statuses[place], page, request.unsent_as_ranges);
      if (!page.next) break;
      request.from = *page.next;
      page = cluster.client().get_tasks(request);
    }
  }
  collector.finish();
  return found;
}

}  // namespace muster::slurm
