// Whatever the stream, and however the network cuts it up, the FrameReader must give the same
// frames and the same verdict, hold no more than one frame, and agree with the writer.
#include <cstdint>
#include <vector>

#include "ipc/transport/frame.h"
#include "tests/fuzz/require.h"

namespace muster::ipc {
namespace {

constexpr std::size_t payload_limit = 1000;

struct Reading {
  /// What was understood, written out again.
  std::string rewritten;
  bool refused = false;

  bool operator==(const Reading&) const = default;
};

void rewrite(std::string& out, Frame frame) {
  require(frame.payload.size() <= payload_limit);
  if (frame.kind == FrameKind::call || frame.kind == FrameKind::one_way) {
    const CallHeader header = take_call_header(frame.payload);
    append_call(out, frame, header);
  } else {
    append_frame(out, frame);
  }
}

/// `cuts` gives the lengths of the pieces, over and over. An odd one is followed by a trim().
Reading read_in_pieces(std::string_view stream, const std::vector<std::size_t>& cuts) {
  FrameReader reader(payload_limit);
  Reading reading;
  try {
    for (std::size_t turn = 0; !stream.empty(); ++turn) {
      // A block of its own, so that ASan notices if the reader keeps a view of it.
      const std::string_view next = stream.substr(0, cuts[turn % cuts.size()]);
      const std::vector<char> piece(next.begin(), next.end());
      stream.remove_prefix(piece.size());

      reader.feed({piece.data(), piece.size()});
      if (!reader.engine() && reader.read_preamble())
        reading.rewritten = preamble(*reader.engine());
      while (const auto frame = reader.next()) rewrite(reading.rewritten, *frame);
      require(reader.buffered_bytes() < frame_header_bytes + payload_limit);
      if (piece.size() % 2 == 1) reader.trim();
    }
  } catch (const WireError&) {
    reading.refused = true;
  }
  return reading;
}

}  // namespace
}  // namespace muster::ipc

/// The input is four bytes that say how to cut the stream, and then the stream.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace muster::ipc;
  using muster::require;
  if (size < 4) return -1;
  const std::vector<std::size_t> cuts{data[0] + 1U, data[1] + 1U, data[2] + 1U, data[3] + 1U};
  const std::string_view stream(reinterpret_cast<const char*>(data) + 4, size - 4);

  const Reading whole = read_in_pieces(stream, {stream.size()});
  require(stream.starts_with(whole.rewritten));
  require(whole.refused ||
          stream.size() - whole.rewritten.size() < frame_header_bytes + payload_limit);
  require(read_in_pieces(stream, cuts) == whole);
  return 0;
}
