/// The messages between the daemon and an engine. Both are the same program, so these may change
/// freely.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/ipc/protocol.h>

#include "common/protocol/heartbeat.h"
#include "common/protocol/shuffle_protocol.h"

namespace muster::mapreduce {

struct Split {
  std::string path;  ///< As the user knows it.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  std::string shipped_as;  ///< A file that holds just those bytes. Empty: `path` is to be read.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(path) & BOOST_NVP(offset) & BOOST_NVP(length) & BOOST_NVP(shipped_as);
  }
};

struct LocalOutput {
  MapOutput output;
  std::string path;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(output) & BOOST_NVP(path);
  }
};

/// One attempt's work. It holds the job's key, so it travels on the engine's stdin.
struct Order {
  StoreId store{};
  JobId job{};
  MapReduce program;
  std::vector<std::string> env;  ///< The job's, which is for the commands and not for the engine.
  std::uint64_t maps = 0;
  std::uint32_t reducers = 0;
  std::uint64_t index = 0;  ///< Among the maps, or among the reduces; from 0.
  std::uint32_t attempt = 1;
  std::string file_prefix;  ///< Of its files in the work folder.

  std::optional<Split> split;      ///< A map has this...
  std::vector<LocalOutput> local;  ///< ...and a reduce these two, which together name every map.
  std::vector<MapSource> remote;
  /// If set, it has no network, and fetches through the daemon with this token.
  std::string relay_token;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(store) & BOOST_NVP(job) & BOOST_NVP(program) & BOOST_NVP(env) & BOOST_NVP(maps) &
        BOOST_NVP(reducers) & BOOST_NVP(index) & BOOST_NVP(attempt) & BOOST_NVP(file_prefix) &
        BOOST_NVP(split) & BOOST_NVP(local) & BOOST_NVP(remote) & BOOST_NVP(relay_token);
  }
};

inline std::string map_output_path(const std::string& file_prefix) { return file_prefix + ".map"; }
inline std::string scratch_path(const std::string& file_prefix) { return file_prefix + ".sort"; }

/// Why an engine is about to exit with a failure. The fields go into the AttemptResult.
struct Failure {
  std::string error;
  std::optional<std::int32_t> exit_code;  ///< These two are a command's, if one is to blame.
  std::optional<std::string> signal;
  std::vector<MapOutput> missing;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(error) & BOOST_NVP(exit_code) & BOOST_NVP(signal) & BOOST_NVP(missing);
  }
};

/// A failure with more to it than its message.
struct TaskError : std::runtime_error {
  explicit TaskError(Failure why) : std::runtime_error(why.error), failure(std::move(why)) {}

  Failure failure;
};

struct FailureReport {
  std::string token;  ///< As in a StatusUpdate.
  Failure failure;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(token) & BOOST_NVP(failure);
  }
};

struct RelayRequest {
  std::string token;
  std::uint64_t source = 0;  ///< An index into `Order::remote`.
  GetMapOutputRequest request;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(token) & BOOST_NVP(source) & BOOST_NVP(request);
  }
};

/// Served beside TaskUmbilicalProtocol.
struct EngineProtocol : ipc::VersionedProtocol {
  static constexpr ipc::ProtocolId id{"EngineProtocol", 1};

  virtual void report_failure(FailureReport report) = 0;
  virtual ipc::Future<GetMapOutputReply> relay(RelayRequest request) = 0;
};
BOOST_DESCRIBE_STRUCT(EngineProtocol, (ipc::VersionedProtocol), (report_failure, relay))

}  // namespace muster::mapreduce
