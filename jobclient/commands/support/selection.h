/// Which jobs `list`, `kill`, `hold`, `release` and `forget` are about: those that are named one by
/// one, those in ranges such as 3-9, and those that the options select. For the main thread.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jobclient/cli/context.h"

namespace muster::jobclient {

std::vector<Option> with_selection_options(std::vector<Option> own);
/// The same for a command that changes jobs.
std::vector<Option> with_change_options(std::vector<Option> own);

class Selection {
 public:
  using Visit = std::function<void(const JobStatus& job, Timestamp now)>;
  using Test = std::function<bool(const JobStatus& job, Timestamp now)>;

  /// Resolves the operands. Throws UsageError if one of them is no job.
  Selection(Context& context, const Arguments& arguments, JobUse use, bool takes_tasks = false);

  /// Whether any range or option selects, as opposed to jobs that are named.
  bool is_search() const { return is_search_; }
  bool is_empty() const { return !is_search_ && named_.empty(); }

  /// Visits the jobs of any user, newest first.
  void for_each(const Visit& visit) { search(filter_, visit); }

  /// What a command is to change. Jobs that are only named are taken as they are. A search finds
  /// those that are in one of `states` and pass `test`, newest first; and only the caller's own,
  /// unless --user or --all-users says otherwise.
  std::vector<JobOrTask> to_change(const std::vector<State>& states, const Test& test = {});
  /// Returns whether it is a named job that has ended.
  bool warn_if_ended(const JobOrTask& target);
  /// Makes it a search, for a command's own selecting option.
  void search_anyway() { is_search_ = true; }

 private:
  struct Range {
    JobId first{};
    JobId last{};
  };

  std::optional<Range> range_in(const std::string& word);
  void search(JobFilter filter, const Visit& visit);

  Context& context_;
  JobFilter filter_;
  bool all_users_;
  bool is_search_ = false;
  std::vector<JobOrTask> named_;
  std::map<JobId, State> ended_;  ///< Of the named jobs that the caller may change.
  std::vector<Range> ranges_;
};

}  // namespace muster::jobclient
