// A command shows all that was asked for, or says that it does not, also off a terminal.
#include <nlohmann/json.hpp>

#include "tests/e2e/support/team.h"

namespace muster::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

using Listings = TeamTest;

TEST_F(Listings, AFilteredListIsWholeAndACutOneSaysSo) {
  start_jobtracker();
  nlohmann::json jobs;
  for (int job = 0; job < 1200; ++job) {
    jobs.push_back({{"name", "n" + std::to_string(job)}, {"command", {"true"}}});
  }
  scratch.write("jobs.json", nlohmann::json{{"jobs", jobs}}.dump());
  ASSERT_THAT(jobclient({"submit", "--workflow", "jobs.json"}), Exits(0));

  const Result pending = jobclient({"list", "--state", "pending", "--json"});
  EXPECT_EQ(nlohmann::json::parse(pending.out).size(), 1200U);
  EXPECT_EQ(pending.err, "");
  for (const Words& words : {Words{"list"}, Words{"list", "--json"}}) {
    EXPECT_THAT(jobclient(words).err, HasSubstr("the newest 50 jobs; --all"));
  }
  EXPECT_EQ(jobclient({"list", "--all"}).err, "");
}

TEST_F(Listings, StatusShowsPathsToTheOwnerAndDependenciesToAll) {
  start_jobtracker();
  add_user("vic", "viewer");
  make_folder(scratch / "work");
  for (int job = 0; job < 3; ++job) submit({"--", "true"});
  submit({"--array", "1-2", "--after", "1", "--after", "2", "--after-any", "3", "--cwd", "work",
          "--stdin", "in-{#}.txt", "--stdout", "out-{#}.txt", "--stderr", "err-{#}.txt", "--",
          "true"});

  const auto shows_parents =
      AllOf(HasSubstr("  after      jobs 1, 2\n"), HasSubstr("  after any  job 3\n"));
  EXPECT_THAT(jobclient({"status", "4"}).out,
              AllOf(shows_parents, HasSubstr("  folder     " + scratch / "work\n"),
                    HasSubstr("  stdin      in-{#}.txt\n"), HasSubstr("  stdout     out-{#}.txt\n"),
                    HasSubstr("  stderr     err-{#}.txt\n")));
  EXPECT_THAT(json({"status", "4"}).at("dependencies"), SizeIs(3));
  EXPECT_THAT(as("vic", {"status", "4"}).out, AllOf(shows_parents, Not(HasSubstr(".txt"))));
}

TEST_F(Listings, StatusShowsAJobThatTakesAllCpus) {
  start_jobtracker();
  ASSERT_THAT(jobclient({"rpc", "call", "JobSubmissionProtocol.submit_job",
                         R"({"job": {"spec": {"name": "wide", "program": {"command": ["true"]},
                             "options": {"all_cpus": true}}}})"}),
              Exits(0));
  EXPECT_THAT(jobclient({"status", "wide"}).out, HasSubstr("each needs all CPUs\n"));
}

TEST_F(Listings, LogsSaysWhenTheOutputIsNotYetWhole) {
  start_cluster();
  submit({"--array", "1-2", "--shell", "echo {}; test {} = 1 || sleep 60"});
  wait_until("task 1 has ended", [&] { return task_count("1", "succeeded") == 1; });
  EXPECT_THAT(jobclient({"logs", "1"}).err, HasSubstr("job 1 has not ended"));
  EXPECT_THAT(jobclient({"logs", "1.2"}).err, HasSubstr("task 1.2 has not ended"));
  EXPECT_EQ(jobclient({"logs", "1.1"}).err, "");
}

TEST_F(Listings, RetryNamesTheOtherJobsThatItRevives) {
  start_cluster();
  submit({"--", "test", "-e", "mended"});
  submit({"--after", "1", "--", "true"});
  ASSERT_THAT(jobclient({"wait", "2"}), Exits(3));
  // Were job 1 to fail again before the retry got to job 2, there would be nothing to revive.
  scratch.write("mended", "");
  EXPECT_THAT(jobclient({"retry", "1"}).err, HasSubstr("skipped because of job 1: job 2\n"));
}

}  // namespace
}  // namespace muster::e2e
