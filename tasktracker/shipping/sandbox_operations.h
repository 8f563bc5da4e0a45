/// The steps of a Sandbox that touch its folder, and so need its task's rights: see
/// process/file_access.h. Each `file_prefix` is that of the attempt.
#pragma once

#include <string>
#include <vector>

#include "tasktracker/process/attempt_messages.h"
#include "tasktracker/process/file_access.h"

namespace muster::tasktracker {

struct MakeSandbox {
  static constexpr const char* name = "make sandbox";
  using Result = Empty;

  std::string file_prefix;
  bool may_exist = false;
  std::vector<std::string> stale;  ///< These are then removed from it.

  Result operator()(FileContext& context) const;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(file_prefix) & BOOST_NVP(may_exist) & BOOST_NVP(stale);
  }
};

/// Copies or unpacks the context's file.
struct PlaceFile {
  static constexpr const char* name = "place file";
  using Result = Empty;

  std::string file_prefix;
  ShippedFile file;
  std::string link_to;     ///< If set, it makes a symbolic link instead.
  bool hard_link = false;  ///< Or this, which outlasts the cache's file.
  bool share =
      false;  ///< It links to the archive's SharedTree, whose lock it leaves in the context.

  Result operator()(FileContext& context) const;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(file_prefix) & BOOST_NVP(file) & BOOST_NVP(link_to) & BOOST_NVP(hard_link) &
        BOOST_NVP(share);
  }
};

/// Gives the name of something in the sandbox that its task has made or changed, if there is any.
struct FindOwnFile {
  static constexpr const char* name = "find own file";
  struct Result {
    std::string file;

    template <class Archive>
    void serialize(Archive& ar, unsigned /*version*/) {
      ar& BOOST_NVP(file);
    }
  };

  std::string file_prefix;
  std::vector<ShippedFile> shipped;
  Timestamp filled;

  Result operator()(FileContext& context) const;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(file_prefix) & BOOST_NVP(shipped) & BOOST_NVP(filled);
  }
};

/// Writes the attempt's stream of collected files.
struct CollectFiles {
  static constexpr const char* name = "collect";
  struct Result {
    OutputExtent extent;
    std::string problem;  ///< As collect() returns it.

    template <class Archive>
    void serialize(Archive& ar, unsigned /*version*/) {
      ar& BOOST_NVP(extent) & BOOST_NVP(problem);
    }
  };

  std::string file_prefix;
  std::vector<std::string> globs;

  Result operator()(FileContext& context) const;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(file_prefix) & BOOST_NVP(globs);
  }
};

}  // namespace muster::tasktracker
