/// Gives staged output its real name, and removes the files that attempts leave. An Endpoint of its
/// own, because users' file systems can be slow. The AttemptSupervisor owns it; its functions only
/// post work.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <muster/ipc/endpoint.h>

#include "tasktracker/core/effects.h"
#include "tasktracker/process/attempt_messages.h"
#include "tasktracker/process/file_access.h"

namespace muster::tasktracker {

struct StagedFiles {
  using Result = Empty;

  std::vector<StagedFile> files;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(files);
  }
};

/// These three are operations of process/file_access.h.
struct SyncDrafts : StagedFiles {
  static constexpr const char* name = "sync drafts";

  Result operator()(FileContext& context) const;
};

struct CommitFiles : StagedFiles {
  static constexpr const char* name = "commit";

  Result operator()(FileContext& context) const;
};

struct SyncFolder {
  static constexpr const char* name = "sync folder";
  using Result = Empty;

  std::string folder;

  Result operator()(FileContext& context) const;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(folder);
  }
};

class Committer final : public ipc::Endpoint {
 public:
  /// Called on the committer's thread. `error` is empty if the new names are on disk.
  using Done = std::function<void(AttemptId id, std::string error)>;

  Committer(ipc::RpcService& service, Done done);
  ~Committer() override { stop(); }

  void commit(AttemptId id, std::vector<StagedFile> files, FileAccess access);
  /// May overtake a commit, which then fails: only one whose result nobody wants any more.
  void remove(std::vector<std::string> attempt_files, FileAccess access);

 private:
  struct Commit {
    AttemptId id{};
    std::vector<StagedFile> files;
    FileAccess access;
  };

  /// Syncs all the drafts, renames them all, and then syncs each folder once. A rename between two
  /// syncs would give the second one more to write.
  void after_batch() override;
  /// Runs `step` on each commit. One that fails is reported, and dropped from the batch.
  void take_step(const std::function<void(const Commit&)>& step);

  Done done_;
  std::vector<Commit> batch_;
};

}  // namespace muster::tasktracker
