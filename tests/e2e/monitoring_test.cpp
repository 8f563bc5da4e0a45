// MonitoringProtocol on the real programs. tests/jobtracker/monitoring has the details.
#include <csignal>

#include <nlohmann/json.hpp>

#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

class Monitoring : public ClusterTest {
 protected:
  static Words call(const std::string& method, const std::string& request = "{}") {
    return {"rpc", "call", "MonitoringProtocol." + method, request};
  }
  nlohmann::json metrics() const { return json(call("get_cluster_metrics")); }
  nlohmann::json overview() const { return json(call("get_job_overview", R"({"job": 1})")); }
};

TEST_F(Monitoring, ShowsWhatRunsAndWhatWaitsAlsoAfterARestart) {
  Process& jobtracker = start_jobtracker();
  start_tasktracker("n1");
  submit({"--array", "1-5", "--", "sleep", "900"});
  wait_until("two tasks run", [&] { return metrics().at("tasks_running") == 2; });
  EXPECT_EQ(metrics().at("jobs_submitted"), 1);
  EXPECT_GT(metrics().at("store_commits"), 0);
  wait_until("the history shows them", [&] {
    const auto points = json(call("get_cluster_history")).at("points");
    return !points.empty() && points.back().at("cpus_in_use") > 0;
  });

  jobtracker.stop(SIGKILL);
  start_jobtracker();
  const auto after = metrics();
  EXPECT_EQ(after.at("cpus_in_use"), 2);
  EXPECT_EQ(after.at("tasks_ready"), 3);
  EXPECT_EQ(after.at("trackers").at("active"), 1);
  EXPECT_EQ(after.at("jobs_submitted"), 0);
}

TEST_F(Monitoring, AnOverviewFollowsItsJobUntilThatIsForgotten) {
  start_cluster();
  submit({"--hold", "--array", "1-6", "--shell", "exit $(({} % 3))"});
  EXPECT_EQ(overview().at("tasks").at("pending"), 6);

  EXPECT_THAT(jobclient({"release", "1"}), Exits(0));
  EXPECT_THAT(jobclient({"wait", "1"}), Exits(1));
  wait_until("it shows the end", [&] { return overview().at("tasks").at("failed") == 4; });
  const auto ended = overview();
  EXPECT_EQ(ended.at("failures").at(1).at("exit_code"), 2);
  EXPECT_EQ(ended.at("failures").at(1).at("tasks"), 2);
  EXPECT_EQ(ended.at("timeline").at(0).at("tracker"), "n1");
  EXPECT_EQ(metrics().at("attempts").at("failed"), 4);

  EXPECT_THAT(jobclient({"forget", "1"}), Exits(0));
  EXPECT_THAT(jobclient(call("get_job_overview", R"({"job": 1})")), Refuses(2, "job 1"));
}

TEST_F(Monitoring, AJobAtRestIsReadOnceHoweverManyLook) {
  start_jobtracker();
  submit({"--array", "1-100000000", "--", "true"});
  std::vector<Process*> viewers(6);
  for (Process*& viewer : viewers) {
    viewer = &start(Words{"jobclient"} + call("get_job_overview", R"({"job": 1})"));
  }
  const auto first = overview();
  EXPECT_EQ(first.at("map").size(), 2000U);
  EXPECT_EQ(first.at("map").back().at("last"), 100'000'000);
  for (Process* viewer : viewers) {
    EXPECT_EQ(nlohmann::json::parse(viewer->wait().out).at("taken"), first.at("taken"));
  }
}

TEST_F(Monitoring, NoReplyToAViewerHoldsOutputOrAnEnvironment) {
  start_cluster();
  ASSERT_THAT(shell("jobclient admin add-user vic --role viewer > vic.json"), Exits(0));
  const Result failed =
      jobclient({"run", "--env", "WORD=swordfish", "--shell", "echo $WORD; echo $WORD >&2; false"});
  ASSERT_THAT(failed.err, HasSubstr("swordfish"));
  for (const std::string method : {"get_cluster_metrics", "get_cluster_history", "get_rpc_metrics",
                                   "get_job_overview", "get_pipeline"}) {
    const bool is_of_job = method == "get_job_overview" || method == "get_pipeline";
    const Result reply =
        jobclient(Words{"--access", "vic.json"} + call(method, is_of_job ? R"({"job": 1})" : "{}"));
    EXPECT_THAT(reply, Exits(0));
    EXPECT_THAT(reply.out, Not(HasSubstr("swordfish")));
  }
}

TEST_F(Monitoring, ShowsAPipelineAndCountsTheCallsForIt) {
  start_jobtracker();
  submit({"--after-any", submit({"--", "true"}), "--", "true"});
  EXPECT_EQ(json(call("get_pipeline", R"({"job": 2})")).at("edges"),
            nlohmann::json::parse(R"([{"parent": 1, "child": 2, "kind": "after_any"}])"));
  EXPECT_THAT(jobclient(call("get_pipeline", R"({"job": 3})")), Refuses(2, "job 3"));

  const auto methods = json(call("get_rpc_metrics")).at("methods");
  const auto counted = std::find_if(methods.begin(), methods.end(), [](const auto& method) {
    return method.at("method") == "get_pipeline";
  });
  ASSERT_NE(counted, methods.end());
  EXPECT_EQ(counted->at("calls"), 2);
  EXPECT_EQ(counted->at("errors"), 1);
}

TEST_F(Monitoring, ARequestPastItsLimitsIsRefusedByName) {
  start_jobtracker();
  submit({"--", "true"});
  for (const char* request : {R"({"job": 1, "buckets": 0})", R"({"job": 1, "buckets": 2001})"}) {
    EXPECT_THAT(jobclient(call("get_job_overview", request)), Refuses(2, "from 1 to 2000"));
  }
  EXPECT_THAT(jobclient(call("get_cluster_history", R"({"span": 0})")), Refuses(2, "span"));
}

}  // namespace
}  // namespace muster::e2e
