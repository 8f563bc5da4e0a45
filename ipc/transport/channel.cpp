#include "ipc/transport/channel.h"

#include <cerrno>
#include <system_error>
#include <vector>

#include <sys/socket.h>

#include <muster/ipc/write_batch.h>

namespace muster::ipc {
namespace {

constexpr std::size_t read_bytes = 256 << 10;
/// Encrypted at a time, and the most that a WriteBatch holds back.
constexpr std::size_t write_bytes = 64 << 10;
/// A WriteBatch holds back no more frames than this. If it held all that are in flight, the two
/// sides would take turns, each idle while the other works.
constexpr std::size_t max_gathered_frames = 32;
constexpr std::size_t bytes_that_are_progress = 16 << 10;
/// Closing a socket with unread input resets it, and the peer may lose what was last sent.
constexpr auto linger_time = std::chrono::seconds(1);

/// One for each reactor and not for each connection, so that an idle connection has no buffer.
struct ReadBuffers {
  char received[read_bytes];
  char decrypted[read_bytes + 2 * TlsSession::record_bytes];
};

ReadBuffers& read_buffers() {
  thread_local const auto buffers = std::make_unique_for_overwrite<ReadBuffers>();
  return *buffers;
}

/// The channel whose last frame of a read this thread is handling. What that frame causes has
/// nothing more to wait for, so it is written before the call is cleaned up and the batch ends.
thread_local const Channel* channel_at_last_frame = nullptr;

/// This thread's nested WriteBatches, and the channels whose frames they hold back.
thread_local int open_write_batches = 0;
thread_local std::vector<std::shared_ptr<Channel>> batched_channels;

Failure lost(std::string why) { return {ErrorCode::connection_lost, std::move(why)}; }

}  // namespace

Channel::Channel(Reactor& reactor, Limits limits)
    : reactor_(reactor), limits_(limits), frames_(limits.frame_bytes) {}

void Channel::open(Descriptor socket, std::unique_ptr<TlsSession> tls) {
  try {
    const std::lock_guard lock(mutex_);
    tls_ = std::move(tls);
    socket_.emplace(reactor_, std::move(socket));
  } catch (const std::runtime_error& error) {
    close(lost(error.what()));
    return;
  }
  receive({});
  await_input();
}

void Channel::close(const Failure& reason) {
  if (closed_) return;
  const auto keep_alive = shared_from_this();
  {
    const std::lock_guard lock(mutex_);
    write_unsent();
    drop_output();
    closed_ = true;
    socket_.reset();
  }
  on_close(reason);
}

void Channel::finish() {
  const std::lock_guard lock(mutex_);
  finishing_ = true;
  write_unsent();
}

void Channel::close_later(Clock::time_point when, Failure reason) {
  reactor_.schedule(when, [weak = weak_from_this(), reason = std::move(reason)] {
    if (const auto self = weak.lock()) self->close(reason);
  });
}

bool Channel::take_progress() {
  frames_.trim();
  const std::lock_guard lock(mutex_);
  plain_.trim();
  encrypted_.trim();
  if (progress_bytes_ < bytes_that_are_progress) return false;
  progress_bytes_ = 0;
  return true;
}

std::string Channel::tls_identity() const { return tls_ ? tls_->identity() : std::string(); }

// Reading

void Channel::await_input() {
  if (closed_) return;
  {
    const std::lock_guard lock(mutex_);
    reading_paused_ = awaiting_room_ && unsent_bytes() > limits_.pause_reading_bytes;
  }
  if (!reading_paused_)
    socket_->await_readable([self = shared_from_this()] { self->on_readable(); });
}

void Channel::on_readable() {
  if (!tls_ || established_) return read_socket();
  // A handshake costs as much as dozens of calls, and after a restart all peers want one at once.
  reactor_.post_in_slices([self = shared_from_this()] { self->read_socket(); });
}

void Channel::read_socket() {
  if (closed_) return;
  const std::span<char> in_place = tls_ || finishing_ ? std::span<char>{} : frames_.room();
  const std::span<char> buffer = in_place.empty() ? read_buffers().received : in_place;
  const ssize_t size = ::recv(socket_->number(), buffer.data(), buffer.size(), 0);
  if (size > 0) {
    last_heard_ = Clock::now();
    progress_bytes_ += finishing_ ? 0 : size;
    if (!in_place.empty()) frames_.note_received(size);
    if (!finishing_)
      receive({buffer.data(), in_place.empty() ? static_cast<std::size_t>(size) : 0});
  } else if (size == 0) {
    close(lost("closed by the peer"));
  } else if (errno != EAGAIN && errno != EINTR) {
    close(lost(std::generic_category().message(errno)));
  }
  await_input();
}

void Channel::receive(std::string_view bytes) {
  const WriteBatch batch;
  try {
    if (tls_) bytes = decrypt(bytes);
    if (!established_ && (!tls_ || tls_->established())) {
      {
        const std::lock_guard lock(mutex_);
        established_ = true;
      }
      on_established();
    }
    read_frames(bytes);
  } catch (const FrameTooLarge& error) {
    on_oversized(error);
    close({ErrorCode::bad_reply, error.what()});
  } catch (const WireError& error) {
    close({ErrorCode::bad_reply, error.what()});
  } catch (const AccessDenied& error) {
    close({error.code(), error.what()});
  }
  channel_at_last_frame = nullptr;
  on_read_done();
}

std::string_view Channel::decrypt(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  const std::size_t before = encrypted_.size();
  bytes = tls_->decrypt(bytes, read_buffers().decrypted, encrypted_.tail());
  if (encrypted_.size() > before) write_unsent();
  return bytes;
}

void Channel::read_frames(std::string_view bytes) {
  frames_.feed(bytes);
  if (!frames_.engine()) {
    if (!frames_.read_preamble()) return;
    on_preamble(*frames_.engine());
  }
  while (!closed_ && !finishing_) {
    const auto frame = frames_.next();
    if (!frame) return;
    progress_bytes_ = bytes_that_are_progress;
    if (!frames_.has_input()) channel_at_last_frame = this;
    on_frame(*frame);
  }
}

// Writing

void Channel::enqueue_preamble(Engine engine) {
  const std::lock_guard lock(mutex_);
  plain_.tail() += preamble(engine);
  count_unsent();
}

void Channel::enqueue(const Frame& frame, const CallHeader* header) {
  const std::lock_guard lock(mutex_);
  if (output_ended_ || finishing_) return;
  if (unsent_bytes() > limits_.unsent_bytes) {
    drop_output();
    close_later(Clock::now(), {ErrorCode::busy, "the peer does not read its replies"});
    return;
  }
  header ? append_call(plain_.tail(), frame, *header) : append_frame(plain_.tail(), frame);
  if (frame.owner) plain_.append_payload(frame);
  count_unsent();
}

void Channel::transmit() {
  const std::lock_guard lock(mutex_);
  const bool ends_read = channel_at_last_frame == this;
  if (ends_read) channel_at_last_frame = nullptr;
  if (ends_read || open_write_batches == 0 || unsent_bytes() >= write_bytes ||
      ++gathered_frames_ >= max_gathered_frames) {
    write_unsent();
  } else if (!in_write_batch_ && !output_ended_) {
    join_write_batch();
  }
}

void Channel::send(const Frame& frame) {
  enqueue(frame);
  transmit();
}

void Channel::join_write_batch() {
  in_write_batch_ = true;
  batched_channels.push_back(shared_from_this());
  if (Reactor::on_any_reactor() || std::exchange(batch_timer_set_, true)) return;
  // Any other thread may block before its batch ends. Rounding lets channels share a wake-up.
  const auto due = std::chrono::floor<std::chrono::milliseconds>(Clock::now());
  reactor_.schedule(due + std::chrono::milliseconds(2), [self = shared_from_this()] {
    const std::lock_guard lock(self->mutex_);
    self->batch_timer_set_ = false;
    self->in_write_batch_ = false;
    self->write_unsent();
  });
}

WriteBatch::WriteBatch() { ++open_write_batches; }

WriteBatch::~WriteBatch() {
  if (open_write_batches == 1) flush();
  --open_write_batches;
}

void WriteBatch::flush() {
  if (open_write_batches == 0) return;
  for (const auto& channel : batched_channels) channel->flush();
  batched_channels.clear();
}

void Channel::flush() {
  const std::lock_guard lock(mutex_);
  in_write_batch_ = false;
  write_unsent();
}

void Channel::on_writable() {
  {
    const std::lock_guard lock(mutex_);
    awaiting_room_ = false;
    const std::size_t before = unsent_bytes();
    write_unsent();
    // The socket was full, so the peer has read what went into it now.
    progress_bytes_ += before - std::min(before, unsent_bytes());
  }
  if (reading_paused_) await_input();
}

void Channel::write_unsent() {
  gathered_frames_ = 0;
  if (!socket_ || output_ended_ || awaiting_room_) return;
  for (auto bytes = next_bytes_to_write(); !bytes.empty(); bytes = next_bytes_to_write()) {
    const ssize_t size = ::send(socket_->number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (size >= 0) {
      (tls_ ? encrypted_ : plain_).consume(size);
    } else if (errno == EAGAIN) {
      awaiting_room_ = true;
      reactor_.post([self = shared_from_this()] {
        if (self->socket_) self->socket_->await_writable([self] { self->on_writable(); });
      });
      break;
    } else if (errno != EINTR) {
      drop_output();  // The reading side closes, after it has seen what the peer last sent.
    }
  }
  count_unsent();
  if (finishing_ && !awaiting_room_) {
    ::shutdown(socket_->number(), SHUT_WR);
    drop_output();
    close_later(Clock::now() + linger_time, lost("finished"));
  }
}

std::string_view Channel::next_bytes_to_write() {
  if (!tls_) return plain_.front();
  if (established_ && encrypted_.size() == 0 && plain_.size() > 0) {
    const std::string_view piece = plain_.front().substr(0, write_bytes);
    tls_->encrypt(piece, encrypted_.tail()) ? plain_.consume(piece.size()) : drop_output();
  }
  return encrypted_.front();
}

void Channel::drop_output() {
  output_ended_ = true;
  for (Outbox* const outbox : {&plain_, &encrypted_}) {
    *outbox = {};
    outbox->trim();
  }
  count_unsent();
}

void Channel::count_unsent() {
  unsent_bytes_.store(plain_.size() + encrypted_.size(), std::memory_order_relaxed);
}

}  // namespace muster::ipc
