// What a user's or a tasktracker's key gets of the files and tasktrackers of others.
#include <nlohmann/json.hpp>

#include "tests/e2e/support/team.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class KeysAndFiles : public TeamTest {
 protected:
  void SetUp() override {
    jobtracker = &start_jobtracker();
    add_user("ana");
    add_user("ben");
    scratch.write("data", "abc");
  }

  std::string transfer(const std::string& user, const std::string& method,
                       const nlohmann::json& request) {
    return answer(call(user, "TransferProtocol", method, request.dump()));
  }
  bool finds_file(const std::string& user) {
    return transfer(user, "find_files", {{"sha256s", {abc}}}) == R"({"missing":[]})";
  }
  std::string submit_by_hash(const std::string& user) {
    return answer(call(user, "JobSubmissionProtocol", "submit_job",
                       R"({"job": {"spec": {"name": "x", "program": {"command": ["true"],
                           "files": [{"name": "f", "size": 3, "sha256": ")" +
                           abc + R"("}]}}}})"));
  }

  const std::string abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  Process* jobtracker = nullptr;
};

TEST_F(KeysAndFiles, AHashGivesAUserOnlyAFileThatSheHasSent) {
  const std::string refusal = submit_by_hash("ben");
  EXPECT_THAT(refusal, HasSubstr("has not been uploaded"));
  ASSERT_THAT(as("ana", {"submit", "--file", "data", "--", "true"}), Exits(0));
  EXPECT_FALSE(finds_file("ben"));
  EXPECT_EQ(transfer("ben", "put_file", {{"sha256", abc}, {"size", 3}, {"data", "a"}}),
            R"({"next":1})");
  EXPECT_EQ(submit_by_hash("ben"), refusal);
  EXPECT_THAT(transfer("ben", "get_file", {{"sha256", abc}}), StartsWith("Forbidden"));

  ASSERT_THAT(as("ben", {"submit", "--hold", "--file", "data", "--", "true"}), Exits(0));
  jobtracker->stop(SIGTERM);
  start_jobtracker();
  wait_until("ana finds her file", [&] { return finds_file("ana"); });
  wait_until("ben finds his", [&] { return finds_file("ben"); });
  EXPECT_THAT(submit_by_hash("ana"), HasSubstr(R"("id":3)"));
}

TEST_F(KeysAndFiles, AFileThatIsDeletedHasNoOwnerLeft) {
  ASSERT_THAT(as("ana", {"submit", "--file", "data", "--", "true"}), Exits(0));
  ASSERT_THAT(as("ana", {"kill", "1"}), Exits(0));
  ASSERT_THAT(as("ana", {"forget", "1"}), Exits(0));
  wait_until("the file is deleted", [&] { return !scratch.has("cluster/files/" + abc); });
  ASSERT_THAT(as("ben", {"submit", "--file", "data", "--", "true"}), Exits(0));
  EXPECT_FALSE(finds_file("ana"));
}

TEST_F(KeysAndFiles, ASessionGoesOnOverTcpAfterTheSocketButNotWithAnotherKey) {
  add_user("tom", "tasktracker");
  scratch.write("tasktracker.json", scratch.read("cluster/tracker-access.json"));
  const std::string request = R"({"session": 5, "link": 1, "info": {"name": "n1"}})";
  ASSERT_THAT(jobclient({"rpc", "call", "InterTrackerProtocol.register_tracker", request}),
              Exits(0));
  const auto register_as = [&](const std::string& user) {
    return answer(call(user, "InterTrackerProtocol", "register_tracker", request));
  };
  EXPECT_THAT(register_as("tasktracker"), HasSubstr(R"("name":"n1")"));
  EXPECT_THAT(register_as("tom"), HasSubstr("another key"));
}

TEST_F(KeysAndFiles, APersonalTasktrackerRunsItsUsersJobsAndNobodyElses) {
  ASSERT_THAT(as("ben", {"submit", "--", "true"}), Prints("1\n"));
  start({"tasktracker", "--access", file_of("ana"), "--name", "n1", "--work-dir", scratch / "work",
         "--trust-users"});
  const Result ran = as("ana", {"run", "--file", "data", "--shell", "cat data; seq 5000"});
  EXPECT_THAT(ran, Exits(0));
  EXPECT_THAT(ran.out, testing::AllOf(StartsWith("abc1\n"), testing::EndsWith("\n5000\n")));
  ASSERT_THAT(as("ana", {"run", "--stdout", "out", "--", "echo", "kept"}), Exits(0));
  EXPECT_THAT(as("ana", {"logs", "3"}), Prints("kept\n"));

  EXPECT_THAT(as("ben", {"why", "1"}).out, HasSubstr("ana:n1 serves only ana"));
  EXPECT_THAT(as("ben", {"trackers"}).out, HasSubstr("only ana"));
  const auto store =
      nlohmann::json::parse(call("ben", "JobSubmissionProtocol", "get_cluster_status").get())
          .at("store");
  EXPECT_THAT(transfer("ben", "put_output",
                       {{"store", store}, {"job", 2}, {"launch", 1}, {"discard", true}}),
              HasSubstr("no such attempt"));
  EXPECT_THAT(as("ben", {"drain", "ana:n1"}), Exits(4));
  EXPECT_THAT(as("ana", {"drain", "ana:n1"}), Exits(0));
  EXPECT_EQ(tracker_state("ana:n1"), "draining");
}

}  // namespace
}  // namespace muster::e2e
