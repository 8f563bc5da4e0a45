/// Keeps the output of this tasktracker's maps, and serves it to the reduces of the same job.
/// One thread uses it; the calls of peers run on the Handlers of a server of its own.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <muster/ipc/server.h>

#include "common/protocol/shuffle_protocol.h"
#include "tasktracker/process/file_access.h"

namespace muster::mapreduce {

class ShuffleServer final : public ShuffleProtocol {
 public:
  struct Job {
    JobId id{};
    std::string key;
    std::uint32_t reducers = 0;
  };

  struct Output {
    std::string path;
    tasktracker::FileAccess access;
  };

  /// Serves from here on. Throws ipc::ListenError.
  ShuffleServer(ipc::RpcService& service, const std::vector<ipc::Address>& listen);

  /// As they were bound.
  const std::vector<ipc::Address>& addresses() const { return server_.addresses(); }

  /// Takes over the file.
  void keep(const Job& job, LaunchId launch, Output output);
  std::optional<Output> find(JobId job, LaunchId launch) const;
  /// Withdraws the job's key, and has its files deleted.
  void discard_job(JobId job);
  /// Has a file deleted, off the calling thread.
  void discard(Output output);

  GetMapOutputReply get_map_output(GetMapOutputRequest request) override;

 private:
  struct Kept {
    Job job;
    std::map<LaunchId, Output> outputs;
  };

  ipc::Server serve(ipc::RpcService& service, const std::vector<ipc::Address>& listen);
  std::optional<std::string> key_of(std::string_view identity) const;
  Output output_for_caller(const GetMapOutputRequest& request) const;

  mutable std::mutex mutex_;
  std::map<std::string, Kept, std::less<>> by_identity_;
  ipc::Server server_;  ///< Last, so that it stops first.
};

}  // namespace muster::mapreduce
