// Users' OS accounts and limits, and what they have used.
#include <csignal>

#include <nlohmann/json.hpp>

#include "tests/e2e/support/team.h"

namespace muster::e2e {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class UserLimit : public TeamTest {
 protected:
  Result set_user(const Words& arguments) const {
    return jobclient(Words{"admin", "set-user"} + arguments);
  }
  std::string listed() const { return jobclient({"admin", "list-users"}).out; }
};

TEST_F(UserLimit, AccountAndLimitsOutlastANewKeyAndAnAdmission) {
  Process& first = start_jobtracker();
  ASSERT_THAT(jobclient({"admin", "add-user", "ana", "--os-user", "ana1"}), Exits(0));
  ASSERT_THAT(set_user({"ana", "--max-cpus", "8", "--max-gpus", "0", "--max-stored", "1G"}),
              Exits(0));
  scratch.write("ana.json", jobclient({"admin", "replace-key", "ana"}).out);
  std::filesystem::permissions(file_of("ana"), std::filesystem::perms{0600});
  first.stop(SIGKILL);
  start_jobtracker({"--admit", "admin=" + file_of("ana")});
  EXPECT_THAT(listed(), ContainsRegex("\nana +admin +ana1 +8 +0 +1GiB\n"));
  ASSERT_THAT(set_user({"ana", "--os-user", "none", "--max-gpus", "none"}), Exits(0));
  EXPECT_THAT(listed(), ContainsRegex("\nana +admin +- +8 +- +1GiB\n"));
}

TEST_F(UserLimit, MistakesAreNamedAndChangeNothing) {
  start_jobtracker();
  add_user("ana");
  add_user("vic", "viewer");
  const std::string before = listed();
  EXPECT_THAT(jobclient({"admin", "add-user", "x", "--os-user", "root"}),
              Refuses(2, "never run as root"));
  EXPECT_THAT(set_user({"ana", "--max-cpus", "1", "--os-user", "0"}),
              Refuses(2, "never run as root"));
  for (const std::string& account : Words{"1000", "a b", "../x"}) {
    EXPECT_THAT(set_user({"ana", "--os-user", account}), Refuses(2, "cannot be an account's name"));
  }
  EXPECT_THAT(set_user({"vic", "--os-user", "vic"}), Refuses(2, "submits no jobs"));
  EXPECT_THAT(set_user({"ana", "--max-cpus=-1"}), Refuses(2, "--max-cpus"));
  EXPECT_THAT(set_user({"ana"}), Refuses(2, "say what to set"));
  EXPECT_THAT(set_user({"anna", "--max-cpus", "1"}), Refuses(2, "no user 'anna'"));
  EXPECT_EQ(listed(), before);
  EXPECT_THAT(jobclient({"usage", "--since", "7"}), Refuses(2, "needs a unit"));
  EXPECT_THAT(run({"jobtracker", "--keep-finished", "30"}), Refuses(2, "needs a unit"));
  EXPECT_THAT(run({"jobtracker", "--keep-finished", "0"}), Refuses(2, "too short"));
}

TEST_F(UserLimit, StoredBytesAreShownAndCappedAndTheHoursOutlastTheJobs) {
  start_cluster();
  add_user("ana", "admin");
  ASSERT_THAT(set_user({"ana", "--max-stored", "4K"}), Exits(0));
  scratch.write("large", std::string(5000, 'x'));
  EXPECT_THAT(as("ana", {"submit", "--file", "large", "--", "true"}),
              Refuses(2, "--max-stored is 4KiB"));
  ASSERT_THAT(as("ana", {"run", "--", "head", "-c", "8192", "/dev/zero"}), Exits(0));
  EXPECT_THAT(as("ana", {"submit", "--", "true"}), Refuses(2, "ana's jobs store 8KiB"));
  EXPECT_EQ(json({"status", "1"})["stored_bytes"], 8192);
  EXPECT_THAT(jobclient({"list", "--stored"}).out, HasSubstr(" 8KiB\n"));
  EXPECT_THAT(jobclient({"usage"}).out, ContainsRegex("\nana +0.0. +0.00 +8KiB +- +- +4KiB\n"));

  ASSERT_THAT(as("ana", {"forget", "1"}), Exits(0));
  const nlohmann::json usage = json({"usage", "--since", "1d"})["users"][0];
  EXPECT_EQ(usage["stored_bytes"], 0);
  EXPECT_GT(usage["cpu_hours"].get<double>(), 0);
  EXPECT_THAT(as("ana", {"run", "--", "true"}), Exits(0));
}

}  // namespace
}  // namespace muster::e2e
