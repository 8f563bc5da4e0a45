#include "jobtracker/access/roles.h"

#include <algorithm>
#include <array>

#include <boost/describe/enum_from_string.hpp>

#include <muster/ipc/protocol.h>

#include "common/text/text.h"

namespace muster::jobtracker {
namespace {

struct Rule {
  Role role;
  std::string_view protocol;
  std::string_view method;  ///< Empty for all.
};

// An admin may call everything, and a user all that a viewer or a tasktracker may. What is not here
// is refused.
constexpr std::array rules{
    Rule{Role::tasktracker, "InterTrackerProtocol", ""},
    Rule{Role::tasktracker, "OutputReadProtocol", ""},
    Rule{Role::tasktracker, "TransferProtocol", "get_file"},
    Rule{Role::tasktracker, "TransferProtocol", "put_output"},
    Rule{Role::viewer, "AllocationProtocol", "get_queues"},
    Rule{Role::viewer, "DashboardProtocol", ""},
    Rule{Role::viewer, "MonitoringProtocol", ""},
    Rule{Role::viewer, "ReflectionProtocol", ""},
    Rule{Role::viewer, "JobSubmissionProtocol", "get_cluster_status"},
    Rule{Role::viewer, "JobSubmissionProtocol", "get_trackers"},
    Rule{Role::viewer, "JobSubmissionProtocol", "get_tracker_tasks"},
    Rule{Role::viewer, "JobSubmissionProtocol", "find_job"},
    Rule{Role::viewer, "JobSubmissionProtocol", "get_job_status"},
    Rule{Role::viewer, "JobSubmissionProtocol", "get_all_jobs"},
    Rule{Role::viewer, "JobSubmissionProtocol", "wait_for_job"},
    Rule{Role::viewer, "JobSubmissionProtocol", "get_tasks"},
    Rule{Role::viewer, "JobSubmissionProtocol", "explain"},
    Rule{Role::viewer, "JobSubmissionProtocol", "get_usage"},
    Rule{Role::user, "AdminOperationsProtocol", "drain"},
    Rule{Role::user, "JobSubmissionProtocol", ""},
    Rule{Role::user, "TransferProtocol", "get_output"},
    Rule{Role::user, "TransferProtocol", "find_files"},
    Rule{Role::user, "TransferProtocol", "put_file"},
};

}  // namespace

std::optional<Role> role_named(std::string_view name) {
  Role role{};
  if (!boost::describe::enum_from_string(lower_case(name).c_str(), role)) return std::nullopt;
  return role;
}

bool role_may_call(Role role, std::string_view protocol, std::string_view method) {
  return role == Role::admin || std::ranges::any_of(rules, [&](const Rule& rule) {
           return (rule.role == role || role == Role::user) && rule.protocol == protocol &&
                  (rule.method.empty() || rule.method == method || method == ipc::version_method);
         });
}

}  // namespace muster::jobtracker
