/// How a task starts processes on its other nodes. On each, an agent that is itself a process of
/// the attempt serves this over TLS, with the key of its NodeContact. No daemon has a part in it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/ids.h>
#include <muster/ipc/protocol.h>

namespace muster {

inline constexpr const char* node_identity = "task";

struct StartProcessRequest {
  std::vector<std::string> argv;
  /// What the caller has changed in its environment: "NAME=value", or only the name to unset it.
  std::vector<std::string> variables;
  std::string folder;  ///< A relative one starts at the task's folder on that node.
  /// If set, it ends as a task does: what it leaves behind is waited for so long, and then fails
  /// it. Otherwise it ends when it has exited and its output is closed.
  std::optional<Duration> linger;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(argv) & BOOST_NVP(variables) & BOOST_NVP(folder) & BOOST_NVP(linger);
  }
};

struct NodeProcess {
  std::uint64_t id = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id);
  }
};

struct ProcessInput {
  NodeProcess process;
  std::string data;  ///< None closes its stdin.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(process) & BOOST_NVP(data);
  }
};

struct ProcessOutput {
  std::string out;
  std::string err;
  std::optional<std::int32_t> status;  ///< With the last output: its exit code, or 128 + a signal.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(out) & BOOST_NVP(err) & BOOST_NVP(status);
  }
};

struct ProcessSignal {
  NodeProcess process;
  std::int32_t number = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(process) & BOOST_NVP(number);
  }
};

/// A call that names a process which has ended is refused with errors::not_found.
struct NodeProtocol : ipc::VersionedProtocol {
  static constexpr ipc::ProtocolId id{"NodeProtocol", 1};

  /// Refuses as unavailable until this node has met the others, and with errors::invalid_request if
  /// the program cannot start.
  virtual NodeProcess start_process(StartProcessRequest request) = 0;
  /// Answers at the process's end. If the caller goes away before, the process is killed.
  virtual ipc::Future<void> hold_process(NodeProcess process) = 0;
  /// Answers once the process has taken the data.
  virtual ipc::Future<void> write_input(ProcessInput input) = 0;
  /// Answers once there is some, or the process has ended.
  virtual ipc::Future<ProcessOutput> read_output(NodeProcess process) = 0;
  virtual void signal_process(ProcessSignal signal) = 0;
};
BOOST_DESCRIBE_STRUCT(NodeProtocol, (ipc::VersionedProtocol),
                      (start_process, hold_process, write_input, read_output, signal_process))

}  // namespace muster
