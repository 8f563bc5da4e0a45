// What each role may call, whose jobs it may touch, and what no reply may hold.
#include <map>

#include <boost/algorithm/hex.hpp>

#include <muster/ipc/json_archive.h>
#include <muster/ipc/reflection.h>

#include "tests/e2e/support/team.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// The initials of the roles that may call it: admin, user, viewer, tasktracker.
const std::map<std::string, std::string> roles_by_method{
    {"AdminOperationsProtocol.drain", "au"},
    {"AdminOperationsProtocol.shutdown", "a"},
    {"AllocationProtocol.add_queue", "a"},
    {"AllocationProtocol.get_queues", "auv"},
    {"AllocationProtocol.remove_queue", "a"},
    {"BackupProtocol.read_backup", "a"},
    {"DashboardProtocol.get_dashboard", "auv"},
    {"InterTrackerProtocol.get_kills", "aut"},
    {"InterTrackerProtocol.heartbeat", "aut"},
    {"InterTrackerProtocol.register_tracker", "aut"},
    {"InterTrackerProtocol.relay_task_call", "aut"},
    {"JobSubmissionProtocol.add_items", "au"},
    {"JobSubmissionProtocol.explain", "auv"},
    {"JobSubmissionProtocol.find_job", "auv"},
    {"JobSubmissionProtocol.forget_jobs", "au"},
    {"JobSubmissionProtocol.get_all_jobs", "auv"},
    {"JobSubmissionProtocol.get_cluster_status", "auv"},
    {"JobSubmissionProtocol.get_job_status", "auv"},
    {"JobSubmissionProtocol.get_job_template", "au"},
    {"JobSubmissionProtocol.get_results", "au"},
    {"JobSubmissionProtocol.get_tasks", "auv"},
    {"JobSubmissionProtocol.get_tracker_tasks", "auv"},
    {"JobSubmissionProtocol.get_trackers", "auv"},
    {"JobSubmissionProtocol.get_usage", "auv"},
    {"JobSubmissionProtocol.kill_job", "au"},
    {"JobSubmissionProtocol.offer_input", "au"},
    {"JobSubmissionProtocol.retry_job", "au"},
    {"JobSubmissionProtocol.signal_job", "au"},
    {"JobSubmissionProtocol.submit_job", "au"},
    {"JobSubmissionProtocol.submit_workflow", "au"},
    {"JobSubmissionProtocol.update_job", "au"},
    {"JobSubmissionProtocol.upload_items", "au"},
    {"JobSubmissionProtocol.wait_for_job", "auv"},
    {"MonitoringProtocol.get_cluster_history", "auv"},
    {"MonitoringProtocol.get_cluster_metrics", "auv"},
    {"MonitoringProtocol.get_job_overview", "auv"},
    {"MonitoringProtocol.get_pipeline", "auv"},
    {"MonitoringProtocol.get_rpc_metrics", "auv"},
    {"OutputReadProtocol.answer_read", "aut"},
    {"ReflectionProtocol.list_protocols", "auv"},
    {"RefreshAuthorizationPolicyProtocol.refresh_policy", "a"},
    {"TransferProtocol.find_files", "au"},
    {"TransferProtocol.get_file", "aut"},
    {"TransferProtocol.get_output", "au"},
    {"TransferProtocol.put_file", "au"},
    {"TransferProtocol.put_output", "aut"},
    {"UserManagementProtocol.add_user", "a"},
    {"UserManagementProtocol.get_users", "a"},
    {"UserManagementProtocol.remove_user", "a"},
    {"UserManagementProtocol.replace_key", "a"},
    {"UserManagementProtocol.set_user", "a"},
};

class Roles : public TeamTest {
 protected:
  struct Served {
    std::string protocol;
    std::string method;
    [[nodiscard]] std::string name() const { return protocol + "." + method; }
  };

  void SetUp() override {
    // These tests call add_queue, which must not find a Slurm that the machine may have.
    start_jobtracker({}, {"sh", "-c", R"(program=$(command -v "$0"); PATH=/none exec "$program")"});
    start_tasktracker("n1", {"--trust-users"});
    add_user("boss", "admin");
    add_user("ana");
    add_user("ben");
    add_user("vic", "viewer");
  }

