// `forget` deletes no more than was meant.
#include <nlohmann/json.hpp>

#include "tests/e2e/support/team.h"

namespace muster::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

/// Job 1 is the owner's and job 2 is ana's; both have ended. The owner's job 3 has not.
class Forget : public TeamTest {
 protected:
  void SetUp() override {
    start_jobtracker();
    add_user("ana");
    submit({"--name", "mine", "--", "true"});
    as("ana", {"submit", "--name", "hers", "--", "true"});
    submit({"--", "true"});
    ASSERT_THAT(jobclient({"kill", "1", "2"}), Exits(0));
  }
};

TEST_F(Forget, AnAgeNeedsAClearUnit) {
  for (const char* age : {"7", "0.000001", "7 "}) {
    EXPECT_THAT(jobclient({"forget", "--older-than", age}), Refuses(2, "needs a unit"));
  }
  EXPECT_THAT(jobclient({"forget", "--older-than", "3M"}), Refuses(2, "minutes or months"));
  EXPECT_THAT(jobclient({"forget", "--older-than", "3m"}), Exits(0));
  EXPECT_THAT(json({"list"}), SizeIs(3));
}

TEST_F(Forget, AnAdminTakesOtherUsersJobsOnlyWithAllUsers) {
  const Result own = jobclient({"forget", "--older-than", "0s"});
  EXPECT_THAT(own.err, HasSubstr("forgot 1 job\n"));
  EXPECT_THAT(own.err, HasSubstr("left 1 job of other users; --all-users"));
  EXPECT_THAT(json({"list"}), SizeIs(2));
  EXPECT_THAT(as("ana", {"forget", "--older-than", "0s", "--all-users"}), Refuses(4, "admins"));
  EXPECT_THAT(jobclient({"forget", "2", "--all-users"}), Refuses(2, "--older-than"));
  EXPECT_THAT(json({"forget", "--older-than", "0s", "--all-users"}).at("jobs"), ElementsAre(2));
  EXPECT_THAT(json({"list"}), SizeIs(1));
}

TEST_F(Forget, ADryRunListsTheJobsAndDeletesNone) {
  const Result result = jobclient({"forget", "--older-than", "0s", "--all-users", "--dry-run"});
  EXPECT_THAT(lines_of(result.out),
              ElementsAre(StartsWith("2\thers\tana\t"), StartsWith("1\tmine\t")));
  EXPECT_THAT(result.err, HasSubstr("would forget 2 jobs"));

  const nlohmann::json report = json({"forget", "1", "--dry-run"});
  EXPECT_THAT(report.at("jobs"), ElementsAre(1));
  EXPECT_EQ(report.at("forgotten"), 0);
  EXPECT_THAT(jobclient({"forget", "3", "--dry-run"}), Refuses(2, "would keep job 3"));
  EXPECT_THAT(as("ana", {"forget", "1", "--dry-run"}), Refuses(4, "would keep job 1"));
  EXPECT_THAT(json({"list"}), SizeIs(3));
}

}  // namespace
}  // namespace muster::e2e
