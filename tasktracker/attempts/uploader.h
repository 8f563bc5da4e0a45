/// Sends tasks' output to the jobtracker as it grows. An Endpoint of its own, so that reading spool
/// files never delays a heartbeat. The AttemptSupervisor owns it; its functions only post work.
///
/// Streams take turns, a chunk at a time, so one task's flood does not keep another's line waiting.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <muster/common/transfer_protocol.h>
#include <muster/ipc/endpoint.h>
#include <muster/ipc/proxy.h>

#include "common/protocol/transfer_window.h"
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
    bool may_send() const;

    OutputOwner owner;
    OutputExtent extent;
    UploadCursor cursor;
    bool queued = false;
    bool complete = false;
    std::string error;  ///< Why it was given up.
    bool refused = false;
  };
  /// A chunk that is on its way. Its upload may have been dropped meanwhile.
  struct Chunk {
    Key key;
    std::weak_ptr<Upload> upload;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  void update(const OutputOwner& owner, OutputExtent extent, bool complete);
  void resume(const Key& key);
  void after_batch() override;
  void send_chunk(const Key& key, const std::shared_ptr<Upload>& upload);
  void on_reply(const Chunk& chunk, const ipc::Future<PutOutputReply>& reply);
  /// `next` is where the jobtracker wants the stream to go on.
  void end_chunk(const Chunk& chunk, std::uint64_t next);
  void report_if_done(AttemptId id);
  void erase(AttemptId id);

  Done done_;
  Refused refused_;
  ipc::Proxy<TransferProtocol> jobtracker_;
  std::map<Key, std::shared_ptr<Upload>> uploads_;
  std::deque<Key> queue_;
  TransferWindow window_;
  std::string last_failure_;
};

}  // namespace muster::tasktracker
