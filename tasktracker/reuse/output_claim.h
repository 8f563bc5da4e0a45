/// Finds two tasks of one job that write the same file, where the job gets its items bit by bit and
/// so no submit has compared all their paths. Blocking, for any thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <muster/ipc/fields.h>

namespace muster::tasktracker {

struct PathClaimant {
  std::string job;  ///< A name that no other job has.
  std::uint64_t task = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(task);
  }
};

/// Notes, by a symbolic link beside the records, that the task creates `output`. Returns the number
/// of another task of its job that has done so before.
std::optional<std::uint64_t> claim_output(const std::string& output, const PathClaimant& claimant);

}  // namespace muster::tasktracker
