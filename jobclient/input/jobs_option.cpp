#include "jobclient/input/jobs_option.h"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace muster::jobclient {
namespace {

/// What `-j0` starts on one machine. GNU parallel, too, stops at about this many.
constexpr std::uint64_t most_local_tasks = 250;

/// 0 is no cap.
std::uint64_t tasks_at_once(std::string_view text, bool runs_locally) {
  const bool is_share = text.ends_with('%');
  const std::string_view number = text.substr(0, text.size() - (is_share ? 1 : 0));
  if (number.empty() || !is_all_digits(number)) {
    throw UsageError(fmt::format(
        "{} is no number of tasks; write 4, 200% of the cores, or 0 for all", quote(text)));
  }
  const auto count = static_cast<std::uint64_t>(parse_integer(number, 0, limits::cpus));
  if (!is_share) return count == 0 && runs_locally ? most_local_tasks : count;
  if (!runs_locally) {
    throw UsageError("a share of the cores needs --local; on a cluster, give a number of tasks");
  }
  return std::max<std::uint64_t>(count * std::thread::hardware_concurrency() / 100, 1);
}

}  // namespace

void read_jobs_option(const OptionValues& options, bool runs_locally, JobDraft& draft) {
  options.each("jobs", [&](const std::string& text) {
    const std::uint64_t tasks = tasks_at_once(text, runs_locally);
    if (tasks == 0) return;
    JobOptions& job = draft.job.spec.options;
    job.max_running = std::min(tasks, job.max_running.value_or(tasks));
    if (!runs_locally || job.all_cpus) return;
    draft.local_cpus = std::min<std::uint64_t>(*job.max_running * job.resources.cpus, limits::cpus);
  });
}

}  // namespace muster::jobclient
