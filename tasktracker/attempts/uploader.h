/// Sends tasks' output to the jobtracker as it grows. An Endpoint of its own, so that reading spool
/// files never delays a heartbeat. The AttemptSupervisor owns it; its functions only post work.
///
/// Streams take turns, a chunk at a time, so one task's flood does not keep another's line waiting.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <muster/common/transfer_protocol.h>
#include <muster/ipc/endpoint.h>
#include <muster/ipc/proxy.h>

#include "tasktracker/core/effects.h"
#include "tasktracker/process/attempt_messages.h"
#include "tasktracker/process/file_access.h"

namespace muster::tasktracker {

/// Whose output it is, and where its spool files are.
struct OutputOwner {
  AttemptId attempt{};
  StoreId store{};
  JobId job{};
  LaunchId launch{};
  std::string file_prefix;
  FileAccess access;
};

class Uploader final : public ipc::Endpoint {
 public:
  /// Called on the uploader's thread. `error` is empty if every byte is stored; `refused` says that
  /// the jobtracker will not have the stream, so that running the task again would not help.
  using Done = std::function<void(AttemptId id, std::string error, bool refused)>;
  /// Called on the uploader's thread if a stream is refused while its task still runs.
  using Refused = std::function<void(AttemptId id, RefusedOutput refused)>;

  Uploader(ipc::RpcService& service, Done done, Refused refused);
  ~Uploader() override { stop(); }

  /// Call before the first output.
  void connect(ipc::Target jobtracker);

  void grow(OutputOwner owner, std::vector<OutputExtent> streams);
  /// Gives the attempt's streams at their final size, and drops any other. Answered by Done.
  void finish(OutputOwner owner, std::vector<OutputExtent> streams);
  void abandon(AttemptId id);
  /// Has the jobtracker free what it holds of the stream.
  void discard(OutputOwner owner, Stream stream);

 private:
  using Key = std::pair<AttemptId, Stream>;

  struct Upload {
    OutputOwner owner;
    OutputExtent extent;
    std::uint64_t stored = 0;
    bool active = false;  ///< It is in the queue, or a call is under way.
    bool complete = false;
    std::string error;  ///< Why it was given up.
    bool refused = false;
  };

  void update(const OutputOwner& owner, OutputExtent extent, bool complete);
  void resume(const Key& key);
  void after_batch() override;
  void send_chunk(const Key& key, Upload& upload);
  void on_reply(const Key& key, const ipc::Future<PutOutputReply>& reply);
  void end_turn(const Key& key);
  void report_if_done(AttemptId id);
  void erase(AttemptId id);

  Done done_;
  Refused refused_;
  ipc::Proxy<TransferProtocol> jobtracker_;
  std::map<Key, Upload> uploads_;
  std::deque<Key> queue_;
  std::size_t under_way_ = 0;
  std::string last_failure_;
};

}  // namespace muster::tasktracker
