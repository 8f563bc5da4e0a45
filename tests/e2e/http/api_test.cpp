// /rpc, /openapi.json and the pages, as curl sees them.
#include <filesystem>
#include <map>
#include <set>

#include "common/protocol/limits.h"
#include "tests/e2e/http/http_fixture.h"
#include "tests/e2e/http/raw_client.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class HttpApi : public HttpTest {
 protected:
  HttpApi() { serve(); }

  const std::string list = "JobSubmissionProtocol/get_all_jobs";
  const std::string kill = "JobSubmissionProtocol/kill_job";
};

TEST_F(HttpApi, NoTokenOrAWrongOneGives401) {
  const std::string key = nlohmann::json::parse(read_file(dir + "/access.json"))["key"];
  for (const Words& flags : {Words{}, bearer(""), bearer(token + "0"), bearer(key),
                             Words{"-u", "owner:" + token}, Words{"-b", "token=" + token}}) {
    EXPECT_THAT(post(list + "?token=" + token, "{}", flags), Answers(401, "jobclient dashboard"));
    EXPECT_THAT(fetch("/metrics", flags), Answers(401, "jobclient dashboard"));
  }
  EXPECT_THAT(post("No/such", "{}", {}).head, HasSubstr("WWW-Authenticate: Bearer"));
  EXPECT_EQ(post(list, "{}", {"-H", "authorization: bearer  " + token}).status, 200);
}

TEST_F(HttpApi, AWrongRoleOrAnothersJobGives403) {
  const std::string request = R"({"job": )" + submit({"--", "true"}) + "}";
  const Words viewer = bearer(token_of_new_user("vera", "viewer"));
  const Words user = bearer(token_of_new_user("ana", "user"));

  EXPECT_EQ(post(list, "{}", viewer).json()["jobs"].size(), 1U);
  EXPECT_THAT(post(kill, request, viewer),
              Answers(403, "'vera' may not call JobSubmissionProtocol.kill_job: the role viewer"));
  EXPECT_THAT(post(kill, request, user), Answers(403, "Forbidden"));
  EXPECT_THAT(post("TransferProtocol/get_output", request, user), Answers(403, "Forbidden"));
  EXPECT_THAT(post("AdminOperationsProtocol/shutdown", "{}", user), Answers(403, "may not call"));
  EXPECT_EQ(job_state("last"), "pending");
  EXPECT_EQ(post(kill, request).status, 200);
  EXPECT_EQ(job_state("last"), "killed");
}

TEST_F(HttpApi, APageOfAnotherOriginCanDoNothingEvenWithAToken) {
  const std::string request = R"({"job": )" + submit({"--", "true"}) + "}";
  for (const char* mark :
       {"Origin: http://other.invalid", "Origin: null", "Origin: http://127.0.0.1:1",
        "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"}) {
    const Words flags = bearer(token) + Words{"-H", mark};
    EXPECT_THAT(post(kill, request, flags), Answers(403, "another origin")) << mark;
    EXPECT_THAT(fetch("/metrics", flags), Answers(403, "another origin")) << mark;
    const Answer preflight = fetch("/rpc/" + kill, {"-X", "OPTIONS", "-H", mark});
    EXPECT_EQ(preflight.status, 403);
    EXPECT_THAT(preflight.head, Not(HasSubstr("Access-Control")));
  }
  EXPECT_EQ(job_state("last"), "pending");
  const std::string host = page_host();
  EXPECT_EQ(post(kill, request,
                 bearer(token) + Words{"-H", "Host: " + host, "-H", "Origin: http://" + host})
                .status,
            200);
}

TEST_F(HttpApi, AScriptInABrowserGetsNoTokenNoKeyAndNoJob) {
  const std::string host = page_host();
  for (const std::string& mark : Words{"Origin: http://" + host, "Sec-Fetch-Site: same-origin"}) {
    const Words flags = bearer(token) + Words{"-H", "Host: " + host, "-H", mark};
    for (const char* method : {"DashboardProtocol/get_dashboard", "UserManagementProtocol/add_user",
                               "JobSubmissionProtocol/submit_job"}) {
      EXPECT_THAT(post(method, "{}", flags), Answers(403, "only the dashboard's own calls"));
    }
    EXPECT_EQ(post(list, "{}", flags).status, 200);
  }
}

