#include "jobtracker/core/rules/memory_claims.h"

#include <algorithm>
#include <bit>

#include "common/text/units.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t earlier_jobs_read = 5;
/// Each task that succeeds with less takes this part off the difference. So one large task is soon
/// forgotten, and a steady share of large ones is not.
constexpr std::uint64_t sinking_divisor = 16;

/// A tenth more, rounded up to one of eight sizes between two powers of two. With few sizes, jobs
/// share their lanes and seldom change them.
std::uint64_t with_margin(std::uint64_t bytes) {
  bytes += bytes / 10;
  const std::uint64_t step = std::max<std::uint64_t>(std::bit_floor(bytes) / 8, 1);
  return std::min((bytes + step - 1) / step * step, limits::resource_amount);
}

void expect_memory(MemoryRecord& memory, std::uint64_t recent) {
  memory.recent = recent;
  const std::uint64_t estimate = with_margin(recent);
  const bool has_sunk_far = estimate < memory.estimate / 4 * 3;
  if (estimate > memory.estimate || has_sunk_far) memory.estimate = estimate;
}

/// A task that has not succeeded may have needed more than it used, so it lowers nothing.
MemoryRecord after_use(MemoryRecord memory, std::uint64_t bytes, bool succeeded) {
  memory.peak = std::max(memory.peak, bytes);
  memory.learnt |= succeeded;
  if (bytes > memory.recent) {
    expect_memory(memory, bytes);
  } else if (succeeded) {
    expect_memory(memory, memory.recent - (memory.recent - bytes) / sinking_divisor);
  }
  return memory;
}

/// A job in which no task has run passes on what it was taught itself.
MemoryRecord taught_by(MemoryRecord memory, const MemoryRecord& other) {
  if (!other.learnt) return memory;
  memory.learnt = true;
  expect_memory(memory, std::max(memory.recent, other.peak > 0 ? other.peak : other.recent));
  return memory;
}

}  // namespace

MemoryRecord read_earlier_memory(RecordReader& reader, const std::string& user,
                                 const std::string& name) {
  MemoryRecord memory;
  for (const JobRecord& job : reader.latest_jobs_named(user, name, earlier_jobs_read)) {
    memory = taught_by(memory, job.memory);
  }
  return memory;
}

void MemoryClaims::on_opened(const Job& job) {
  if (!job.options().auto_memory || job.record().memory.learnt) return;
  unlearnt_[{job.definition->user, job.definition->name}].insert(job.id());
}

void MemoryClaims::on_ended(const Job& job) {
  if (unlearnt_.empty()) return;
  const auto namesakes = unlearnt_.find({job.definition->user, job.definition->name});
  if (namesakes == unlearnt_.end()) return;
  namesakes->second.erase(job.id());
  if (namesakes->second.empty()) unlearnt_.erase(namesakes);
}

void MemoryClaims::on_memory_used(const LiveAttempt& attempt, std::uint64_t bytes) {
  if (bytes == 0) return;
  const Job& job = attempt.job;
  jobs_.set_memory(job, after_use(job.record().memory, bytes, /*succeeded=*/false));

  // Nothing keeps an attempt without a limit within its claim, so the claim follows it.
  if (has_memory_limit(job.options()) || attempt.record().room_is_free) return;
  const std::uint64_t claim =
      std::min(with_margin(bytes), attempt.tracker.record().info.capacity.memory);
  if (claim > attempt.record().memory) jobs_.set_claim(attempt, claim);
}

void MemoryClaims::on_result(const LiveAttempt& attempt, const AttemptResult& result,
                             State /*next*/) {
  if (result.used_memory == 0) return;
  const Job& job = attempt.job;
  const bool succeeded = result.state == AttemptState::succeeded;
  jobs_.set_memory(job, after_use(job.record().memory, result.used_memory, succeeded));
  if (succeeded && !unlearnt_.empty()) teach_namesakes(job);
}

/// For jobs that were submitted before any of their name had run, as from a loop.
void MemoryClaims::teach_namesakes(const Job& job) {
  const auto namesakes = unlearnt_.extract({job.definition->user, job.definition->name});
  if (namesakes.empty()) return;
  for (const JobId id : namesakes.mapped()) {
    const Job& other = jobs_.at(id);
    jobs_.set_memory(other, taught_by(other.record().memory, job.record().memory));
  }
}

bool MemoryClaims::excuse(const LiveAttempt& attempt, AttemptResult& result) const {
  const JobOptions& options = attempt.job.options();
  const std::uint64_t limit = attempt.record().memory;
  if (!result.past_memory_limit || !memory_grows(options) || limit == 0) return false;
  const auto conclude = [&](bool grows, const std::string& words) {
    if (result.error.empty()) {
      result.error = fmt::format("it failed with a peak of {}, perhaps for its memory limit of {}",
                                 format_size(result.peak_memory), format_size(limit));
    }
    result.error += "; " + words;
    return grows;
  };
  if (limit >= top_memory(options)) {
    return conclude(false, "that is the top of its range, which `retry --memory` can raise");
  }
  const Shape larger = jobs_.lane_of(attempt.job, limit)->shape;
  const bool has_larger =
      trackers_.pool().count_suited(larger) > 0 || context_.settings.supply(larger).expected;
  return has_larger ? conclude(true, "its next attempt gets more")
                    : conclude(false, "no tasktracker that suits it offers more");
}

}  // namespace muster::jobtracker
