/// The host names under which browsers run the dashboard, with plain HTTP on loopback. The Site
/// owns it; any thread may use it.
///
/// Whoever held the port while the jobtracker was down may have left a script, a service worker or
/// cached files at every origin that a browser knew then. Nothing can be kept secret from those
/// within their origin. So each start has an origin of its own, and takes calls from no other:
///
///   START.CLUSTER.localhost
///
/// START is new at each start. CLUSTER stays, so that the page's cookie with the token does. Both
/// differ by OS user and appear only in redirects, which no script can read.
#pragma once

#include <optional>
#include <string>

#include "jobtracker/web/http_message.h"

namespace muster::jobtracker::web {

class PageHosts {
 public:
  /// `cluster_secret` must outlast restarts.
  explicit PageHosts(std::string cluster_secret);

  /// Whether the request's Host is this start's name for the calling OS user.
  bool is_current(const Request& request) const;

  /// Where a browser that sent this request should load the dashboard instead. None if it is there
  /// already, or if a name in .localhost would not lead it to the same port.
  std::optional<std::string> new_location(const Request& request) const;

 private:
  std::string name_for(uid_t uid) const;

  std::string cluster_secret_;
  std::string start_secret_;
};

}  // namespace muster::jobtracker::web