TEST_F(HttpApi, ARemovedUsersTokenEndsAlsoInRequestsUnderWay) {
  const std::string wait = R"({"timeout": 60, "job": )" + submit({"--", "true"}) + "}";
  const std::string anas = token_of_new_user("ana", "user");
  RawClient held(http_address(),
                 head_of_call("JobSubmissionProtocol/wait_for_job", anas, wait.size()) + wait);
  RawClient sending(http_address(), head_of_call(list, anas, 2, "Expect: 100-continue\r\n"));
  sending.until("100 Continue");

  ASSERT_THAT(jobclient({"admin", "remove-user", "ana"}), Exits(0));
  EXPECT_THAT(held.until("}\n"), StartsWith("HTTP/1.1 401"));
  const std::string next = token_of_new_user("ana", "admin");
  sending.send("{}");
  EXPECT_THAT(sending.until("}\n"), HasSubstr("HTTP/1.1 401"));
  EXPECT_EQ(post(list, "{}", bearer(anas)).status, 401);
  EXPECT_EQ(post(list, "{}", bearer(next)).status, 200);
}

TEST_F(HttpApi, AnEmptyObjectIsAListingRequestHoweverItWasSaved) {
  using namespace std::string_literals;
  for (const std::string& body :
       {""s, "{}"s, "\xEF\xBB\xBF{\r\n}\r\n"s, "\xFF\xFE{\0}\0\r\0\n\0"s}) {
    const std::string file = "@" + scratch.write("body", body);
    EXPECT_THAT(post(list, file), Answers(200, R"("jobs":[])"));
    EXPECT_THAT(post("JobSubmissionProtocol/get_trackers", file), Answers(200, R"("trackers":[])"));
  }
}

TEST_F(HttpApi, EachMistakeHasItsStatusAndASentence) {
  EXPECT_THAT(post(list, "{"), Answers(400, "not valid JSON"));
  EXPECT_THAT(post(list, R"({"limit": -1})"), Answers(400, "limit: expected a whole number"));
  EXPECT_THAT(post(list, std::string(10'000, '[')), Answers(400, "nested"));
  EXPECT_THAT(post("JobSubmissionProtocol/submit_job"), Answers(400, "InvalidRequest"));
  EXPECT_THAT(post(kill, R"({"job": 77})"), Answers(404, "NotFound"));
  EXPECT_THAT(post("JobSubmissionProtocol/frob"), Answers(404, "unknown method 'frob'"));
  EXPECT_EQ(post("JobSubmissionProtocol.v1/get_all_jobs").status, 200);
  EXPECT_THAT(post("JobSubmissionProtocol.v2/get_all_jobs"), Answers(404, "version_mismatch"));
  EXPECT_THAT(post("JobSubmissionProtocol.v0/get_all_jobs"), Answers(404, "unknown protocol"));
  EXPECT_THAT(post("Frob/frob"), Answers(404, "unknown protocol 'Frob'"));
  EXPECT_THAT(post("JobSubmissionProtocol.kill_job"), Answers(404, "/rpc/PROTOCOL/METHOD"));
  EXPECT_THAT(fetch("/../access.json", {"--path-as-is"}), Answers(404, "nothing at"));
  EXPECT_THAT(fetch("/rpc/" + list, bearer(token)), Answers(405, "takes POST"));
  EXPECT_THAT(fetch("/healthz", {"-X", "GET", "-d", "x"}), Answers(400, "no body"));
  EXPECT_THAT(post(list, "@" + scratch.write("large", std::string(17 << 20, ' '))),
              Answers(413, "at most 16MiB"));
}

TEST_F(HttpApi, AMisspeltOrRepeatedFieldIsNamedAndKillsNothing) {
  ASSERT_EQ(submit({"--array", "1-3", "--", "true"}), "1");
  const std::map<std::string, std::string> mistakes{
      {R"({"job": 1, "tasks": 2})", "tasks"},
      {R"({"job": 1, "Task": 2})", "Task"},
      {R"({"job": 1, "task": 2, "task": null})", "is given twice"}};
  for (const auto& [request, words] : mistakes) {
    EXPECT_THAT(post(kill, request), Answers(400, words));
    EXPECT_THAT(jobclient({"rpc", "call", "JobSubmissionProtocol.kill_job", request}),
                Refuses(2, words));
  }
  EXPECT_THAT(post(kill + "?task=2", R"({"job": 1})"), Answers(400, "no query string"));
  EXPECT_EQ(task_count("1", "pending"), 3);
  EXPECT_EQ(post(kill, R"({"job": 1, "task": 2})").status, 200);
  EXPECT_EQ(task_count("1", "pending"), 2);
}

TEST_F(HttpApi, AMisspeltFieldDeepInAJobIsNamedAndSubmitsNothing) {
  EXPECT_THAT(post("JobSubmissionProtocol/submit_job",
                   R"({"job": {"spec": {"program": {"command": ["true"], "stdout": "o"}}}})"),
              Answers(400, "job.spec.program: unknown field"));
  EXPECT_TRUE(json({"list"}).empty());
}

TEST_F(HttpApi, AJobWithTheLargestStdinFitsInABody) {
  const std::string stdin_data(limits::stdin_bytes, 'x');
  scratch.write("job.json", R"({"job": {"spec": {"program": {"command": ["cat"], "stdin_data": ")" +
                                stdin_data + R"("}}}})");
  const Words body{"--data-binary", "@job.json"};
  EXPECT_EQ(fetch("/rpc/JobSubmissionProtocol/submit_job", bearer(token) + body).status, 200);
}

