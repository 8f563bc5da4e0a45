/// The daemon's side of map/reduce: it turns a launch into an engine's order, and the engine's end
/// into a result and, for a map, into output that is served. The AttemptSupervisor owns it, and it
/// lives on the TaskTracker's main thread.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <muster/ipc/proxy.h>

#include "tasktracker/core/effects.h"
#include "tasktracker/mapreduce/order.h"
#include "tasktracker/mapreduce/shuffle_server.h"
#include "tasktracker/process/attempt_messages.h"

namespace muster::tasktracker {

class EngineSupervisor {
 public:
  /// The shuffle's --listen and --advertise. A port may be 0.
  struct Options {
    std::optional<ipc::Address> listen;
    std::vector<ipc::Address> advertise;
  };

  EngineSupervisor(ipc::RpcService& service, Options options)
      : service_(service), options_(std::move(options)) {}

  /// `dialled` is the one of the jobtracker's addresses that answered.
  void on_registered(ipc::Address dialled, std::vector<ipc::Address> listed);

  /// Makes `setup` start an engine for a map or a reduce. The first map that has reducers
  /// opens the shuffle's port. With `relay_token`, a reduce gets all its input by relay(). Throws
  /// UsageError.
  void prepare(const StartAttempt& start, TaskSetup& setup, const FileAccess& access,
               const std::string& relay_token);

  /// Fetches for a confined reduce, from one of its own sources. Throws ipc::RemoteError.
  ipc::Future<GetMapOutputReply> relay(AttemptId id, const mapreduce::RelayRequest& request) const;

  // These two ignore an attempt that is not a map or a reduce.
  void on_failure(AttemptId id, mapreduce::Failure failure);
  /// `wanted`: whether the job still needs the output of a map.
  void conclude(AttemptId id, AttemptEnd& end, bool wanted);

  void discard_job(JobId job);

 private:
  struct Engine {
    std::shared_ptr<const JobProgram> program;
    LaunchId launch{};
    mapreduce::ShuffleServer::Output
        output;  ///< With no path unless it is a map that has reducers.
    std::optional<mapreduce::Failure> failure;
    std::vector<ipc::Proxy<ShuffleProtocol>> sources;  ///< If it fetches by relay().
  };

  void listen();
  void add_sources(mapreduce::Order& order, const std::vector<MapSource>& sources,
                   const FileAccess& access) const;

  ipc::RpcService& service_;
  Options options_;
  ipc::Address dialled_;
  std::vector<ipc::Address> listed_;
  std::optional<mapreduce::ShuffleServer> shuffle_;
  std::vector<std::string> served_at_;
  std::unordered_map<AttemptId, Engine> engines_;
};

}  // namespace muster::tasktracker
