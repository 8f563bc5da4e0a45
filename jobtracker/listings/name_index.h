/// The jobs' names and users in memory, for searches by a part of a name, which no index of the
/// store can serve. It is filled as searches reach back, in blocks of neighbouring ids. A job's
/// name and user never change, so a block goes stale only by holding forgotten jobs.
///
/// The JobTracker owns it, and only the listings' thread uses it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <muster/common/job_queries.h>

#include "jobtracker/store/read/store_reader.h"

namespace muster::jobtracker {

/// The part of a JobFilter that an index can test. It ignores case, and so may pass too many.
class NameQuery {
 public:
  explicit NameQuery(const JobFilter& filter);

  bool is_empty() const { return pattern_.empty() && user_.empty() && contains_.empty(); }
  /// Text that every matching line of the index has.
  const std::string& needle() const { return needle_; }
  bool passes(std::string_view line) const;

 private:
  std::string pattern_;
  std::string user_;
  std::string contains_;
  std::string needle_;
};

class NameIndex {
 public:
  struct Matches {
    JobId lowest{};           ///< Of the ids that were searched.
    std::vector<JobId> jobs;  ///< Ascending.
  };

  /// Searches the block that has `id`.
  Matches search_block(StoreReader& store, JobId id, const NameQuery& query);

 private:
  static constexpr std::uint64_t ids_per_block = 1024;
  /// Enough for about five million jobs. Past it the oldest blocks go, and are read for each
  /// search.
  static constexpr std::size_t most_bytes = 128 << 20;
  static constexpr std::size_t bytes_per_block = 100;  ///< Beside its text.

  void keep(std::uint64_t number, std::string block);

  /// A line for each id: the name, a NUL and the user, in lower case. Empty if there is no job.
  std::map<std::uint64_t, std::string> blocks_;
  std::size_t bytes_ = 0;
};

}  // namespace muster::jobtracker
