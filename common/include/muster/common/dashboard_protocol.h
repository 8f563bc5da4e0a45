/// Tells a caller where the jobtracker serves HTTP, and the token that stands for them there.
#pragma once

#include <cstdint>
#include <string>

#include <muster/ipc/protocol.h>

namespace muster {

/// Over plain HTTP on loopback, a token is good only from the OS user for whom it was issued.
struct DashboardRequest {
  /// The name or uid of that account on the jobtracker's machine. Empty: the caller's own, if the
  /// caller runs there.
  std::string os_user;
  std::uint32_t caller_uid = 0;
  std::string caller_user_namespace;  ///< Where `caller_uid` holds. JobClient sets both.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(os_user) & BOOST_NVP(caller_uid) & BOOST_NVP(caller_user_namespace);
  }
};

struct DashboardAccess {
  std::string url;       ///< For a browser: `base_url`, then "/#token=" and the token.
  std::string base_url;  ///< As in "http://127.0.0.1:20417".
  std::string token;
  bool loopback_only = false;  ///< Other machines need a tunnel.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(url) & BOOST_NVP(base_url) & BOOST_NVP(token) & BOOST_NVP(loopback_only);
  }
};

struct DashboardProtocol : ipc::VersionedProtocol {
  static constexpr ipc::ProtocolId id{"DashboardProtocol", 1};

  /// Refused as a conflict if the jobtracker serves no HTTP.
  virtual DashboardAccess get_dashboard(DashboardRequest request) = 0;

  using Idempotent = ipc::Methods<&DashboardProtocol::get_dashboard>;
};
BOOST_DESCRIBE_STRUCT(DashboardProtocol, (ipc::VersionedProtocol), (get_dashboard))

}  // namespace muster