TEST_F(HttpApi, AShutdownIsAnsweredFirst) {
  EXPECT_THAT(post("AdminOperationsProtocol/shutdown"), Answers(200, "{}"));
  wait_until("the port is closed", [this] { return fetch("/healthz").status == 0; });
}

TEST_F(HttpApi, ThePagesComeFromTheProgramWithNoTokenAndMayLoadNothingElse) {
  const std::filesystem::path pages = MUSTER_SOURCE_DIR "/jobtracker/web/pages";
  for (const auto& file : std::filesystem::directory_iterator(pages)) {
    if (file.path().extension() != ".js" && file.path().extension() != ".css") continue;
    EXPECT_EQ(fetch("/" + file.path().filename().string()).body, read_file(file.path()));
  }
  const Answer index = fetch("/");
  EXPECT_EQ(index.body, read_file(pages / "index.html"));
  EXPECT_THAT(index.head, HasSubstr("Content-Type: text/html"));
  EXPECT_THAT(index.head, HasSubstr("default-src 'none'; script-src 'self';"));
  EXPECT_THAT(index.head, HasSubstr("frame-ancestors 'none'"));
}

TEST_F(HttpApi, TheDescriptionHasExactlyTheMethodsThatAreServed) {
  std::set<std::string> served{"/healthz", "/metrics"};
  for (const auto& protocol : json({"rpc", "list"})) {
    for (const auto& method : protocol["methods"]) {
      served.insert("/rpc/" + protocol["name"].get<std::string>() + "/" +
                    method["name"].get<std::string>());
    }
  }
  std::set<std::string> described;
  const nlohmann::json document = fetch("/openapi.json").json();
  for (const auto& path : document["paths"].items()) described.insert(path.key());
  EXPECT_THAT(described, testing::ContainerEq(served)) << "see jobtracker/web/openapi.cpp";
}

TEST_F(HttpApi, RealRepliesFitTheDescription) {
  start_tasktracker("n1");
  ASSERT_THAT(jobclient({"run", "--", "sh", "-c", "printf '\\377'; exit 1"}), Exits(1));
  nlohmann::json replies;
  const std::string of_job = R"({"job": 1})";
  const std::map<std::string, std::string> requests{
      {"JobSubmissionProtocol/get_all_jobs", "{}"},
      {"JobSubmissionProtocol/get_results", of_job},
      {"JobSubmissionProtocol/get_trackers", "{}"},
      {"JobSubmissionProtocol/explain", of_job},
      {"JobSubmissionProtocol/get_protocol_version", "{}"},
      {"MonitoringProtocol/get_job_overview", of_job},
      {"MonitoringProtocol/get_rpc_metrics", "{}"},
      {"ReflectionProtocol/list_protocols", "{}"},
      {"TransferProtocol/get_output", of_job}};
  for (const auto& [method, request] : requests) {
    const Answer answer = post(method, request);
    ASSERT_EQ(answer.status, 200) << answer;
    replies["/rpc/" + method] = answer.json();
  }
  const Words check{MUSTER_SOURCE_DIR "/tests/e2e/http/check_replies.py",
                    scratch.write("openapi.json", fetch("/openapi.json").body)};
  EXPECT_THAT(run(check + Words{scratch.write("good.json", replies.dump())}), Exits(0));

  replies["/rpc/" + list]["jobs"][0]["state"] = "asleep";
  EXPECT_THAT(run(check + Words{scratch.write("bad.json", replies.dump())}).err,
              HasSubstr("'asleep' is not one of"));
}

}  // namespace
}  // namespace muster::e2e
