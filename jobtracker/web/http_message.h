/// HTTP requests and responses as plain values, so that only the server's own file needs Beast.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <sys/types.h>

#include <muster/ipc/address.h>
#include <muster/ipc/errors.h>

namespace muster::jobtracker::web {

struct Request {
  std::string method;  ///< A HEAD shows as "GET".
  std::string path;    ///< Without its query.
  ipc::Address peer;
  bool plain_on_loopback = false;  ///< The server has no TLS, and listens on loopback alone.
  std::optional<uid_t> peer_uid;   ///< Only then, and if the kernel names the calling OS user.
  bool has_query = false;

  // The headers that matter here.
  std::string host;
  std::optional<std::string> origin;
  std::string fetch_site;  ///< Sec-Fetch-Site, which a browser sets and a script cannot.
  std::string authorization;
  bool has_body = false;

  std::string user;        ///< Set by Handler::check_head(), if the request proves one.
  bool long_poll = false;  ///< Set there too: it changes nothing, and may wait long.
  std::string body;

  /// No script can keep a browser from sending these headers with a POST.
  bool is_from_browser() const { return origin || !fetch_site.empty(); }
};

struct Response {
  unsigned status = 200;
  std::string content_type = "application/json";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

/// The body of every response whose status is not 200: the first fields of an RPC error.
struct ErrorBody {
  ipc::ErrorCode code = ipc::ErrorCode::remote;
  std::string message;
  std::string type;  ///< For `remote`: one of `muster::errors`.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(code) & BOOST_NVP(message) & BOOST_NVP(type);
  }
};

Response error_response(unsigned status, const ErrorBody& error);

/// For /healthz, which needs no token. So it gives no cause, which could name a path.
Response health_response(bool healthy, const char* healthy_body = "ok\n");

/// For a call that failed, with the status that fits.
Response error_response(const std::exception_ptr& failure);

}  // namespace muster::jobtracker::web
