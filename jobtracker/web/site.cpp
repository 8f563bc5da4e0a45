#include "jobtracker/web/site.h"

#include <algorithm>

#include <muster/common/monitoring_protocol.h>
#include <muster/ipc/json_archive.h>

#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobtracker/base/long_polls.h"
#include "jobtracker/web/loopback_guard.h"
#include "jobtracker/web/metrics.h"
#include "jobtracker/web/openapi.h"
#include "jobtracker/web/pages.h"

namespace muster::jobtracker::web {
namespace {

constexpr std::string_view rpc_prefix = "/rpc/";
constexpr std::string_view metrics_path = "/metrics";
constexpr std::string_view health_path = "/healthz";
constexpr std::string_view openapi_path = "/openapi.json";
constexpr std::chrono::seconds longest_health_check{5};

std::string content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/javascript; charset=utf-8";
}

std::string token_in(const Request& request) {
  constexpr std::string_view scheme = "bearer ";
  const std::string& header = request.authorization;
  const std::size_t start = header.find_first_not_of(' ', scheme.size());
  if (start == std::string::npos || lower_case(header.substr(0, scheme.size())) != scheme)
    return "";
  return header.substr(start);
}

/// A browser names the page on whose behalf it asks; other clients name none. Sec-Fetch-Site counts
/// first, because it stays right behind a proxy that rewrites Host.
bool is_from_another_origin(const Request& request) {
  if (!request.fetch_site.empty()) {
    return request.fetch_site != "same-origin" && request.fetch_site != "none";
  }
  return request.origin && *request.origin != "http://" + request.host &&
         *request.origin != "https://" + request.host;
}

Response unauthorized(const std::string& reason) {
  return error_response(
      401, {ipc::ErrorCode::access_denied,
            reason + "; send `Authorization: Bearer TOKEN`, with that of `jobclient dashboard`"});
}

Response invalid_token(const std::string& why_ended) {
  if (why_ended.empty()) return unauthorized("the token is not, or no longer, a user's");
  return error_response(401, {ipc::ErrorCode::access_denied, why_ended, "token_ended"});
}

Response no_such_path(const Request& request) {
  return error_response(
      404, {ipc::ErrorCode::unknown_method, "there is nothing at " + quote(request.path) +
                                                "; /openapi.json lists each /rpc/PROTOCOL/METHOD"});
}

std::optional<Response> require_method(const Request& head, const std::string& method) {
  if (head.method != method) {
    Response refusal =
        error_response(405, {ipc::ErrorCode::bad_request, quote(head.path) + " takes " + method +
                                                              ", not " + quote(head.method)});
    refusal.headers.emplace_back("Allow", method == "GET" ? "GET, HEAD" : method);
    return refusal;
  }
  if (method == "GET" && head.has_body) {
    return error_response(400, {ipc::ErrorCode::bad_request, "a GET may have no body"});
  }
  return std::nullopt;
}

/// An empty body means the empty object. A Windows shell saves files as UTF-16.
std::string arguments_in(std::string body) {
  try {
    return body.empty() ? "{}" : decode_text_file(std::move(body));
  } catch (const UsageError& error) {
    throw ipc::Error(ipc::ErrorCode::bad_request, std::string("the body: ") + error.what());
  }
}

}  // namespace

Site::Site(Backend backend) : backend_(std::move(backend)), page_hosts_(backend_.cluster_secret) {
  for (const Page& page : embedded_pages()) {
    const Response file{.content_type = content_type_of(page.name),
                        .body = std::string(page.bytes)};
    files_.emplace("/" + std::string(page.name), file);
    if (page.name == "index.html") files_.emplace("/", file);
  }
  files_.emplace(openapi_path, Response{});  // Written when it is first asked for.
}

std::optional<Response> Site::check_head(Request& head) {
  if (head.path.starts_with(rpc_prefix) || head.path == metrics_path) return check_api_head(head);
  if (head.path != health_path && !files_.contains(head.path)) return no_such_path(head);
  return require_method(head, "GET");
}

