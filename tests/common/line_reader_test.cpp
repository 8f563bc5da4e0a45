// Lines are the same however their text is cut into pieces.
#include "common/text/line_reader.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/protocol/limits.h"
#include "common/text/usage_error.h"

namespace muster {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

std::vector<std::string> lines_in_pieces(std::string_view text, std::size_t size,
                                         bool null = false) {
  std::vector<std::string> lines;
  const auto keep = [&lines](std::string_view line) { lines.emplace_back(line); };
  LineReader reader(null);
  for (std::size_t at = 0; at < text.size(); at += size) reader.feed(text.substr(at, size), keep);
  reader.finish(keep);
  return lines;
}

TEST(LineReading, TakesEveryEncodingAndLineEndInPiecesOfAnySize) {
  for (const std::string& text : {"a\n😀"s,
                                  "\xef\xbb\xbf"
                                  "a\r\n \r\n\n😀\r\n"s,
                                  "a\r😀\r"s,
                                  "\xff\xfe"
                                  "a\0\n\0\x3d\xd8\0\xde"s,
                                  "\xfe\xff\0a\0\r\0\n\xd8\x3d\xde\0"s}) {
    for (const std::size_t size : {1, 2, 3, 100}) {
      EXPECT_THAT(lines_in_pieces(text, size), ElementsAre("a", "😀")) << size;
    }
  }
  EXPECT_THAT(lines_in_pieces("a\r\n\0\0 \0b"s, 1, /*null=*/true), ElementsAre("a\r\n", " ", "b"));
}

TEST(LineReading, HoldsNoMoreThanTheLongestLine) {
  const std::string longest(limits::item_bytes, 'x');
  EXPECT_THAT(lines_in_pieces(longest + "\r\n", 1), ElementsAre(longest));
  EXPECT_THAT(lines_in_pieces("a\r" + longest + "\rb\rc", 1000),
              ElementsAre("a", longest, "b", "c"));
  LineReader reader;
  EXPECT_THROW(reader.feed("a\n" + longest + "xx", [](std::string_view /*line*/) {}), UsageError);
  EXPECT_EQ(reader.line_number(), 2U);
}

}  // namespace
}  // namespace muster
