/// One client's connection to a Server: turns its frames into calls, and their answers into frames.
/// It lives on its Reader's thread, but for reply(). The Reader holds it, and so do its calls.
#pragma once

#include <mutex>
#include <unordered_map>

#include "ipc/server/dispatcher.h"
#include "ipc/transport/channel.h"

namespace muster::ipc {

class Reader;

class ServerConnection final : public Channel, public Origin {
 public:
  ServerConnection(Reader& reader, Address peer);

  void start(Descriptor socket);
  /// Closes it if it has been silent for too long. Time counts in ticks, so that a pause of this
  /// process is not held against the peer.
  void tick(Duration period);

  /// Sends a goodbye frame, which tells the client that its unanswered calls did not run and may be
  /// repeated on a new connection. Does nothing, and returns false, while calls are in flight.
  bool say_goodbye();
  /// Says goodbye if it can, and closes once all has been written.
  void drain();

  bool idle() const;
  /// Whether it has no call in flight but long polls, and nothing to write.
  bool can_make_way() const;
  /// Answers the long polls "busy", says goodbye and closes.
  void make_way();

  bool greeted() const { return greeted_; }
  /// Also during the handshake.
  bool belongs_to(std::string_view identity) const;

  void reply(std::uint64_t id, const Body& result) override;
  void reply(std::uint64_t id, const Failure& failure) override;

 private:
  void on_established() override;
  void on_preamble(Engine chosen) override;
  void on_frame(const Frame& frame) override;
  void on_oversized(const FrameTooLarge& error) override;
  void on_read_done() override;
  void on_close(const Failure& reason) override;

  void on_call(Frame frame);
  void on_cancel(std::uint64_t id);
  void answer(const Frame& frame);

  Reader& reader_;
  bool is_stranger_ = false;
  bool greeted_ = false;
  Duration silence_{};
  /// Has calls from the read that is under way.
  std::shared_ptr<CallQueue> queue_to_wake_;

  mutable std::mutex calls_mutex_;
  std::unordered_map<std::uint64_t, std::shared_ptr<EncodedCall>> unanswered_;
  /// Its long polls have had their one answer.
  bool made_way_ = false;
};

}  // namespace muster::ipc
