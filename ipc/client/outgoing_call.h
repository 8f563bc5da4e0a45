/// What a ClientConnection needs of a call that it carries. The connection holds the call until it
/// has reported one outcome to it, from any thread. proxy/client_call.h implements it.
#pragma once

#include <memory>

#include "ipc/base/failure.h"
#include "ipc/transport/body.h"

namespace muster::ipc {

class ClientConnection;

class OutgoingCall {
 public:
  virtual ~OutgoingCall() = default;

  /// Without `milliseconds_left`, which the sender fills in.
  virtual CallHeader header() const = 0;
  virtual const Body& arguments() const = 0;
  virtual bool is_one_way() const = 0;

  /// Says where the attempt can be cancelled.
  virtual void on_started(const std::shared_ptr<ClientConnection>& connection,
                          std::uint64_t id) = 0;

  // The outcomes.
  virtual void on_reply(std::string_view result) = 0;
  virtual void on_sent_one_way() = 0;
  virtual void on_failure(const Failure& failure) = 0;
  /// The server closed the connection without having looked at the call.
  virtual void on_goodbye() = 0;
};

}  // namespace muster::ipc
