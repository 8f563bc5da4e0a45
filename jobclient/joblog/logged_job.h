/// What the job log needs to know of a job to make its rows. A plain value.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "jobclient/input/job_input.h"

namespace muster::jobclient {

/// A hash of an item and the command that runs on it. Logs keep it, so it must never change.
using TaskKey = std::uint64_t;

struct LoggedJob {
  struct Setting {
    const Submitter& submitter;
    /// Folders count from the log's, so that a project can be moved, with its log, and go on.
    std::filesystem::path log_to_submitter;
    std::string fetch;         ///< The value of --fetch.
    bool in_workflow = false;  ///< Then jobs are also told apart by their names.
  };

  static LoggedJob of(const JobDraft& draft, const Setting& setting);

  TaskKey key(TaskNumber task, const Item& item) const;

  std::string name;
  Program program;  ///< Without its environment, stdin and files.
  ArraySpec array;
  std::string command_digest;
  bool uses_number = false;  ///< By `{#}` or by --fetch, an item that moves is other work.
  std::string fetch_folder;  ///< Absolute, or from the log's folder. Empty: nothing is fetched.
  std::vector<std::string> own_files;  ///< If tasks ship their own, a digest for each task.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(program) & BOOST_NVP(array) & BOOST_NVP(command_digest) &
        BOOST_NVP(uses_number) & BOOST_NVP(fetch_folder) & BOOST_NVP(own_files);
  }
};

}  // namespace muster::jobclient
