// search_jobs() of listings.h. The names and the states each give candidates, newest first. Each
// skips ahead to the other's next one, so a search costs about as much as its rarer condition.
#include <algorithm>
#include <map>
#include <utility>

#include <fnmatch.h>

#include "common/os/system_time.h"
#include "common/protocol/limits.h"
#include "common/protocol/message_size.h"
#include "common/text/text.h"
#include "jobtracker/listings/listings.h"
#include "jobtracker/listings/views.h"

namespace muster::jobtracker {
namespace {

/// Other listings wait for this long.
constexpr auto time_per_call = std::chrono::milliseconds{10};
constexpr std::size_t most_read_ahead = 256;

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
      : store_(store), names_(names), filter_(filter), query_(filter) {
    for (const State state : filter.states) by_state_[state];
    if (by_state_.empty()) by_state_[std::nullopt];
  }

  /// The newest job up to `from` that is in one of the states, or null. Valid until the next call.
  /// `read_ahead` says how many more are likely to be wanted.
  const StoredJob* next_by_state(JobId from, std::size_t read_ahead) {
    const StoredJob* newest = nullptr;
    for (auto& [state, page] : by_state_) {
      while (!page.jobs.empty() && page.jobs.back().record.id > from) page.jobs.pop_back();
      if (page.jobs.empty() && !page.is_last) {
        page.jobs =
            store_.jobs(from, std::clamp<std::size_t>(read_ahead, 1, most_read_ahead), state);
        page.is_last = page.jobs.empty();
        std::ranges::reverse(page.jobs);
      }
      if (page.jobs.empty()) continue;
      if (newest == nullptr || page.jobs.back().record.id > newest->record.id)
        newest = &page.jobs.back();
    }
    return newest;
  }

  bool has_name_and_user(const JobDefinition& job) const {
    const std::string text = lower_case(filter_.contains);
    return (filter_.name.empty() || ::fnmatch(filter_.name.c_str(), job.name.c_str(), 0) == 0) &&
           (filter_.user.empty() || filter_.user == job.user) &&
           (lower_case(job.name).find(text) != text.npos ||
            lower_case(job.user).find(text) != text.npos);
  }

  /// No job above the result and up to `from` has the name and user. The result itself may not.
  JobId skip_by_name(JobId from) {
    if (query_.is_empty()) return from;
    if (!block_ || from < block_->lowest) block_ = names_.search_block(store_, from, query_);
    const auto above = std::ranges::upper_bound(block_->jobs, from);
    if (above != block_->jobs.begin()) return *std::prev(above);
    return JobId{std::max<std::uint64_t>(raw(block_->lowest), 1) - 1};
  }

 private:
  struct Page {
    std::vector<StoredJob> jobs;  ///< The newest last.
    bool is_last = false;
  };

  StoreReader& store_;
  NameIndex& names_;
  const JobFilter& filter_;
  NameQuery query_;
  std::map<std::optional<State>, Page> by_state_;
  std::optional<NameIndex::Matches> block_;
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
  const StoredJob* job = search.next_by_state(request.from.value_or(highest_job_id), 1);
  if (job == nullptr) return reply;
  JobId id = job->record.id;
  for (const Instant end = now().instant + time_per_call; id >= lowest && now().instant < end;) {
    if (const JobId named = search.skip_by_name(id); std::exchange(id, named) != named) continue;
    job = search.next_by_state(id, reply.jobs.size());
    // Ids are given out in the order of time.
    if (job == nullptr || is_too_old(*job)) return reply;
    if (std::exchange(id, job->record.id) != job->record.id) continue;
    if (search.has_name_and_user(job->definition)) {
      if (reply.jobs.size() == page_length(request.limit) || bytes >= most_bytes_of_page) break;
      bytes += estimated_size(reply.jobs.emplace_back(job_view(*job, user)));
    }
    id = JobId{raw(id) - 1};
  }
  if (id >= lowest) reply.next = id;
  return reply;
}

}  // namespace muster::jobtracker
