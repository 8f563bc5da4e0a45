/// Hands the pieces of a stream from a client to her job's task. Each side's call is held until the
/// other's has come, so a slow task slows its client, and nothing is buffered or stored. Both name
/// the offset, and so may repeat any call, also after a restart. The JobTracker owns it, on its
/// thread.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <muster/ipc/endpoint.h>

#include "common/protocol/task_call.h"

namespace muster::jobtracker {

class InputRelay {
 public:
  explicit InputRelay(const ipc::Endpoint& timers) : timers_(timers) {}

  /// A piece for somebody else's job is never taken.
  ipc::Future<OfferInputReply> offer(const std::string& user, InputPiece piece);
  ipc::Future<TaskCallReply> take(const std::string& owner, JobId job, std::uint64_t offset);

 private:
  template <class Reply>
  struct HeldCall {
    InputPiece piece;  ///< That it brings, or asks for.
    ipc::Promise<Reply> reply;
    ipc::TimerId timer{};
  };

  using Key = std::pair<std::string, JobId>;  ///< The user and her job.
  template <class Reply>
  using HeldCalls = std::map<Key, HeldCall<Reply>>;

  template <class Reply>
  ipc::Future<Reply> hold(HeldCalls<Reply>& calls, const std::string& user, InputPiece piece);
  template <class Reply>
  void answer(HeldCalls<Reply>& calls, const Key& key, Reply reply);
  void match(const Key& key);

  const ipc::Endpoint& timers_;
  HeldCalls<OfferInputReply> offers_;
  HeldCalls<TaskCallReply> takers_;
};

}  // namespace muster::jobtracker
