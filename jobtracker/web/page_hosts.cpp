#include "jobtracker/web/page_hosts.h"

#include <fmt/core.h>

#include "common/os/random.h"
#include "common/os/sha256.h"

namespace muster::jobtracker::web {
namespace {

constexpr std::size_t start_secret_bytes = 32;
constexpr std::size_t label_digits = 16;  ///< pages/token_store.js expects as many.

std::string host_label(const std::string& secret, uid_t uid) {
  Sha256 hash;
  hash.add(fmt::format("muster page host for uid {}:{}", uid, secret));
  return hash.finish().substr(0, label_digits);
}

std::string_view without_port(std::string_view host) {
  return host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
}

}  // namespace

PageHosts::PageHosts(std::string cluster_secret)
    : cluster_secret_(std::move(cluster_secret)), start_secret_(random_bytes(start_secret_bytes)) {}

std::string PageHosts::name_for(uid_t uid) const {
  return host_label(start_secret_, uid) + "." + host_label(cluster_secret_, uid) + ".localhost";
}

bool PageHosts::is_current(const Request& request) const {
  return request.peer_uid && without_port(request.host) == name_for(*request.peer_uid);
}

std::optional<std::string> PageHosts::new_location(const Request& request) const {
  if (!request.peer_uid || is_current(request)) return std::nullopt;
  const std::string_view name = without_port(request.host);
  const bool is_local = name == "127.0.0.1" || name == "[::1]" || name == "localhost";
  if (!name.ends_with(".localhost") && !(is_local && request.is_from_browser())) {
    return std::nullopt;
  }
  // Through a tunnel, the browser's port is not ours.
  return "http://" + name_for(*request.peer_uid) + request.host.substr(name.size()) + "/";
}

}  // namespace muster::jobtracker::web
