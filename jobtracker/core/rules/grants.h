/// What a tasktracker's key may transfer: the shipped files and the output of the live attempts on
/// the tasktrackers that it has registered. Nothing is stored, since it follows from the attempts.
/// Which files an attempt has is read only when some file is asked for, and then only once.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/empty.h>

#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {

class Grants final : public JobObserver {
 public:
  Grants(Context& context, const JobTable& jobs) : context_(context), jobs_(jobs) {}

  /// The refusal does not tell whether such a file is stored.
  void allow_get_file(User caller, std::string sha256, Reply<Empty> reply);
  /// Throws Refusal.
  void allow_put_output(const User& caller, JobId job, LaunchId launch, bool discard) const;

 private:
  using Files = std::vector<ShippedFile>;

  /// The files of one key.
  struct Holder {
    struct OfJob {
      std::size_t attempts = 0;
      Files files;
    };
    void add(const Files& files);
    void remove(const Files& files);

    std::map<std::string, std::size_t> uses;  ///< By hash.
    std::map<JobId, OfJob> jobs;
  };

  struct Grant {
    const Tracker* tracker = nullptr;
    Holder* holder = nullptr;  ///< Null until its files have been read.
    Files item_files;
  };

  struct Failed {
    JobId job{};
    LaunchId launch{};
    Registrant registrant;
  };

  /// An attempt, and the rank of one of its nodes.
  using Key = std::pair<LaunchId, std::uint32_t>;
  struct Reading;

  void on_attempt_added(const LiveAttempt& attempt) override;
  void on_attempt_removed(const LiveAttempt& attempt) override;
  bool has_file(const User& caller, const std::string& sha256) const;
  void read_new_attempts();
  void add_files(Reading reading);

  Context& context_;
  const JobTable& jobs_;
  std::map<Key, Grant> grants_;
  Key read_up_to_;
  std::map<Registrant, Holder> holders_;
  std::deque<Failed> lately_failed_;  ///< The call that discards an output may trail the result.
};

}  // namespace muster::jobtracker