  std::vector<Served> served() {
    const auto list = ipc::from_json<ipc::ProtocolList>(
        call("boss", "ReflectionProtocol", "list_protocols").get());
    std::vector<Served> all;
    for (const auto& protocol : list.protocols) {
      for (const auto& method : protocol.methods) {
        // Every protocol has this one, for those who may call any other of its methods.
        if (method.name != ipc::version_method) all.push_back({protocol.name, method.name});
      }
    }
    return all;
  }

  /// Job 1, which has failed. "PRIVATE" is in all its output, and in nothing else of it.
  void run_job_of_ana() {
    scratch.write("job.sh", "echo PRIVATE; echo PRIVATE >&2; echo PRIVATE > result; exit 1\n");
    const Result result = as("ana", {"run", "--env", "PASSWORD=hunter2hunter2", "--file", "job.sh",
                                     "--collect", "result", "--", "sh", "job.sh"});
    ASSERT_THAT(result, Exits(1));
    ASSERT_EQ(result.out, "PRIVATE\n");
  }

  /// What every method answers about job 1, but those that would end the test or that `skipped`.
  std::string all_answers(const std::string& user, const Words& skipped = {}) {
    std::string answers;
    for (const Served& each : served()) {
      if (each.method == "shutdown" || each.method == "retry_job" || each.method == "forget_jobs" ||
          std::ranges::count(skipped, each.method) > 0) {
        continue;
      }
      for (const char* request : {"{}", R"({"job": 1})", R"({"job": 1, "task": 1})",
                                  R"({"job": 1, "task": 1, "stream": "err"})"}) {
        answers += each.name() + answer(call(user, each.protocol, each.method, request)) + "\n";
      }
    }
    return answers;
  }
};

TEST_F(Roles, EveryServedMethodIsOpenToExactlyTheRolesOfTheTable) {
  add_user("tom", "tasktracker");
  const std::map<char, std::string> users{{'a', "boss"}, {'u', "ana"}, {'v', "vic"}, {'t', "tom"}};
  const std::vector<Served> methods = served();
  EXPECT_EQ(methods.size(), roles_by_method.size());
  for (const Served& each : methods) {
    const auto row = roles_by_method.find(each.name());
    if (row == roles_by_method.end()) {
      ADD_FAILURE() << each.name() << " is served, and has no row in the table";
      continue;
    }
    for (const auto& [initial, user] : users) {
      // Arguments are decoded only once a call is admitted, so with these nothing is carried out.
      const bool allowed = row->second.find(initial) != std::string::npos;
      EXPECT_THAT(answer(call(user, each.protocol, each.method, "{")),
                  StartsWith(allowed ? "bad_request" : "access_denied"))
          << user << " calls " << each.name();
    }
  }
}

TEST_F(Roles, OthersSeeNoCommandItemStatusCounterOrCause) {
  scratch.write("rows.csv", "input,note\nrows.csv,PRIVATE_ROW\nPRIVATE_PATH,x\n");
  scratch.write(
      "job.sh",
      "jobclient task status PRIVATE_STATUS; jobclient task counter PRIVATE_COUNTER 1; exit 7\n");
  ASSERT_THAT(as("ana", {"run", "--name", "mine", "--csv", "rows.csv", "--stdin", "{input}", "--",
                         "sh", "job.sh", "PRIVATE_WORD"}),
              testing::Not(Exits(0)));
  const std::string own = all_answers("ana");
  for (const char* secret : {"ROW", "PATH", "STATUS", "COUNTER", "WORD"}) {
    EXPECT_THAT(own, HasSubstr(std::string("PRIVATE_") + secret));
  }
  for (const char* user : {"ben", "vic"}) {
    EXPECT_THAT(all_answers(user), Not(HasSubstr("PRIVATE")));
    EXPECT_THAT(as(user, {"list"}).out, HasSubstr("mine"));
    EXPECT_THAT(as(user, {"tasks", "1"}).out, HasSubstr("failed"));
  }
}

