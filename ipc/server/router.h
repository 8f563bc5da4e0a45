/// What a Server serves: finds the object and the method that a call's header names. The Dispatcher
/// owns it; any thread may use it.
#pragma once

#include <atomic>
#include <map>
#include <shared_mutex>
#include <variant>

#include <muster/ipc/server.h>

#include "ipc/base/failure.h"
#include "ipc/server/latency_histogram.h"
#include "ipc/transport/frame.h"

namespace muster::ipc {

/// One method of one object, and its counters.
struct Route {
  ProtocolId protocol{};
  detail::MethodEntry method{};
  void* object = nullptr;
  /// Null unless the object is an Endpoint.
  std::shared_ptr<Mailbox> mailbox;
  bool reserved = false;
  bool on_reader = false;
  bool long_poll = false;

  std::atomic<std::uint64_t> calls = 0;
  std::atomic<std::uint64_t> errors = 0;
  std::atomic<Duration::rep> queue_time = 0;
  std::atomic<Duration::rep> handler_time = 0;
  LatencyHistogram latencies;
};

class Router final : public ReflectionProtocol {
 public:
  explicit Router(ServiceCore& service) : service_(service) {}

  /// Throws std::invalid_argument.
  void add(const detail::Binding& binding);
  std::variant<std::shared_ptr<Route>, Failure> find(const CallHeader& header) const;

  ProtocolList list_protocols() override;
  /// Adds the methods' counters, and the calls that wait in mailboxes.
  void report(ServerMetrics& metrics) const;

 private:
  /// One version of a protocol on one object.
  struct Served {
    Served(const detail::Binding& binding, std::atomic<std::uint32_t>& newest_version);

    std::string endpoint;
    std::shared_ptr<Mailbox> mailbox;
    /// The declared methods, then get_protocol_version.
    std::vector<Route> routes;
  };
  using Versions = std::map<std::uint32_t, std::shared_ptr<Served>>;
  /// By name. The empty name has plain objects, and the first endpoint of each version once more.
  using Endpoints = std::map<std::string, Versions, std::less<>>;
  struct Protocol {
    Endpoints endpoints;
    std::atomic<std::uint32_t> newest_version = 0;
  };

  std::vector<std::shared_ptr<Served>> all_served() const;

  ServiceCore& service_;
  mutable std::shared_mutex mutex_;
  std::map<std::string, Protocol, std::less<>> protocols_;
};

}  // namespace muster::ipc
