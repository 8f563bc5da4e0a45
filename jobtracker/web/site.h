/// The routes of the HTTP port, and who may use them. It knows the rest of the jobtracker only as
/// the functions of a Backend. The HttpServer owns it, on its thread.
#pragma once

#include <functional>
#include <map>

#include <muster/ipc/call_context.h>

#include "jobtracker/web/http_server.h"
#include "jobtracker/web/page_hosts.h"

namespace muster::jobtracker::web {

/// None of these may block.
struct Backend {
  /// For any thread.
  std::function<std::optional<std::string>(std::string_view token)> user_of_token;
  /// For any thread. Empty for a token that is not known to have been good.
  std::function<std::string(std::string_view token)> why_token_ended;
  std::function<std::string(std::string_view user)> account_of;
  /// Authorizes a call and runs it, with JSON in and out.
  std::function<ipc::Future<std::string>(ipc::Caller caller, std::string_view protocol,
                                         std::string_view method, std::string arguments)>
      call;
  /// Fails unless jobs can be scheduled now.
  std::function<ipc::Future<void>()> check_health;
  /// Told of a valid token that was refused, and so may have been stolen.
  std::function<void(std::string_view refusal)> note_refusal;
  /// Outlasts restarts. See PageHosts.
  std::string cluster_secret;
};

class Site final : public Handler {
 public:
  explicit Site(Backend backend);

  std::optional<Response> check_head(Request& head) override;
  ipc::Future<Response> answer(Request request) override;

 private:
  std::optional<Response> check_api_head(Request& head) const;
  std::optional<Response> check_page_host(const Request& head) const;
  ipc::Future<Response> call_method(Request request) const;
  ipc::Future<Response> metrics(const Request& request) const;
  ipc::Future<Response> health();

  Backend backend_;
  PageHosts page_hosts_;
  std::map<std::string, Response, std::less<>> files_;  ///< By path.
  /// Anybody may ask for /healthz, so all who ask meanwhile share one check.
  ipc::Future<void> health_check_;
  ipc::Clock::time_point health_check_overdue_;
};

}  // namespace muster::jobtracker::web
