#include "jobtracker/store/blobs/shipped_files.h"

#include <gmock/gmock.h>

#include "jobtracker/base/request.h"
#include "jobtracker/store/blobs/folder_blobs.h"
#include "tests/e2e/support/scratch.h"

namespace muster::jobtracker {
namespace {

class Shipped : public testing::Test {
 protected:
  std::uint64_t put(std::uint64_t offset, const std::string& data) {
    return files.put({.upload = 7, .sha256 = abc, .size = 3, .offset = offset, .data = data}, {ana})
        .next;
  }

  /// As when no job uses the file.
  bool survives_removal() {
    files.mark_unused(abc);
    files.remove_if_unused(abc);
    return !files.hashes().empty();
  }

  static constexpr std::uint64_t ana = 1;
  static constexpr std::uint64_t bo = 2;
  const std::string abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  const e2e::Scratch scratch;
  FolderBlobs blobs{scratch.path()};
  ShippedFiles files{blobs};
};

TEST_F(Shipped, AFileExistsOnlyOnceItIsWholeAndARepeatedChunkCountsOnce) {
  EXPECT_EQ(put(2, "c"), 0U);
  EXPECT_EQ(put(0, "ab"), 2U);
  EXPECT_EQ(put(0, "ab"), 2U);
  EXPECT_EQ(files.find({abc}, ana), std::vector{abc});
  EXPECT_EQ(put(2, "c"), 3U);
  EXPECT_EQ(put(2, "c"), 3U);
  EXPECT_EQ(files.read(abc, 1, 99), "bc");
}

TEST_F(Shipped, ADamagedFileIsAskedForAndStaysUntilAllOfTheGoodCopyHasCome) {
  scratch.write("files/" + abc, "abd");
  EXPECT_EQ(files.find({abc}, ana), std::vector{abc});
  EXPECT_EQ(put(2, "c"), 0U);
  EXPECT_EQ(put(0, "a"), 1U);
  EXPECT_EQ(put(1, "b"), 2U);
  EXPECT_EQ(files.read(abc, 0, 99), "abd");
  EXPECT_EQ(put(2, "c"), 3U);
  EXPECT_EQ(files.read(abc, 0, 99), "abc");
  EXPECT_THAT(files.find({abc}, ana), testing::IsEmpty());
}

TEST_F(Shipped, OneWhoMustSendAllGainsNothingFromTheStoredCopyOrAnothersUpload) {
  const ShippedFiles::Sender stranger{bo, "bo", true};
  put(0, "ab");
  EXPECT_EQ(files.put({7, abc, 3, 2, "c"}, stranger).next, 0U);
  put(2, "c");
  EXPECT_EQ(files.put({7, abc, 3, 0, "a"}, stranger).next, 1U);
  EXPECT_FALSE(files.put({7, abc, 1, 0, "a"}, stranger).is_stored);
  EXPECT_THROW(files.put({7, abc, 3, 1, "xx"}, stranger), Refusal);
  EXPECT_TRUE(files.put({7, abc, 3, 0, "abc"}, stranger).is_stored);
  EXPECT_EQ(files.hashes(), std::vector{abc});
}

TEST_F(Shipped, OtherBytesThanAnnouncedLeaveNothing) {
  EXPECT_THROW(put(0, "abd"), Refusal);
  EXPECT_THAT(files.hashes(), testing::IsEmpty());
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path() / "files/incoming"));
  EXPECT_THROW(files.hold({abc}, ana), Refusal);
  EXPECT_THROW(files.read("../store.db", 0, 99), Refusal);
}

TEST_F(Shipped, AFileStaysFromItsUploadUntilItsJobIsAnswered) {
  put(0, "abc");
  EXPECT_TRUE(survives_removal());
  auto held = files.hold({abc}, ana);
  EXPECT_TRUE(survives_removal());
  held.reset();
  EXPECT_FALSE(survives_removal());
}

TEST_F(Shipped, OneClientsJobsDoNotEndThePromiseToAnother) {
  put(0, "abc");
  EXPECT_THAT(files.find({abc}, bo), testing::IsEmpty());
  files.hold({abc}, ana);
  files.hold({abc}, ana);
  EXPECT_TRUE(survives_removal());
  files.hold({abc}, bo);
  EXPECT_FALSE(survives_removal());
}

TEST_F(Shipped, AJobThatComesAndIsAnsweredBetweenTheStepsOfARemovalKeepsItsFile) {
  put(0, "abc");
  files.hold({abc}, ana);
  files.mark_unused(abc);
  files.hold({abc}, bo);
  files.remove_if_unused(abc);
  EXPECT_EQ(files.hashes(), std::vector{abc});
}

TEST_F(Shipped, OnlyTheUploadsOfAnEarlierStartAreSweptAway) {
  put(0, "a");
  files.expire();
  EXPECT_EQ(put(1, "b"), 2U);
  ShippedFiles(blobs).expire();
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path() / "files/incoming"));
  EXPECT_THROW(put(2, "c"), Refusal);
  EXPECT_THAT(files.hashes(), testing::IsEmpty());
}

}  // namespace
}  // namespace muster::jobtracker
