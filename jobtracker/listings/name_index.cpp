#include "jobtracker/listings/name_index.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fnmatch.h>

#include "common/text/text.h"

namespace muster::jobtracker {
namespace {

/// A pattern in lower case that matches at least the lower case of what `pattern` matches.
std::string looser_pattern(std::string_view pattern) {
  const std::size_t special = pattern.find_first_of("[\\");
  return lower_case(pattern.substr(0, special)) + (special == pattern.npos ? "" : "*");
}

std::string line_text(std::string_view text) {
  std::string lower = lower_case(text);
  std::ranges::replace(lower, '\n', ' ');
  return lower;
}

}  // namespace

NameQuery::NameQuery(const JobFilter& filter)
    : pattern_(looser_pattern(filter.name)),
      user_(lower_case(filter.user)),
      contains_(lower_case(filter.contains)),
      needle_(contains_) {
  std::string literals = pattern_;
  std::ranges::replace(literals, '?', '*');
  for_each_piece(literals, '*', [this](std::string_view piece) {
    if (piece.size() > needle_.size()) needle_ = piece;
  });
  if (needle_.empty()) needle_ = '\0' + user_;
}

bool NameQuery::passes(std::string_view line) const {
  const std::size_t name_end = line.find('\0');
  if (name_end == line.npos || line.find(contains_) == line.npos) return false;
  if (!user_.empty() && line.substr(name_end + 1) != user_) return false;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the name ends in a NUL.
  return pattern_.empty() || ::fnmatch(pattern_.c_str(), line.data(), 0) == 0;
}

NameIndex::Matches NameIndex::search_block(StoreReader& store, JobId id, const NameQuery& query) {
  const std::uint64_t number = raw(id) / ids_per_block;
  const std::uint64_t first = number * ids_per_block;
  Matches matches{.lowest = JobId{first}};

  std::string fresh;
  const bool is_kept = blocks_.contains(number);
  if (!is_kept) {
    std::uint64_t next = first;
    const JobId last{first + ids_per_block - 1};
    for (const JobName& job : store.job_names(JobId{first}, last)) {
      fresh.append(raw(job.id) - std::exchange(next, raw(job.id) + 1), '\n');
      fresh.append(line_text(job.name)).append(1, '\0').append(line_text(job.user)) += '\n';
    }
    // A block is kept only once no job can join it.
    if (store.newest_job_id() >= last) keep(number, fresh);
  }

  std::string_view rest = is_kept ? blocks_.at(number) : fresh;
  const std::string& needle = query.needle();
  for (std::uint64_t job = first;; ++job) {
    const auto* found =
        static_cast<const char*>(::memmem(rest.data(), rest.size(), needle.data(), needle.size()));
    if (found == nullptr) return matches;
    const std::string_view before = rest.substr(0, found - rest.data());
    job += std::ranges::count(before, '\n');
    rest.remove_prefix(before.rfind('\n') + 1);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (query.passes(line)) matches.jobs.push_back(JobId{job});
    rest.remove_prefix(line.size() + 1);
  }
}

void NameIndex::keep(std::uint64_t number, std::string block) {
  bytes_ += block.size() + bytes_per_block;
  blocks_.emplace(number, std::move(block));
  while (bytes_ > most_bytes)
    bytes_ -= blocks_.extract(blocks_.begin()).mapped().size() + bytes_per_block;
}

}  // namespace muster::jobtracker
