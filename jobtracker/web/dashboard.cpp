#include "jobtracker/web/dashboard.h"

#include <unistd.h>

#include <muster/common/errors.h>

#include "common/os/host.h"
#include "common/os/user_namespace.h"
#include "jobtracker/web/loopback_guard.h"

namespace muster::jobtracker::web {
namespace {

/// None for the general token, which serves the jobtracker's own uid and a caller from elsewhere.
std::optional<uid_t> uid_for_token(const DashboardRequest& request) {
  if (!request.os_user.empty()) return uid_of_os_user(request.os_user);
  if (request.caller_uid == ::geteuid() || request.caller_user_namespace.empty() ||
      request.caller_user_namespace != user_namespace_id()) {
    return std::nullopt;
  }
  return request.caller_uid;
}

}  // namespace

Dashboard::Dashboard(const Users& users, const HttpSettings& settings, const HttpServer* http,
                     const std::vector<ipc::Address>& advertised)
    : users_(users) {
  if (http == nullptr) return;
  const std::string& host = settings.address->host;
  ipc::Address address = reachable_addresses(host, http->address()).front();
  if (address.host != host && !advertised.empty()) address.host = advertised.front().host;
  base_url_ = (settings.certificate.empty() ? "http://" : "https://") + address.to_string();
  loopback_only_ = http->on_loopback();
}

DashboardAccess Dashboard::get_dashboard(DashboardRequest request) {
  if (base_url_.empty()) {
    throw ipc::RemoteError(errors::conflict,
                           "the jobtracker serves no HTTP; start it with `--http 127.0.0.1`");
  }
  const std::string token = users_.token_of(users_.caller().name, uid_for_token(request));
  return {base_url_ + "/#token=" + token, base_url_, token, loopback_only_};
}

}  // namespace muster::jobtracker::web
