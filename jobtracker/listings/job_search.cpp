// search_jobs() of listings.h. The names and the states each give candidates, newest first. Each
// skips ahead to the other's next one, so a search costs about as much as its rarer condition.
#include <algorithm>
#include <set>

#include <fnmatch.h>

#include "common/os/system_time.h"
#include "common/protocol/limits.h"
#include "common/protocol/message_size.h"
#include "common/text/text.h"
#include "jobtracker/listings/listings.h"
#include "jobtracker/listings/views.h"

namespace muster::jobtracker {
namespace {

/// One call's work, in names compared. It is some ten milliseconds, for which commits wait.
constexpr std::size_t work_per_call = 50'000;
constexpr std::size_t work_per_query = 20;

void check_filter(const ListJobsRequest& request) {
  const JobFilter& filter = request.filter;
  if (request.state || request.ended_since) {
    throw Refusal(errors::invalid_request, "with a filter, leave out state and ended_since");
  }
  for (const std::string* text : {&filter.name, &filter.user, &filter.contains}) {
    if (text->size() <= 4 * limits::name_bytes && text->find('\0') == text->npos) continue;
    throw Refusal(errors::invalid_request,
                  fmt::format("a text to search for has at most {} bytes, and no NUL",
                              4 * limits::name_bytes));
  }
  if (const auto age = filter.submitted_within;
      age && (*age < Duration{} || *age > limits::duration)) {
    throw Refusal(errors::invalid_request, "`submitted_within` must be from 0 to 10 years");
  }
}

class JobSearch {
 public:
  JobSearch(StoreReader& store, NameIndex& names, const JobFilter& filter)
      : store_(store),
        names_(names),
        filter_(filter),
        query_(filter),
        states_(filter.states.begin(), filter.states.end()) {
    if (states_.empty()) states_.emplace();
  }

  bool has_done_enough() const { return work_ >= work_per_call; }

  /// No job above the result and up to `from` is selected. The result itself may not be, either.
  JobId skip_down(JobId from) {
    const JobId named = skip_by_name(from);
    return named == from ? skip_by_state(from) : named;
  }

  StoredJob read(JobId id) {
    work_ += work_per_query;
    return existing_job(store_, id);
  }

  bool has_name_and_user(const JobDefinition& job) const {
    const std::string text = lower_case(filter_.contains);
    return (filter_.name.empty() || ::fnmatch(filter_.name.c_str(), job.name.c_str(), 0) == 0) &&
           (filter_.user.empty() || filter_.user == job.user) &&
           (lower_case(job.name).find(text) != text.npos ||
            lower_case(job.user).find(text) != text.npos);
  }

  JobId skip_by_state(JobId from) {
    JobId newest{};
    for (const std::optional<State> state : states_) {
      work_ += work_per_query;
      newest = std::max(newest, store_.job_at_or_below(from, state));
      if (newest == from) break;
    }
    return newest;
  }

 private:
  JobId skip_by_name(JobId from) {
    if (query_.is_empty()) return from;
    if (!block_ || from < block_->lowest) {
      block_ = names_.search_block(store_, from, query_);
      work_ += block_->examined + 1;
    }
    const auto above = std::ranges::upper_bound(block_->jobs, from);
    if (above != block_->jobs.begin()) return *std::prev(above);
    return JobId{std::max<std::uint64_t>(raw(block_->lowest), 1) - 1};
  }

  StoreReader& store_;
  NameIndex& names_;
  const JobFilter& filter_;
  NameQuery query_;
  std::set<std::optional<State>> states_;
  std::optional<NameIndex::Matches> block_;
  std::size_t work_ = 0;
};

}  // namespace

ListJobsReply search_jobs(StoreReader& store, NameIndex& names, const User& user,
                          const ListJobsRequest& request) {
  check_filter(request);
  const JobFilter& filter = request.filter;
  const JobId lowest = std::max(filter.down_to, JobId{1});
  ListJobsReply reply{.now = now().wall};
  const auto is_too_old = [&](const StoredJob& job) {
    return filter.submitted_within &&
           reply.now - job.definition.submitted > *filter.submitted_within;
  };

  JobSearch search(store, names, filter);
  std::size_t bytes = 0;
  JobId id = search.skip_by_state(request.from.value_or(highest_job_id));
  while (id >= lowest && !search.has_done_enough()) {
    if (const JobId next = search.skip_down(id); next != id) {
      id = next;
      continue;
    }
    const StoredJob job = search.read(id);
    if (is_too_old(job)) return reply;  // Ids are given out in the order of time.
    if (search.has_name_and_user(job.definition)) {
      if (reply.jobs.size() == page_length(request.limit) || bytes >= most_bytes_of_page) break;
      bytes += estimated_size(reply.jobs.emplace_back(job_view(job, user)));
    }
    id = JobId{raw(id) - 1};
  }
  if (id >= lowest) reply.next = id;
  return reply;
}

}  // namespace muster::jobtracker
