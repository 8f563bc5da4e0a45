/// How Slurm's commands name jobs. A job has Muster's id, and an element of an array is a task:
/// `7_3`. Slurm also gives each element a number of its own, which here is 70000007066.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <muster/common/job_spec.h>

#include "jobclient/slurm/options.h"

namespace muster::slurm {

/// An element's number is its job's id and then ten digits, of its index plus a multiple of that
/// id. So the last digits, from which scripts make a port, differ between arrays too.
inline constexpr std::uint64_t element_factor = 10'000'000'000;
inline constexpr std::uint64_t element_stride = 1009;

inline std::uint64_t element_number(JobId job, TaskNumber index) {
  return raw(job) * element_factor + (raw(job) * element_stride + index) % element_factor;
}

struct JobRef {
  JobId job{};
  std::vector<TaskRange> elements;  ///< None: the whole job.
  std::string step;                 ///< What follows a dot.
};

/// Each word is a list with commas of `7`, `7_3`, `7_[1-5,9]` or an element's number. Throws
/// UsageError.
std::vector<JobRef> parse_job_refs(const Words& words);

/// `1-5,9`, of ranges that ascend. Few programs read steps, so only a long text has any.
std::string ranges_text(const std::vector<TaskRange>& ranges);

template <class Use>
void for_each_index(const std::vector<TaskRange>& ranges, Use use) {
  for (const TaskRange& range : ranges) {
    for (TaskNumber index = range.first; index <= range.last; index += range.step) use(index);
  }
}

/// The name of the job in Muster, which takes neither a bare number nor a control character.
std::string muster_name(std::string_view slurm_name);

}  // namespace muster::slurm