TEST_F(Roles, OnlyItsUserAndAdminsSteerAJobOrReadItsOutput) {
  run_job_of_ana();
  const std::vector<Words> commands{{"logs", "1"},
                                    {"logs", "1.1", "--stderr"},
                                    {"logs", "1.1", "--attempt", "1"},
                                    {"logs", "1", "--follow"},
                                    {"fetch", "1", "--to", "fetched"},
                                    {"kill", "1"},
                                    {"kill", "1.1"},
                                    {"hold", "1"},
                                    {"release", "1"},
                                    {"set", "1", "--priority", "3"},
                                    {"retry", "1"},
                                    {"forget", "1"}};
  const std::string before = jobclient({"--json", "status", "1"}).out;
  for (const char* user : {"ben", "vic"}) {
    for (const Words& words : commands) {
      const Result result = as(user, words);
      EXPECT_THAT(result, Exits(4));
      EXPECT_THAT(result.out + result.err, Not(HasSubstr("PRIVATE")));
    }
    EXPECT_THAT(all_answers(user), Not(HasSubstr("PRIVATE")));
  }
  EXPECT_THAT(as("ben", {"forget", "--older-than", "0"}), Exits(0));
  EXPECT_THAT(jobclient({"--json", "status", "1"}), Prints(before));
  EXPECT_FALSE(scratch.has("fetched/1/result"));

  for (const char* command : {"status", "why", "wait"}) {
    for (const std::string user : {"ana", "boss", "ben", "vic"}) {
      const Result result = as(user, {command, "1"});
      const std::string shown = result.out + result.err;
      const bool controls = user == "ana" || user == "boss";
      EXPECT_THAT(shown, HasSubstr(controls ? "code 1" : "owner and admins"));
      EXPECT_EQ(shown.find("PRIVATE") != std::string::npos, controls) << result;
    }
  }
  EXPECT_THAT(as("boss", {"logs", "1"}), Prints("PRIVATE\n"));
  EXPECT_THAT(as("boss", {"forget", "1"}), Exits(0));
}

TEST_F(Roles, CauseOfAFailureQuotesNeitherOutputNorEnvironment) {
  scratch.write("in", "LongValueSum:a\tPRIVATE\n");
  ASSERT_THAT(as("ana", {"streaming", "-input", "in", "-output", "out", "-mapper", "cat",
                         "-reducer", "aggregate", "-D", "mapreduce.map.maxattempts=1", "-D",
                         "mapreduce.reduce.maxattempts=1"}),
              Not(Exits(0)));
  EXPECT_THAT(as("ana", {"why", "1"}).out, HasSubstr("PRIVATE"));
  EXPECT_THAT(all_answers("ben"), Not(HasSubstr("PRIVATE")));

  scratch.write("PRIVATE/tool", "not executable");
  ASSERT_THAT(as("ana", {"run", "--env", "PATH=" + scratch / "PRIVATE", "--", "tool"}), Exits(1));
  EXPECT_THAT(as("ana", {"why", "2"}).out, HasSubstr("cannot run 'tool': Permission denied"));
  EXPECT_THAT(as("ana", {"why", "2"}).out, Not(HasSubstr("PRIVATE")));
}

TEST_F(Roles, UploadedItemsAndSubmitKeysAreEachUsersOwn) {
  const std::string jobs = "JobSubmissionProtocol";
  ASSERT_EQ(call("ana", jobs, "upload_items", R"({"items": [{"text": "a"}]})").get(),
            R"({"list":1})");
  const std::string append = R"({"list": 1, "first": 1, "items": [{"text": "b"}]})";
  const std::string claim = R"({"job": {"item_list": 1, "spec": {"name": "x",
      "array": {"items": 1}, "program": {"command": ["true"]}}}})";
  EXPECT_THAT(answer(call("ben", jobs, "upload_items", append)), StartsWith("NotFound"));
  EXPECT_THAT(answer(call("ben", jobs, "submit_job", claim)), StartsWith("NotFound"));
  EXPECT_THAT(answer(call("ana", jobs, "submit_job", claim)), HasSubstr(R"("id":1)"));

  EXPECT_THAT(as("ana", {"submit", "--submit-key", "k", "--", "true"}), Prints("2\n"));
  EXPECT_THAT(as("ben", {"submit", "--submit-key", "k", "--", "true"}), Prints("3\n"));
}

TEST_F(Roles, NoReplyHoldsAKeyOrAnEnvironmentValue) {
  run_job_of_ana();
  const std::string answers = all_answers("boss", {"read_backup"});
  EXPECT_THAT(answers, HasSubstr("PRIVATE"));
  EXPECT_THAT(answers, Not(HasSubstr("hunter2")));
  EXPECT_THAT(answers, Not(HasSubstr("_base64")));  // As the raw bytes of a key would be shown.
  for (const std::string& file :
       {file_of("boss"), file_of("ana"), dir + "/access.json", dir + "/tracker-access.json"}) {
    EXPECT_THAT(answers, Not(HasSubstr(boost::algorithm::hex_lower(read_access_file(file).key))));
  }
}

}  // namespace
}  // namespace muster::e2e
