/// Reads a JobOverview from the store in short steps, so that commits can run in between. The
/// Monitor owns it; the steps run on the store's thread.
///
/// It never scans the tasks that succeeded. The map starts as all succeeded, and is corrected from
/// the job's record and from the index of the other states. Only a sample of records is read.
#pragma once

#include <deque>
#include <vector>

#include "jobtracker/monitoring/charts.h"
#include "jobtracker/monitoring/even_sample.h"
#include "jobtracker/store/read/store_reader.h"

namespace muster::jobtracker {

class JobSurvey {
 public:
  JobSurvey(StoredJob job, std::uint32_t buckets, Timestamp now);

  /// A millisecond or so of reading. Returns whether there is more. The first step must directly
  /// follow the reading of the job.
  bool step(StoreReader& store);
  /// Needs no store.
  JobOverview finish();

 private:
  /// What a task is read for.
  struct Uses {
    bool timeline = false;
    bool duration = false;
    bool failure = false;
  };

  void mark_some(StoreReader& store);
  void mark(TaskIndex index, State state);
  void choose_sample();
  void read_some(StoreReader& store);

  JobDefinition definition_;
  JobRecord job_;
  TaskNumbering numbering_;
  JobOverview overview_;

  TaskMap map_;
  std::deque<State> states_to_mark_;
  TaskIndex mark_from_ = 0;
  IndexSet marked_open_;  ///< These tasks may be seen again, in a later state.
  EvenSample failure_sample_;

  std::map<TaskIndex, Uses> to_read_;
  Timeline timeline_;
  std::vector<Duration> durations_;
  FailureGroups failures_;
};

}  // namespace muster::jobtracker
