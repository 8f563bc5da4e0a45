/// What only Slurm's commands want to know of a job, which they keep in `JobOptions::notes`.
#pragma once

#include <string>
#include <string_view>

#include <muster/common/job_spec.h>

namespace muster::slurm {

/// The keys are the names of Slurm's options, and `array`, `command` and `name`.
inline std::string note_key(std::string_view key) { return "slurm." + std::string{key}; }

inline std::string note_of(const JobOptions& job, std::string_view key,
                           std::string_view otherwise = {}) {
  const auto note = job.notes.find(note_key(key));
  return note == job.notes.end() ? std::string{otherwise} : note->second;
}

}  // namespace muster::slurm
