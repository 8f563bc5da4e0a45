/// What the job log needs to know of a job to make its rows. A plain value.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <muster/common/job_spec.h>

namespace muster::jobclient {

/// A hash of an item and the command that runs on it. Logs keep it, so it must never change.
using TaskKey = std::uint64_t;

struct LoggedJob {
  /// `folder` is the submitter's. The jobs of a workflow are also told apart by their names.
  static LoggedJob of(const JobSpec& spec, const std::string& folder, bool in_workflow);

  TaskKey key(TaskNumber task, const Item& item) const;

  std::string name;
  Program program;  ///< Without its environment, stdin and files.
  ArraySpec array;
  std::string command_digest;
  bool uses_number = false;  ///< It has `{#}`, so an item that moves gets another command.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(program) & BOOST_NVP(array) & BOOST_NVP(command_digest) &
        BOOST_NVP(uses_number);
  }
};

}  // namespace muster::jobclient
