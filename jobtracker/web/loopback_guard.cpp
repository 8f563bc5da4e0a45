#include "jobtracker/web/loopback_guard.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <muster/common/errors.h>

#include "common/text/text.h"
#include "jobtracker/access/http_token.h"

namespace muster::jobtracker::web {
namespace {

/// What the pages call: `Methods` in pages/messages.js. PageHosts cannot keep out whoever takes the
/// browser's end of a tunnel, and his script must find no way to run a command, or to get a key.
constexpr std::array paths_for_browsers{
    "/metrics",
    "/rpc/AdminOperationsProtocol/drain",
    "/rpc/JobSubmissionProtocol/explain",
    "/rpc/JobSubmissionProtocol/get_all_jobs",
    "/rpc/JobSubmissionProtocol/get_cluster_status",
    "/rpc/JobSubmissionProtocol/get_job_status",
    "/rpc/JobSubmissionProtocol/get_tasks",
    "/rpc/JobSubmissionProtocol/get_tracker_tasks",
    "/rpc/JobSubmissionProtocol/get_trackers",
    "/rpc/JobSubmissionProtocol/get_usage",
    "/rpc/JobSubmissionProtocol/kill_job",
    "/rpc/JobSubmissionProtocol/retry_job",
    "/rpc/JobSubmissionProtocol/update_job",
    "/rpc/MonitoringProtocol/get_cluster_history",
    "/rpc/MonitoringProtocol/get_cluster_metrics",
    "/rpc/MonitoringProtocol/get_job_overview",
    "/rpc/MonitoringProtocol/get_pipeline",
    "/rpc/MonitoringProtocol/get_rpc_metrics",
    "/rpc/TransferProtocol/get_output",
};

std::optional<uid_t> uid_of_account(const std::string& name) {
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 16384> strings{};
  ::getpwnam_r(name.c_str(), &account, strings.data(), strings.size(), &found);
  return found == nullptr ? std::nullopt : std::optional(found->pw_uid);
}

/// Root is no exception, because a proxy or a tunnel that runs as root calls for anybody.
bool is_good_from(uid_t caller, std::string_view token, const std::string& account) {
  if (const auto uid = uid_of_token(token)) return caller == *uid;
  return caller == ::geteuid() || caller == uid_of_account(account);
}

}  // namespace

std::optional<std::string> why_refused_on_loopback(const Request& head, std::string_view token,
                                                   const std::string& account) {
  if (!head.peer_uid) {
    return "the kernel does not say which OS user is calling, and plain HTTP on loopback needs "
           "that; keep the connection open until the reply, and if that does not help, give the "
           "jobtracker a certificate with --http-cert";
  }
  if (!is_good_from(*head.peer_uid, token, account)) {
    return fmt::format(
        "this token of {0} is not for the OS user who is calling, uid {1}; if that account is "
        "yours, run `jobclient dashboard --os-user {1}` as {0} for one that is",
        quote(head.user), *head.peer_uid);
  }
  if (head.is_from_browser() && std::ranges::count(paths_for_browsers, head.path) == 0) {
    return "over plain HTTP on loopback, a browser may make only the dashboard's own calls; use "
           "another client, or give the jobtracker a certificate with --http-cert";
  }
  return std::nullopt;
}

uid_t uid_of_os_user(const std::string& os_user) {
  const char* const end = os_user.data() + os_user.size();
  uid_t number = 0;
  const auto [rest, error] = std::from_chars(os_user.data(), end, number);
  if (error == std::errc{} && rest == end) return number;
  if (const auto uid = uid_of_account(os_user)) return *uid;
  throw ipc::RemoteError(errors::invalid_request,
                         "the jobtracker's machine has no OS user " + quote(os_user) +
                             "; give the name or the uid of an account there");
}

}  // namespace muster::jobtracker::web
