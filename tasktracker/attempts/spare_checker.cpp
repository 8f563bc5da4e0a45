#include "tasktracker/attempts/spare_checker.h"

#include <algorithm>

#include <sched.h>
#include <unistd.h>

#include "tasktracker/reuse/declared_files.h"

namespace muster::tasktracker {
namespace {

std::optional<std::string> stdout_if_up_to_date(const ReusePlan& plan) {
  try {
    const DeclaredFiles files{plan};
    if (!files.why_stale().empty() || files.stdout_size() > max_inline_output ||
        !files.claim_outputs().empty()) {
      return std::nullopt;
    }
    std::string bytes;
    files.replay_stdout([&bytes](std::string_view piece) { bytes += piece; });
    return bytes;
  } catch (const std::runtime_error&) {
    return std::nullopt;  // Its runner reports that.
  }
}

}  // namespace

FindUpToDate::Result FindUpToDate::operator()(FileContext& /*context*/) const {
  Result found(plans.size());
  if (::unshare(CLONE_FS) != 0 || ::chdir(folder.c_str()) != 0) return found;
  std::ranges::transform(plans, found.begin(), stdout_if_up_to_date);
  [[maybe_unused]] const int status = ::chdir("/");  // Not to keep a job's file system busy.
  return found;
}

void SpareChecker::check(std::vector<AttemptId> ids, FindUpToDate operation, FileAccess access) {
  run_async(
      [this, ids = std::move(ids), operation = std::move(operation), access = std::move(access)] {
        FindUpToDate::Result found;
        try {
          found = access.run(operation);
        } catch (const std::exception&) {
          return;
        }
        Results results;
        for (std::size_t i = 0; i < std::min(ids.size(), found.size()); ++i) {
          if (!found[i]) continue;
          results.push_back({ids[i],
                             {.state = AttemptState::succeeded,
                              .exit_code = 0,
                              .out = {found[i]->size(), *found[i]},
                              .reused = true}});
        }
        if (!results.empty()) found_(std::move(results));
      });
}

}  // namespace muster::tasktracker
