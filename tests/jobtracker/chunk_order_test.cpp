#include "jobtracker/service/chunk_order.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include "common/protocol/transfer_window.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;

TEST(ChunkOrder, ChunksAreWrittenInOrderHoweverTheyArrive) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    ChunkOrder order(1h);
    std::atomic<std::uint64_t> stored = 0;
    std::vector<std::uint64_t> offsets{0, 1, 2, 3, 4, 5};
    std::ranges::shuffle(offsets, random);
    std::vector<std::future<std::uint64_t>> replies;
    replies.reserve(offsets.size());
    for (const std::uint64_t offset : offsets) {
      replies.push_back(std::async(std::launch::async, [&, offset] {
        return order.in_turn("a", offset, [&] { return stored == offset ? ++stored : +stored; });
      }));
    }
    for (std::size_t at = 0; at < offsets.size(); ++at)
      EXPECT_EQ(replies[at].get(), offsets[at] + 1);
  }
}

TEST(ChunkOrder, AChunkAfterOneThatNeverComesIsAnsweredWithTheGap) {
  ChunkOrder order(1ms);
  EXPECT_EQ(order.in_turn("a", 5, [] { return 2U; }), 2U);
}

TEST(UploadCursor, GoesBackToTheFirstGapOnceEveryReplyIsIn) {
  UploadCursor cursor;
  for (int chunk = 0; chunk < 3; ++chunk) cursor.on_sent(10);
  cursor.on_reply(10, 10);
  EXPECT_FALSE(cursor.is_going_back());
  cursor.on_reply(20, 0);
  EXPECT_TRUE(cursor.is_going_back());
  cursor.on_reply(30, 10);
  EXPECT_FALSE(cursor.is_going_back());
  EXPECT_EQ(cursor.offset(), 0U);
}

}  // namespace
}  // namespace muster::jobtracker
