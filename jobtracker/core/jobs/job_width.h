/// How many of a job's attempts may be running, which `--max-running` caps. A value in each open
/// job.
///
/// That is its number of launches, but for the spares that it gets at its cap. Such a spare is told
/// the job's width on its tasktracker, and starts only while fewer attempts run there. So it takes
/// another's place, and widens nothing.
#pragma once

#include <cstdint>
#include <map>

#include <muster/common/ids.h>

namespace muster::jobtracker {

class JobWidth {
 public:
  std::uint64_t total() const { return total_; }
  /// 0 unless that tasktracker has launches beyond it.
  std::uint64_t on(SessionId tracker) const {
    const auto found = queues_.find(tracker);
    return found == queues_.end() ? 0 : found->second.width;
  }

  /// `width` is the launch's: 0 unless it is such a spare.
  void add(SessionId tracker, std::uint64_t width) {
    if (width > 0) {
      ++queues_.try_emplace(tracker, Queue{width}).first->second.beyond;
      return;
    }
    ++total_;
    if (const auto found = queues_.find(tracker); found != queues_.end()) ++found->second.width;
  }

  void remove(SessionId tracker) {
    const auto found = queues_.find(tracker);
    if (found == queues_.end()) {
      --total_;
    } else if (--found->second.beyond == 0) {
      queues_.erase(found);
    }
  }

 private:
  struct Queue {
    std::uint64_t width = 0;
    std::uint64_t beyond = 0;
  };

  std::uint64_t total_ = 0;
  std::map<SessionId, Queue> queues_;
};

}  // namespace muster::jobtracker
