/// A socket that carries frames, through TLS or not: what a client's and a server's connection
/// share.
///
/// Its Reactor reads it. Any thread may write: the writer sends by itself while the socket takes
/// the bytes, and leaves the rest to the reactor. That is the Responder: a role, not a thread.
/// It must be closed before its reactor stops, and may then be held for as long as anyone likes.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "ipc/base/failure.h"
#include "ipc/transport/frame.h"
#include "ipc/transport/outbox.h"
#include "ipc/transport/reactor.h"
#include "ipc/transport/tls.h"

namespace muster::ipc {

class Channel : public std::enable_shared_from_this<Channel> {
 public:
  struct Limits {
    std::size_t frame_bytes;
    /// With more than this unsent, it reads nothing until the peer has caught up.
    std::size_t pause_reading_bytes = SIZE_MAX;
    /// With more than this unsent, it closes.
    std::size_t unsent_bytes = SIZE_MAX;
  };

  virtual ~Channel() = default;

  // Any thread.

  /// Writes what is unsent, now. A WriteBatch ends with this.
  void flush();
  std::size_t unsent_bytes() const { return unsent_bytes_.load(std::memory_order_relaxed); }

  // The reactor's thread.

  /// Ends it, after one last try to write. Calls on_close(), once.
  void close(const Failure& reason);
  std::size_t buffered_bytes() const { return unsent_bytes() + frames_.buffered_bytes(); }
  /// When it was opened, or last had something to read.
  Clock::time_point last_heard() const { return last_heard_; }

 protected:
  Channel(Reactor& reactor, Limits limits);

  // Any thread. After close() or finish(), frames are dropped.

  /// Queues a frame. It makes no system call, so a caller may hold its own lock; transmit()
  /// follows.
  void enqueue(const Frame& frame, const CallHeader* header = nullptr);
  void enqueue_preamble(Engine engine);
  /// Writes what is queued, now or with this thread's WriteBatch.
  void transmit();
  void send(const Frame& frame);

  // The reactor's thread.

  /// `tls` may be null.
  void open(Descriptor socket, std::unique_ptr<TlsSession> tls);
  /// Writes what is unsent, ignores what arrives, and closes when the peer does, or soon after.
  void finish();
  /// Whether, since it was last asked, a frame has arrived or 16 KiB have moved. Also frees the
  /// buffers that are not in use.
  bool take_progress();
  std::string tls_identity() const;
  /// Within on_frame(): see FrameReader::take_owner().
  std::shared_ptr<const void> take_owner_of_frame() { return frames_.take_owner(); }

  /// Frames can be sent from here on.
  virtual void on_established() = 0;
  /// The peer's preamble has come.
  virtual void on_preamble(Engine /*engine*/) {}
  /// May throw WireError.
  virtual void on_frame(const Frame& frame) = 0;
  virtual void on_oversized(const FrameTooLarge& /*error*/) {}
  /// After the last frame of one read.
  virtual void on_read_done() {}
  virtual void on_close(const Failure& reason) = 0;

  template <class Derived>
  std::shared_ptr<Derived> shared_as() {
    return std::static_pointer_cast<Derived>(shared_from_this());
  }
  Reactor& reactor() const { return reactor_; }

 private:
  void on_readable();
  void on_writable();
  void read_socket();
  void receive(std::string_view bytes);
  std::string_view decrypt(std::string_view bytes);
  void read_frames(std::string_view bytes);
  void await_input();

  // These need the lock.
  void write_unsent();
  std::string_view next_bytes_to_write();
  void drop_output();
  void count_unsent();
  void join_write_batch();
  void close_later(Clock::time_point when, Failure reason);

  Reactor& reactor_;
  const Limits limits_;

  // Of the reactor's thread.
  FrameReader frames_;
  Clock::time_point last_heard_ = Clock::now();
  std::size_t progress_bytes_ = 0;
  bool reading_paused_ = false;

  // Changed by the reactor's thread alone, under the lock.
  std::mutex mutex_;
  std::optional<WatchedSocket> socket_;
  std::unique_ptr<TlsSession> tls_;
  bool established_ = false;
  bool finishing_ = false;
  bool closed_ = false;

  // Under the lock.
  Outbox plain_;
  Outbox encrypted_;
  bool output_ended_ = false;
  bool awaiting_room_ = false;
  std::size_t gathered_frames_ = 0;
  bool in_write_batch_ = false;
  bool batch_timer_set_ = false;
  std::atomic<std::size_t> unsent_bytes_ = 0;
};

}  // namespace muster::ipc
