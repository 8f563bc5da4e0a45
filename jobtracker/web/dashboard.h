/// Serves DashboardProtocol, on any thread. lead() owns it.
#pragma once

#include <vector>

#include <muster/common/dashboard_protocol.h>

#include "jobtracker/access/users.h"
#include "jobtracker/web/http_server.h"

namespace muster::jobtracker::web {

class Dashboard final : public DashboardProtocol {
 public:
  /// `http` is null for `--http off`. The first of `advertised` names a server on a wildcard.
  Dashboard(const Users& users, const HttpSettings& settings, const HttpServer* http,
            const std::vector<ipc::Address>& advertised);

  const std::string& base_url() const { return base_url_; }

  DashboardAccess get_dashboard(DashboardRequest request) override;

 private:
  const Users& users_;
  std::string base_url_;
  bool loopback_only_ = false;
};

}  // namespace muster::jobtracker::web
