#include "ipc/transport/frame.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <boost/endian/conversion.hpp>

namespace muster::ipc {
namespace {

/// The name and the version of the wire format. The engine follows.
constexpr std::string_view wire_magic = "MRPC\x01";

/// A buffer has room for so many times what has come. The rest of it is not touched.
constexpr std::size_t most_growth = 32;

/// Writes big-endian numbers and short names into room that has been made for them.
class FieldWriter {
 public:
  FieldWriter(std::string& out, std::size_t size, std::size_t size_to_follow) {
    const std::size_t start = out.size();
    if (start + size + size_to_follow > out.capacity()) out.reserve(start + size + size_to_follow);
    out.resize(start + size);
    next_ = out.data() + start;
  }

  template <class Number>
  void number(Number value) {
    boost::endian::native_to_big_inplace(value);
    std::memcpy(next_, &value, sizeof value);
    next_ += sizeof value;
  }

  void name(std::string_view text) {
    number(static_cast<std::uint8_t>(text.size()));
    next_ += text.copy(next_, text.size());
  }

  void frame_header(const Frame& frame, std::size_t payload_bytes) {
    number(static_cast<std::uint32_t>(payload_bytes));
    number(static_cast<std::uint8_t>(frame.kind));
    number(frame.id);
  }

 private:
  char* next_;
};

std::string_view take_bytes(std::string_view& in, std::size_t size) {
  if (size > in.size()) throw WireError("a call's header is cut short");
  return std::exchange(in, in.substr(size)).substr(0, size);
}

template <class Number>
Number take_number(std::string_view& in) {
  Number value{};
  const std::string_view bytes = take_bytes(in, sizeof value);
  std::memcpy(&value, bytes.data(), bytes.size());
  return boost::endian::big_to_native(value);
}

std::string_view take_name(std::string_view& in) {
  return take_bytes(in, take_number<std::uint8_t>(in));
}

std::string_view part_to_copy(const Frame& frame) {
  return frame.owner ? std::string_view{} : frame.payload;
}

}  // namespace

FrameTooLarge::FrameTooLarge(std::uint64_t id, std::size_t bytes, std::size_t limit)
    : WireError("a message of " + std::to_string(bytes) + " bytes is over the limit of " +
                std::to_string(limit)),
      id_(id) {}

std::size_t CallHeader::encoded_size() const {
  return 8 + 8 + 4 + 4 + (1 + protocol.name.size()) + (1 + method.size()) + (1 + endpoint.size());
}

std::string preamble(Engine engine) { return std::string(wire_magic) + static_cast<char>(engine); }

void append_frame(std::string& out, const Frame& frame) {
  FieldWriter(out, frame_header_bytes, part_to_copy(frame).size())
      .frame_header(frame, frame.payload.size());
  out += part_to_copy(frame);
}

void append_call(std::string& out, const Frame& frame, const CallHeader& header) {
  FieldWriter writer(out, frame_header_bytes + header.encoded_size(), part_to_copy(frame).size());
  writer.frame_header(frame, header.encoded_size() + frame.payload.size());
  writer.number(header.client_id);
  writer.number(header.fencing_token);
  writer.number(header.milliseconds_left);
  writer.number(header.protocol.version);
  writer.name(header.protocol.name);
  writer.name(header.method);
  writer.name(header.endpoint);
  out += part_to_copy(frame);
}

CallHeader take_call_header(std::string_view& payload) {
  CallHeader header;
  header.client_id = take_number<std::uint64_t>(payload);
  header.fencing_token = take_number<std::uint64_t>(payload);
  header.milliseconds_left = take_number<std::uint32_t>(payload);
  header.protocol.version = take_number<std::uint32_t>(payload);
  header.protocol.name = take_name(payload);
  header.method = take_name(payload);
  header.endpoint = take_name(payload);
  return header;
}

std::optional<Frame> FrameReader::next() {
  if (!read_preamble()) return std::nullopt;
  auto header = peek(frame_header_bytes);
  if (!header) return std::nullopt;

  const std::size_t size = take_number<std::uint32_t>(*header);
  const auto kind = static_cast<FrameKind>(take_number<std::uint8_t>(*header));
  const auto id = take_number<std::uint64_t>(*header);
  if (kind < FrameKind::call || kind > FrameKind::goodbye) throw WireError("unknown kind of frame");
  if (size > max_payload_bytes_) throw FrameTooLarge(id, size, max_payload_bytes_);

  const auto whole = peek(frame_header_bytes + size);
  if (!whole) return std::nullopt;
  consume(whole->size());
  return Frame{kind, id, whole->substr(frame_header_bytes)};
}

bool FrameReader::read_preamble() {
  if (engine_) return true;
  const auto whole = peek(wire_magic.size() + 1);
  const std::string_view seen = whole.value_or(pieces());
  if (!wire_magic.starts_with(seen.substr(0, wire_magic.size()))) {
    throw WireError("the peer does not speak version 1 of Muster's RPC");
  }
  if (!whole) return false;
  const auto engine = static_cast<Engine>(whole->back());
  if (engine > Engine::strict_json) throw WireError("unknown engine");
  engine_ = engine;
  consume(whole->size());
  return true;
}

std::optional<std::string_view> FrameReader::peek(std::size_t size) {
  if (std::exchange(pieces_consumed_, false)) pieces_size_ = 0;
  if (pieces_size_ == 0 && input_.size() >= size) return input_.substr(0, size);

  if (pieces_size_ < size) {
    const std::size_t taken = std::min(size - pieces_size_, input_.size());
    const std::size_t needed = pieces_size_ + taken;
    if (needed > pieces_capacity_) reserve(std::min(size, most_growth * needed));
    input_.copy(pieces_.get() + pieces_size_, taken);
    pieces_size_ = needed;
    input_.remove_prefix(taken);
  }
  wanted_ = size;
  if (pieces_size_ < size) return std::nullopt;
  return pieces().substr(0, size);
}

void FrameReader::reserve(std::size_t capacity) {
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  pieces().copy(larger.get(), pieces_size_);
  pieces_ = std::move(larger);
  pieces_capacity_ = capacity;
}

std::span<char> FrameReader::room() {
  const std::size_t end = std::min(wanted_, pieces_capacity_);
  if (pieces_consumed_ || pieces_size_ == 0 || end < pieces_size_ + large_payload_bytes) return {};
  return {pieces_.get() + pieces_size_, end - pieces_size_};
}

std::shared_ptr<const void> FrameReader::take_owner() {
  if (!pieces_consumed_ || pieces_size_ < large_payload_bytes) return nullptr;
  pieces_size_ = pieces_capacity_ = 0;
  return std::shared_ptr<char[]>(std::move(pieces_));
}

void FrameReader::trim() {
  if (pieces_size_ > 0) return;
  pieces_.reset();
  pieces_capacity_ = 0;
}

void FrameReader::consume(std::size_t size) {
  if (pieces_size_ == 0) {
    input_.remove_prefix(size);
  } else {
    pieces_consumed_ = true;
  }
}

}  // namespace muster::ipc
