/// The read-only requests. They are answered on the listings' thread, without the core: all that
/// the jobtracker has told anyone is in the store. Each may throw Refusal or StoreError.
#pragma once

#include <string>

#include <muster/common/job_queries.h>
#include <muster/common/open_job_messages.h>
#include <muster/common/usage_messages.h>

#include "jobtracker/base/request.h"
#include "jobtracker/listings/name_index.h"
#include "jobtracker/records/tracker_load.h"
#include "jobtracker/store/read/store_reader.h"

namespace muster::jobtracker {

ListJobsReply list_jobs(StoreReader& store, const User& user, const ListJobsRequest& request);
/// For a request that has a filter.
ListJobsReply search_jobs(StoreReader& store, NameIndex& names, const User& user,
                          const ListJobsRequest& request);
FindJobReply find_jobs(StoreReader& store, const User& user, const FindJobRequest& request);
JobStatus job_status(StoreReader& store, const User& user, JobId id);
/// job_status() with the job's paths and dependencies, which cost further reads.
JobStatus detailed_job_status(StoreReader& store, const User& user, JobId id);
JobTemplate job_template(StoreReader& store, const User& user, JobId id);
ListTasksReply list_tasks(StoreReader& store, const User& user, const ListTasksRequest& request);
TrackerTasksReply list_tracker_tasks(StoreReader& store, const User& user, TrackerLoad load);
GetResultsReply list_results(StoreReader& store, const User& user,
                             const GetResultsRequest& request);

/// Takes from the core's totals what had been held by the full hour before `since`.
UsageReply usage_since(StoreReader& store, std::vector<UserUsage> totals, Timestamp since);

/// `while_open` is the core's explanation, used if the job or task has not ended.
Explanation explain_outcome(StoreReader& store, const User& user, const ExplainRequest& request,
                            const std::string& while_open);

}  // namespace muster::jobtracker
