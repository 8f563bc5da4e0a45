#include "jobclient/commands/support/selection.h"

#include <algorithm>
#include <limits>
#include <set>

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

constexpr std::string_view selection_group =
    "Selecting jobs (or give their numbers, names or ranges: 7 align 3-9)";
constexpr std::uint32_t jobs_per_page = 1000;

void add_selectors(std::vector<Option>& options, std::initializer_list<Option> selectors) {
  for (const Option& option : selectors) options.emplace_back(option).group = selection_group;
}

JobFilter read_filter(Context& context, const Arguments& arguments) {
  const int owners = arguments.has("user") + arguments.has("mine") + arguments.has("all-users");
  if (owners > 1) throw UsageError("give only one of --user, --mine and --all-users");
  JobFilter filter{.name = arguments.text("name"),
                   .user = arguments.text("user"),
                   .states = arguments.states("state"),
                   .submitted_within = arguments.age("since")};
  if (arguments.has("mine")) filter.user = context.client().get_cluster_status().user;
  return filter;
}

}  // namespace

std::vector<Option> with_selection_options(std::vector<Option> own) {
  add_selectors(own, {{"name", "PATTERN", "With this name, in which * and ? are wild: 'align-*'"},
                      {"user", "NAME", "Of this user"},
                      {"mine", "", "Your own"},
                      {"state", "A,B", "pending, running, succeeded, failed, killed or skipped"},
                      {"since", "D", "Submitted at most so long ago: 2h, 7d"}});
  return own;
}

std::vector<Option> with_change_options(std::vector<Option> own) {
  own.push_back({"dry-run", "", "Change nothing; print the jobs that would be changed"});
  own = with_selection_options(std::move(own));
  add_selectors(own, {{"all-users", "", "For an admin: everyone's (default: only your own)"}});
  return own;
}

Selection::Selection(Context& context, const Arguments& arguments, JobUse use, bool takes_tasks)
    : context_(context),
      filter_(read_filter(context, arguments)),
      all_users_(arguments.has("all-users")) {
  for (const std::string& word : arguments.operands) {
    if (const auto range = range_in(word)) {
      ranges_.push_back(*range);
    } else {
      named_.push_back(takes_tasks ? context.resolve_job_or_task(word, use)
                                   : JobOrTask{context.resolve_job(word, use)});
    }
  }
  is_search_ = !ranges_.empty() || filter_ != JobFilter{};
  if (is_search_ &&
      std::ranges::any_of(named_, [](const JobOrTask& one) { return one.task.has_value(); })) {
    throw UsageError("ranges and options select whole jobs; give single tasks without them");
  }
  // So that a typo changes nothing.
  std::vector<JobId> whole_jobs;
  for (const JobOrTask& one : named_)
    one.task ? context.require_task(one) : whole_jobs.push_back(one.job);
  if (whole_jobs.empty()) return;
  const ClusterStatus& caller = context.client().get_cluster_status();
  for (const JobStatus& job : context.client().get_job_statuses(whole_jobs)) {
    if (has_ended(job.state) && (caller.role == Role::admin || job.user == caller.user))
      ended_[job.id] = job.state;
  }
}

bool Selection::warn_if_ended(const JobOrTask& target) {
  if (target.task || !ended_.contains(target.job)) return false;
  context_.console().warn(
      fmt::format("{} has already ended as {}", target.label(), name_of(ended_.at(target.job))));
  return true;
}

std::optional<Selection::Range> Selection::range_in(const std::string& word) {
  const std::size_t dash = word.find('-');
  if (dash == word.npos) return std::nullopt;
  const auto first = to_number<std::uint64_t>(word.substr(0, dash));
  const auto last = to_number<std::uint64_t>(word.substr(dash + 1));
  // With a zero in front it is a date, and the job of that name may be gone.
  if (!first || !last || word != fmt::format("{}-{}", *first, *last) ||
      context_.client().find_job(word))
    return std::nullopt;
  if (*first > *last) {
    throw UsageError(fmt::format("the range {} runs backwards; write {}-{}", word, *last, *first));
  }
  return Range{JobId{*first}, JobId{*last}};
}

void Selection::search(JobFilter filter, const Visit& visit) {
  std::vector<Range> ranges = ranges_;
  for (const JobOrTask& one : named_) ranges.push_back({one.job, one.job});
  JobId below{std::numeric_limits<std::int64_t>::max()};
  if (ranges.empty()) ranges.push_back({JobId{}, below});
  std::ranges::sort(ranges, std::greater{}, &Range::last);
  for (const auto& [first, last] : ranges) {
    if (first > below) continue;
    filter.down_to = first;
    for (std::optional<JobId> from = std::min(last, below); from;) {
      const ListJobsReply page =
          context_.client().get_all_jobs({.limit = jobs_per_page, .from = from, .filter = filter});
      for (const JobStatus& job : page.jobs) visit(job, page.now);
      from = page.next;
    }
    if (first == JobId{}) return;
    below = JobId{raw(first) - 1};
  }
}

std::vector<JobOrTask> Selection::to_change(const std::vector<State>& states, const Test& test) {
  if (!is_search_) {
    if (!all_users_) return named_;
    throw UsageError(
        "--all-users goes with a range, or an option such as --name, --state or --older-than; give "
        "another user's job by its number");
  }
  const ClusterStatus& caller = context_.client().get_cluster_status();
  const bool is_admin = caller.role == Role::admin;
  const bool only_own = !all_users_ && filter_.user.empty();
  if (!is_admin && !only_own && filter_.user != caller.user) {
    throw CommandFailure(ExitCode::no_service,
                         fmt::format("{} is for admins; leave it out to change your own jobs",
                                     all_users_ ? "--all-users" : "--user"));
  }
  JobFilter filter = filter_;
  if (!is_admin) filter.user = caller.user;
  if (filter.states.empty()) filter.states = states;
  std::set<JobId> named;
  for (const JobOrTask& one : named_) named.insert(one.job);

  std::vector<JobOrTask> found;
  std::uint64_t of_others = 0;
  search(filter, [&](const JobStatus& job, Timestamp now) {
    if (std::ranges::count(states, job.state) == 0 || (test && !test(job, now))) return;
    if (named.erase(job.id) == 0 && only_own && job.user != caller.user) {
      ++of_others;
    } else {
      found.push_back({job.id});
    }
  });
  if (!named.empty()) {
    context_.console().warn(
        fmt::format("left {}: not yours, in another state, or not selected by the options",
                    list_of_jobs({named.begin(), named.end()})));
  }
  if (of_others > 0) {
    context_.console().warn(
        fmt::format("left {} of other users; --all-users includes them", plural(of_others, "job")));
  }
  return found;
}

}  // namespace muster::jobclient
