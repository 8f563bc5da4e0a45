/// A snapshot of a Server's counters. They count from its start.
#pragma once

#include <muster/ipc/fields.h>

namespace muster::ipc {

struct MethodMetrics {
  std::string protocol;
  std::uint32_t version = 0;
  std::string endpoint;
  std::string method;
  /// All that arrived, also those that were refused.
  std::uint64_t calls = 0;
  std::uint64_t errors = 0;
  /// Sums. The time for which a later answer is awaited is in neither.
  std::chrono::nanoseconds queue_time{};
  std::chrono::nanoseconds handler_time{};
  /// A histogram of each call's time in the queue and the handler together. Element `i` counts the
  /// calls that took under 2^((i+1)/2) µs and are in no earlier one. Zeros at the end are left out.
  std::vector<std::uint64_t> latencies;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(protocol) & BOOST_NVP(version) & BOOST_NVP(endpoint) & BOOST_NVP(method) &
        BOOST_NVP(calls) & BOOST_NVP(errors) & BOOST_NVP(queue_time) & BOOST_NVP(handler_time) &
        BOOST_NVP(latencies);
  }
};

struct ServerMetrics {
  std::uint64_t open_connections = 0;
  std::uint64_t accepted_connections = 0;
  /// Calls that wait for a Handler, or in the mailbox of an endpoint that is served.
  std::uint64_t queue_length = 0;
  /// Calls that have arrived and are not yet answered.
  std::uint64_t calls_in_flight = 0;
  std::vector<MethodMetrics> methods;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(open_connections) & BOOST_NVP(accepted_connections) & BOOST_NVP(queue_length) &
        BOOST_NVP(calls_in_flight) & BOOST_NVP(methods);
  }
};

}  // namespace muster::ipc
