/// The bytes on a connection, as docs/wire.md lays them out. Pure: no socket, thread or clock.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include <muster/ipc/protocol.h>

namespace muster::ipc {

enum class FrameKind : std::uint8_t {
  call = 1,
  one_way = 2,
  reply = 3,
  error = 4,
  cancel = 5,
  ping = 6,
  pong = 7,
  goodbye = 8,
};

/// The length of the payload, the kind and the call's id.
inline constexpr std::size_t frame_header_bytes = 4 + 1 + 8;
/// Of a protocol, a method or an endpoint.
inline constexpr std::size_t max_name_bytes = 255;

struct Frame {
  FrameKind kind{};
  std::uint64_t id = 0;
  std::string_view payload;
  /// If set, it keeps the payload alive and unchanged, so whoever needs that later can share it.
  std::shared_ptr<const void> owner;
};

/// From this size on, a copy of a payload costs more than to share it.
inline constexpr std::size_t large_payload_bytes = 64 << 10;

/// What precedes the arguments in the payload of a call.
struct CallHeader {
  std::uint64_t client_id = 0;
  std::uint64_t fencing_token = 0;
  /// 0 for no deadline.
  std::uint32_t milliseconds_left = 0;
  ProtocolId protocol{};
  std::string_view method;
  std::string_view endpoint;

  std::size_t encoded_size() const;
};

/// The peer does not speak this protocol, so its connection must close.
class WireError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class FrameTooLarge : public WireError {
 public:
  FrameTooLarge(std::uint64_t id, std::size_t bytes, std::size_t limit);

  std::uint64_t id() const { return id_; }

 private:
  std::uint64_t id_;
};

/// What each side sends first.
std::string preamble(Engine engine);
/// These two leave out a payload that has an owner, for the caller to send after `out`.
void append_frame(std::string& out, const Frame& frame);
/// The frame's payload is the arguments.
void append_call(std::string& out, const Frame& frame, const CallHeader& header);
/// Takes the header off the front of `payload`. Throws WireError.
CallHeader take_call_header(std::string_view& payload);

/// Cuts a stream into its preamble and frames. It copies only a frame that comes in pieces, and
/// then uses memory for what has come, not for what the length promises.
class FrameReader {
 public:
  explicit FrameReader(std::size_t max_payload_bytes) : max_payload_bytes_(max_payload_bytes) {}

  /// `bytes` must stay valid until next() has returned nothing.
  void feed(std::string_view bytes) { input_ = bytes; }
  /// The frame is valid until the next call. Throws WireError.
  std::optional<Frame> next();

  /// Where the rest of a large frame goes, so that it can be received there and need not be fed.
  /// Empty unless much is missing. It is valid until the next call of a method.
  std::span<char> room();
  void note_received(std::size_t bytes) { pieces_size_ += bytes; }
  /// An owner for the payload of the last frame, if that is large and has come in pieces.
  std::shared_ptr<const void> take_owner();

  /// Whether any of what was fed is still to be read.
  bool has_input() const { return !input_.empty(); }

  /// Whether the preamble has come. next() reads it too, if that is still to do. Throws WireError.
  bool read_preamble();
  /// Known once the preamble has been read.
  std::optional<Engine> engine() const { return engine_; }
  std::size_t buffered_bytes() const { return pieces_size_; }
  /// Frees the buffer, unless it holds part of a frame.
  void trim();

 private:
  /// The first `size` bytes that have not been consumed, if that many have come.
  std::optional<std::string_view> peek(std::size_t size);
  void consume(std::size_t size);
  void reserve(std::size_t capacity);
  std::string_view pieces() const { return {pieces_.get(), pieces_size_}; }

  std::size_t max_payload_bytes_;
  std::optional<Engine> engine_;
  std::string_view input_;
  std::unique_ptr<char[]> pieces_;
  std::size_t pieces_size_ = 0;
  std::size_t pieces_capacity_ = 0;
  std::size_t wanted_ = 0;  ///< The size at which they are whole.
  bool pieces_consumed_ = false;
};

}  // namespace muster::ipc
