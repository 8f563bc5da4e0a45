// `--keep-finished`: once a minute, the jobs that ended long enough ago are forgotten, a page and a
// round at a time. Ids follow the order of submits, so a sweep stops at the first job that is
// young.
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobtracker/core/operations/modules.h"

namespace muster::jobtracker {
namespace {

constexpr Duration sweep_interval = std::chrono::minutes{1};
constexpr std::size_t jobs_per_sweep_step = 200;

/// Returns whether the job is forgotten now.
bool expire(Modules& core, const StoredJob& stored, Timestamp cutoff) {
  const JobId id = stored.record.id;
  const auto in_memory = core.jobs.all().find(id);
  const bool is_loaded = in_memory != core.jobs.all().end();
  if (is_loaded && in_memory->second.forgotten()) return false;
  const auto ended = is_loaded ? in_memory->second.record().ended : stored.record.ended;
  if (!ended || *ended > cutoff) return false;
  try {
    forget_job(core, {.role = Role::admin}, id, &stored);
    return true;
  } catch (const Refusal&) {
    return false;  // An unfinished job follows it task by task.
  }
}

void sweep_after(Modules& core, JobId after, std::uint64_t forgotten) {
  const auto read = [after](RecordReader& reader) {
    return reader.jobs_after(after, jobs_per_sweep_step);
  };
  core.journal.read(read, [&core, forgotten](const std::vector<StoredJob>& page) mutable {
    const Duration keep = *core.settings.keep_finished;
    const Timestamp cutoff = core.now.wall - keep;
    for (const StoredJob& job : page) forgotten += expire(core, job, cutoff) ? 1 : 0;
    if (!page.empty() && page.back().definition.submitted <= cutoff) {
      return sweep_after(core, page.back().record.id, forgotten);
    }
    if (forgotten > 0) {
      core.settings.log(Severity::info,
                        fmt::format("--keep-finished {}: forgot {}", format_duration(keep),
                                    plural(forgotten, "job")));
    }
    expire_jobs_later(core);
  });
}

}  // namespace

void expire_jobs_later(Modules& core) {
  if (!core.settings.keep_finished) return;
  core.timers.run_at(core.now.instant + sweep_interval, [&core] { sweep_after(core, JobId{}, 0); });
}

}  // namespace muster::jobtracker
