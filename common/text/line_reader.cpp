#include "common/text/line_reader.h"

#include <fmt/core.h>

#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster {
namespace {

constexpr std::string_view little_endian_mark = "\xff\xfe";
constexpr std::string_view big_endian_mark = "\xfe\xff";
constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

/// None if more bytes are needed to tell.
std::optional<std::string> byte_order_mark(std::string_view start, bool at_end) {
  for (const std::string_view mark : {little_endian_mark, big_endian_mark, utf8_mark}) {
    if (start.starts_with(mark)) return std::string{mark};
    if (!at_end && mark.starts_with(start)) return std::nullopt;
  }
  return "";
}

/// How many of the bytes make whole characters of UTF-16.
std::size_t whole_utf16(std::string_view bytes, bool big_endian) {
  const std::size_t size = bytes.size() - bytes.size() % 2;
  const bool ends_in_half_pair = size > 0 && (bytes[size - (big_endian ? 2 : 1)] & 0xfc) == 0xd8;
  return ends_in_half_pair ? size - 2 : size;
}

void check_line_size(std::size_t bytes) {
  if (bytes <= limits::item_bytes) return;
  throw UsageError(
      fmt::format("the line is longer than {} bytes, the limit for an item; put large data in "
                  "files, and list their names",
                  limits::item_bytes));
}

}  // namespace

void LineReader::feed(std::string_view bytes, const Visit& visit) {
  const std::size_t seen = rest_.size();
  undecoded_ += bytes;
  decode(/*at_end=*/false);
  split(seen, visit);
  if (rest_.size() <= limits::item_bytes + 1) return;  // The 1 is for the CR of a CR LF.
  ends_in_cr_ = !has_lf_;
  split(0, visit);
  if (!rest_.empty()) check_line_size(rest_.size() - 1);
}

void LineReader::finish(const Visit& visit) {
  decode(/*at_end=*/true);
  ends_in_cr_ |= !has_lf_;
  split(0, visit);
  take(rest_, visit);
  rest_.clear();
}

void LineReader::decode(bool at_end) {
  if (!mark_) {
    mark_ = null_ ? "" : byte_order_mark(undecoded_, at_end);
    if (!mark_) return;
    undecoded_.erase(0, mark_->size());
  }
  const bool is_utf16 = mark_ == little_endian_mark || mark_ == big_endian_mark;
  const std::size_t size =
      is_utf16 && !at_end ? whole_utf16(undecoded_, mark_ == big_endian_mark) : undecoded_.size();
  rest_ += is_utf16 ? decode_text_file(*mark_ + undecoded_.substr(0, size)) : undecoded_;
  undecoded_.erase(0, size);
}

/// No line ends before `from`.
void LineReader::split(std::size_t from, const Visit& visit) {
  const std::string_view ends = null_ ? std::string_view{"\0", 1} : ends_in_cr_ ? "\r\n" : "\n";
  std::size_t begin = 0;
  for (auto end = rest_.find_first_of(ends, from); end != std::string::npos;
       end = rest_.find_first_of(ends, begin)) {
    has_lf_ |= !ends_in_cr_;
    take(std::string_view{rest_}.substr(begin, end - begin), visit);
    begin = end + 1;
  }
  rest_.erase(0, begin);
}

void LineReader::take(std::string_view line, const Visit& visit) {
  while (!null_ && line.ends_with('\r')) line.remove_suffix(1);
  if (line.find('\0') != std::string_view::npos) {
    throw UsageError(
        "there is a NUL byte, so this is not text; for the output of find -print0, give -0");
  }
  if (!(null_ ? line : trim(line)).empty()) {
    check_line_size(line.size());
    visit(line);
  }
  ++lines_;
}

}  // namespace muster
