#include <csignal>
#include <map>

#include <nlohmann/json.hpp>

#include <muster/client/job_client.h>

#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

class Results : public ClusterTest {
 protected:
  void run_job(const Words& arguments) {
    start_cluster();
    jobclient(Words{"submit", "--wait"} + arguments);
  }

  /// With time and memory, which differ from run to run, as T and M.
  std::string csv() const {
    return shell("jobclient results last --csv | sed -E 's/,[0-9]+\\.[0-9]{6},[0-9]*,/,T,M,/'").out;
  }
};

TEST_F(Results, ShowEveryColumnOfARowBesideItsOutcome) {
  scratch.write("t.csv", "name,State,code\na,Ohio,0\n\"b, c\",Utah,3\n");
  run_job({"--csv", "t.csv", "--shell", "echo {name}; exit {code}"});
  EXPECT_EQ(csv(),
            "task,name,item.State,code,state,exit_code,elapsed,peak_memory,stdout\n"
            "1,a,Ohio,0,succeeded,0,T,M,a\n"
            "2,\"b, c\",Utah,3,failed,3,T,M,\"b, c\"\n");
  EXPECT_THAT(jobclient({"results", "last"}).out,
              testing::ContainsRegex("2 +b, c +Utah +3 +failed +3 .* b, c\n"));
}

TEST_F(Results, GiveJsonElementsTheKeysOfAllAndKeepTheirTypes) {
  scratch.write("t.json", R"([{"n": -1.5}, {"list": [1], "n": 2}])");
  run_job({"--items", "t.json", "--", "true"});
  EXPECT_EQ(csv(),
            "task,n,list,state,exit_code,elapsed,peak_memory,stdout\n"
            "1,-1.5,,succeeded,0,T,M,\n2,2,[1],succeeded,0,T,M,\n");
  EXPECT_EQ(json({"results", "last"})[1]["columns"].dump(), R"({"list":[1],"n":2})");
}

TEST_F(Results, KeepTextAsTextInASpreadsheet) {
  run_job({"--", "printf", "%s", "{}", ":::", "=A1", "-2e3", "-2+3", "@x", "-inf", "\xff\x1b"});
  EXPECT_EQ(shell("jobclient results last --csv | cut -d, -f2,7").out,
            "item,stdout\n'=A1,'=A1\n-2e3,-2e3\n'-2+3,'-2+3\n'@x,'@x\n'-inf,'-inf\n\\xff\\x1b,"
            "\\xff\\x1b\n");
  EXPECT_EQ(json({"results", "last"})[5]["stdout_base64"], "/xs=");
}

TEST_F(Results, CutALargeOutputAndSaySo) {
  run_job({"--shell", "yes | head -c {1}{2}", ":::", "1", "20", ":::", "00000"});
  const auto rows = json({"results", "last"});
  EXPECT_EQ(rows[0]["stdout"].get<std::string>().size(), 100'000);
  EXPECT_EQ(rows[0]["stdout_cut"], false);
  EXPECT_EQ(rows[1]["stdout_cut"], true);
  EXPECT_EQ(rows[1]["columns"]["1"], "20");
  EXPECT_THAT(jobclient({"results", "last", "--csv"}).err, testing::HasSubstr("2 tasks is cut"));
}

TEST_F(Results, ListTasksThatNeverRanOverSeveralPages) {
  start_jobtracker();
  submit({"--array", "1-2500", "--", "true"});
  const std::vector<std::string> lines = lines_of(csv());
  ASSERT_EQ(lines.size(), 2501);
  EXPECT_EQ(lines.back(), "2500,2500,pending,,,,");
}

TEST_F(Results, AreOnlyForTheOwnerAndAdmins) {
  start_jobtracker();
  submit({"--", "echo", ":::", "secret"});
  ASSERT_THAT(shell("jobclient admin add-user bob > bob.json"), Exits(0));
  const Result result = jobclient({"--access", "bob.json", "results", "1"});
  EXPECT_NE(result.status, 0);
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, testing::HasSubstr("job 1"));
}

using Ends = std::multimap<TaskNumber, State>;

Ends follow_to_the_end(JobClient& client, ResultCursor& cursor) {
  Ends ends;
  do {
    for (const auto& result : client.follow_results(cursor))
      ends.emplace(result.status.task, result.status.state);
  } while (!cursor.finished);
  return ends;
}

TEST_F(Results, AFollowerGetsEachEndOnceAcrossARestartAndARetry) {
  Process& jobtracker = start_jobtracker();
  start_tasktracker("n1");
  JobClient client({.dir = dir});
  const std::string script =
      "[ {} = 1 ] || { until [ -e go ]; do sleep 0.01; done; [ {} = 2 -o -e ok ]; }";
  const JobSpec spec{.program = {.command = {"/bin/sh", "-c", script},
                                 .cwd = scratch.path(),
                                 .env = {"PATH=/usr/bin:/bin"}},
                     .array = {.ranges = {{1, 3}}},
                     .options = {.lists_every_end = true}};
  ResultCursor cursor{client.submit_job({spec}).id};
  ASSERT_EQ(client.follow_results(cursor).at(0).status.task, 1);
  jobtracker.stop(SIGKILL);
  start_jobtracker();
  scratch.write("go", "");
  EXPECT_EQ(follow_to_the_end(client, cursor), (Ends{{2, State::succeeded}, {3, State::failed}}));
  scratch.write("ok", "");
  client.retry_job({cursor.job});
  EXPECT_EQ(follow_to_the_end(client, cursor), (Ends{{3, State::succeeded}}));
}

TEST_F(Results, AFollowerGetsTheTasksThatWereKilledBeforeTheyStarted) {
  start_jobtracker();
  JobClient client({.dir = dir});
  JobSpec spec{.program = {.command = {"true"}}, .array = {.ranges = {{1, 2500}}}};
  ResultCursor unlisted{client.submit_job({spec}).id};
  EXPECT_THROW(client.follow_results(unlisted), ipc::RemoteError);

  spec.options.lists_every_end = true;
  ResultCursor cursor{client.submit_job({spec}).id};
  EXPECT_TRUE(client.follow_results(cursor, {}).empty());
  client.kill_job({.job = cursor.job, .task = 7});
  ASSERT_EQ(client.follow_results(cursor).at(0).status.task, 7);
  client.kill_job({.job = cursor.job});
  const Ends ends = follow_to_the_end(client, cursor);
  EXPECT_EQ(ends.size(), 2499);
  EXPECT_FALSE(ends.contains(7));
}

}  // namespace
}  // namespace muster::e2e
