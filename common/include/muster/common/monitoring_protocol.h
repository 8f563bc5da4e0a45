/// What the dashboard and `/metrics` show beyond the listings of JobSubmissionProtocol. It changes
/// nothing, and only a job's owner and admins get a line of its output, so viewers may call it all.
#pragma once

#include <muster/common/cluster_metrics.h>
#include <muster/common/empty.h>
#include <muster/common/errors.h>
#include <muster/common/job_overview.h>
#include <muster/common/job_queries.h>
#include <muster/ipc/metrics.h>
#include <muster/ipc/protocol.h>

namespace muster {

struct MonitoringProtocol : ipc::VersionedProtocol {
  static constexpr ipc::ProtocolId id{"MonitoringProtocol", 1};

  virtual ipc::Future<ClusterMetrics> get_cluster_metrics(Empty request) = 0;
  virtual ipc::Future<ClusterHistory> get_cluster_history(ClusterHistoryRequest request) = 0;
  virtual ipc::ServerMetrics get_rpc_metrics(Empty request) = 0;

  virtual ipc::Future<JobOverview> get_job_overview(JobOverviewRequest request) = 0;
  virtual ipc::Future<Pipeline> get_pipeline(JobRequest request) = 0;

  using Self = MonitoringProtocol;
  using Idempotent =
      ipc::Methods<&Self::get_cluster_metrics, &Self::get_cluster_history, &Self::get_rpc_metrics,
                   &Self::get_job_overview, &Self::get_pipeline>;
};
BOOST_DESCRIBE_STRUCT(MonitoringProtocol, (ipc::VersionedProtocol),
                      (get_cluster_metrics, get_cluster_history, get_rpc_metrics, get_job_overview,
                       get_pipeline))

}  // namespace muster