std::optional<Response> Site::check_api_head(Request& head) const {
  if (is_from_another_origin(head)) {
    return error_response(
        403, {ipc::ErrorCode::access_denied, "a page of another origin may not use this API"});
  }
  if (auto refusal = check_page_host(head)) return refusal;
  const std::string token = token_in(head);
  if (token.empty()) return unauthorized("the request has no token");
  auto user = backend_.user_of_token(token);
  if (!user) return invalid_token(backend_.why_token_ended(token));
  head.user = std::move(*user);
  if (const auto reason = head.plain_on_loopback
                              ? why_refused_on_loopback(head, token, backend_.account_of(head.user))
                              : std::nullopt) {
    backend_.note_refusal("HTTP: " + *reason);
    return error_response(403, {ipc::ErrorCode::access_denied, *reason});
  }
  head.long_poll = std::ranges::count(long_polls, head.path.substr(head.path.rfind('/') + 1)) > 0;
  if (head.has_query && head.path != metrics_path) {
    return error_response(400, {ipc::ErrorCode::bad_request,
                                "a call takes no query string; put its fields in the JSON body"});
  }
  return require_method(head, head.path == metrics_path ? "GET" : "POST");
}

std::optional<Response> Site::check_page_host(const Request& head) const {
  // Without a uid, the loopback guard refuses the call.
  if (!head.peer_uid || !head.is_from_browser() || page_hosts_.is_current(head)) {
    return std::nullopt;
  }
  if (page_hosts_.new_location(head)) {
    return error_response(421, {ipc::ErrorCode::access_denied,
                                "this page is not from the running jobtracker; reload it"});
  }
  return error_response(
      403, {ipc::ErrorCode::access_denied,
            "with plain HTTP on loopback, a browser must open the dashboard at "
            "127.0.0.1 or [::1], not at " +
                quote(head.host) +
                "; use `ssh -L`, or give the jobtracker a certificate with --http-cert"});
}

ipc::Future<Response> Site::answer(Request request) {
  if (request.path == health_path) return health();
  if (request.path == "/" || request.path == "/index.html") {
    if (const auto location = page_hosts_.new_location(request)) {
      return ipc::make_ready_future(Response{.status = 307, .headers = {{"Location", *location}}});
    }
  }
  if (const auto file = files_.find(request.path); file != files_.end()) {
    Response& response = file->second;
    if (request.path == openapi_path && response.body.empty()) response.body = openapi_document();
    return ipc::make_ready_future(response);
  }

  // A key can be revoked while the body arrives, and while the call is held.
  const auto refusal = [user_of = backend_.user_of_token, why_ended = backend_.why_token_ended,
                        token = token_in(request)] {
    return user_of(token) ? std::nullopt : std::optional(invalid_token(why_ended(token)));
  };
  if (const auto refused = refusal()) return ipc::make_ready_future(*refused);
  const auto result =
      request.path == metrics_path ? metrics(request) : call_method(std::move(request));
  const ipc::Promise<Response> promise;
  promise.forward_cancel_to(result);
  result.on_complete([promise, refusal](ipc::Future<Response> done) {
    const auto refused = done.error() ? refusal() : std::nullopt;
    promise.set_from([&] { return refused ? *refused : std::move(done).get(); });
  });
  return promise.last_future();
}

ipc::Future<Response> Site::call_method(Request request) const {
  const std::string_view name = std::string_view(request.path).substr(rpc_prefix.size());
  const std::size_t slash = name.find('/');
  if (slash == std::string_view::npos) return ipc::make_ready_future(no_such_path(request));
  return backend_
      .call({request.user, request.peer}, name.substr(0, slash), name.substr(slash + 1),
            arguments_in(std::move(request.body)))
      .then([](std::string reply) { return Response{.body = std::move(reply) + '\n'}; });
}

ipc::Future<Response> Site::metrics(const Request& request) const {
  const auto call = [&](std::string_view method) {
    return backend_.call({request.user, request.peer}, MonitoringProtocol::id.name, method, "{}");
  };
  return ipc::when_all<std::string>({call("get_cluster_metrics"), call("get_rpc_metrics")})
      .then([](const std::vector<ipc::Future<std::string>>& replies) {
        const auto cluster = ipc::from_json<ClusterMetrics>(replies[0].get());
        const auto rpc = ipc::from_json<ipc::ServerMetrics>(replies[1].get());
        return Response{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                        .body = prometheus_text(cluster, rpc)};
      });
}

ipc::Future<Response> Site::health() {
  if (!health_check_.valid() || health_check_.ready()) {
    health_check_ = backend_.check_health();
    health_check_overdue_ = ipc::Clock::now() + longest_health_check;
  } else if (ipc::Clock::now() > health_check_overdue_) {
    return ipc::make_ready_future(health_response(false));
  }
  const ipc::Promise<Response> promise;
  health_check_.on_complete([promise](const ipc::Future<void>& done) {
    promise.set_value(health_response(!done.error()));
  });
  return promise.last_future();
}

}  // namespace muster::jobtracker::web
