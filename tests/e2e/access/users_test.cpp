// Giving out keys, and taking them back.
#include "jobtracker/access/users.h"

#include <csignal>
#include <filesystem>

#include <muster/ipc/server.h>

#include "jobtracker/access/audit.h"
#include "jobtracker/access/user_records.h"
#include "tests/e2e/support/team.h"

namespace muster::e2e {
namespace {

using jobtracker::ClusterRecord;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using UserAdmin = TeamTest;

TEST_F(UserAdmin, NewUserGetsAPrivateAccessFile) {
  start_cluster();
  const Result added = shell("umask 022; jobclient admin add-user ana > ana.json");
  EXPECT_THAT(added, Exits(0));
  EXPECT_THAT(shell("stat -c %a ana.json"), Prints("600\n"));
  EXPECT_THAT(as("ana", {"run", "--", "echo", "hello"}), Prints("hello\n"));
  EXPECT_THAT(as("ana", {"status", "last"}).out, HasSubstr("by ana"));
  EXPECT_THAT(jobclient({"admin", "list-users"}).out, testing::ContainsRegex("\nana +user +- "));
}

TEST_F(UserAdmin, MistakesAreNamedAndChangeNothing) {
  start_jobtracker();
  add_user("root2", "admin");
  const std::string before = jobclient({"admin", "list-users"}).out;
  const std::string owner = read_access_file(dir + "/access.json").user;
  for (const std::string& name : Words{"", "a b", "a\nb", ".x", "é", std::string(65, 'x')}) {
    EXPECT_THAT(jobclient({"admin", "add-user", name}), Refuses(2, "cannot be a user's name"));
  }
  EXPECT_THAT(jobclient({"admin", "add-user", "ROOT2"}), Refuses(2, "root2 already"));
  EXPECT_THAT(jobclient({"admin", "add-user", "x", "--role", "boss"}), Refuses(2, "not a role"));
  EXPECT_THAT(
      answer(call("root2", "UserManagementProtocol", "add_user", R"({"name":"x","role":77})")),
      StartsWith("InvalidRequest: 77 is not a role"));
  EXPECT_THAT(jobclient({"admin", "remove-user", "nobody2"}), Refuses(2, "no user 'nobody2'"));
  EXPECT_THAT(jobclient({"admin", "replace-key", "nobody2"}), Refuses(2, "no user 'nobody2'"));
  EXPECT_THAT(jobclient({"admin", "remove-user", "tasktracker"}), Refuses(2, "built in"));
  EXPECT_THAT(as("root2", {"admin", "remove-user", owner}), Refuses(2, "owner"));
  EXPECT_THAT(as("root2", {"admin", "remove-user", "root2"}), Refuses(2, "yourself"));
  EXPECT_THAT(as("root2", {"admin", "replace-key", "root2"}), Refuses(2, "lock you out"));
  EXPECT_THAT(as("root2", {"admin", "list-users"}), Prints(before));
}

TEST_F(UserAdmin, ChangesOutliveACrashAndAreInBackups) {
  Process& first = start_jobtracker();
  add_user("ana");
  add_user("ben");
  ASSERT_THAT(jobclient({"admin", "remove-user", "ben"}), Exits(0));
  first.stop(SIGKILL);
  Process& second = start_jobtracker();
  EXPECT_THAT(as("ana", {"list"}), Exits(0));
  EXPECT_THAT(as("ben", {"list"}), Exits(4));

  ASSERT_THAT(jobclient({"admin", "backup", "saved"}), Exits(0));
  second.stop(SIGTERM);
  std::filesystem::remove_all(dir);
  start_jobtracker({"--restore", "saved"});
  EXPECT_THAT(as("ana", {"--address", address(), "list"}), Exits(0));
  EXPECT_THAT(as("ben", {"--address", address(), "list"}), Exits(4));
}

TEST_F(UserAdmin, RequestWhoseAnswerWasLostGetsTheSameKey) {
  Process& first = start_jobtracker();
  const auto ask = [this](const std::string& method, const std::string& id) {
    return jobclient({"rpc", "call", "UserManagementProtocol." + method,
                      R"({"name": "ana", "request_id": ")" + id + "\"}"});
  };
  const std::string added = ask("add_user", "1").out;
  first.stop(SIGKILL);
  start_jobtracker();
  EXPECT_THAT(ask("add_user", "1"), Prints(added));
  EXPECT_THAT(ask("add_user", "2"), Refuses(2, "already"));
  const std::string replaced = ask("replace_key", "3").out;
  EXPECT_NE(replaced, added);
  EXPECT_THAT(ask("replace_key", "3"), Prints(replaced));
}

TEST_F(UserAdmin, RemovalEndsOpenConnectionsAndHeldCallsButNotJobs) {
  start_jobtracker();
  add_user("ana");
  ASSERT_THAT(as("ana", {"submit", "--", "echo", "kept"}), Prints("1\n"));
  const auto held =
      call("ana", "JobSubmissionProtocol", "wait_for_job", R"({"job": 1, "timeout": 50})");
  // One connection keeps its calls in order, so the first is held by now.
  ASSERT_THAT(call("ana", "JobSubmissionProtocol", "get_cluster_status").get(), HasSubstr("ana"));

  ASSERT_THAT(jobclient({"admin", "remove-user", "ana"}), Exits(0));
  EXPECT_THAT(answer(held), StartsWith("connection_lost"));
  EXPECT_THAT(answer(call("ana", "JobSubmissionProtocol", "get_all_jobs")),
              StartsWith("access_denied"));

  std::filesystem::rename(file_of("ana"), file_of("old"));
  add_user("ana");
  EXPECT_THAT(as("old", {"list"}), Refuses(4, "refused"));
  start_tasktracker("n1");
  EXPECT_THAT(as("ana", {"logs", "--follow", "1"}), Prints("kept\n"));
}

TEST_F(UserAdmin, LeakedBuiltInKeysCanBeReplaced) {
  start_jobtracker();
  std::filesystem::copy(dir + "/access.json", file_of("leaked"));
  std::filesystem::copy(dir + "/tracker-access.json", file_of("tracker"));
  Process& tasktracker = start_tasktracker("n1", {"--access", file_of("tracker")});

  const std::string owner = read_access_file(file_of("leaked")).user;
  const Result replaced = jobclient({"admin", "replace-key", owner});
  EXPECT_THAT(replaced, Prints(read_file(dir + "/access.json")));
  EXPECT_THAT(as("leaked", {"list"}), Exits(4));
  EXPECT_THAT(jobclient({"--access", dir + "/access.json", "list"}), Exits(0));

  const Result for_trackers = jobclient({"admin", "replace-key", "tasktracker"});
  EXPECT_THAT(for_trackers, Prints(read_file(dir + "/tracker-access.json")));
  EXPECT_THAT(tasktracker.wait(), Exits(4));
  start_tasktracker("n2", {"--access", dir + "/tracker-access.json"});
  EXPECT_THAT(jobclient({"run", "--", "echo", "back"}), Prints("back\n"));
}

TEST(UserRecords, TokenIsNotTheKeyAndEndsWithIt) {
  ClusterRecord cluster = jobtracker::new_cluster();
  jobtracker::add_user(cluster, {.name = "ana"});
  jobtracker::Users users(cluster);
  const std::string token = users.token_of("ana");
  EXPECT_EQ(jobtracker::Users(cluster).user_of_token(token), "ana");
  EXPECT_THAT(format_access_file({.key = users.key_of("ana").value()}), Not(HasSubstr(token)));
  EXPECT_EQ(users.user_of_token(token.substr(1)), std::nullopt);
  EXPECT_EQ(users.user_of_token(""), std::nullopt);

  jobtracker::replace_key(cluster, {.name = "ana"});
  users.load(cluster);
  EXPECT_EQ(users.user_of_token(token), std::nullopt);
  const std::string second = users.token_of("ana");
  jobtracker::remove_user(cluster, "ana");
  users.load(cluster);
  EXPECT_EQ(users.user_of_token(second), std::nullopt);
}

TEST(UserRecords, TheirNumberIsLimited) {
  ClusterRecord cluster;
  cluster.users.resize(jobtracker::most_users - 1);
  EXPECT_EQ(jobtracker::add_user(cluster, {.name = "last"}).name, "last");
  EXPECT_THROW(jobtracker::add_user(cluster, {.name = "more"}), jobtracker::Refusal);
}

struct HeldProtocol : ipc::VersionedProtocol {
  static constexpr ipc::ProtocolId id{"HeldProtocol", 1};
  virtual ipc::Future<int> hold() = 0;
};
BOOST_DESCRIBE_STRUCT(HeldProtocol, (ipc::VersionedProtocol), (hold))

struct Holder final : HeldProtocol {
  ipc::Future<int> hold() override { return promises.emplace_back().future(); }
  std::vector<ipc::Promise<int>> promises;
};

struct AuditedHolder final : HeldProtocol {
  ipc::Future<int> hold() override {
    return jobtracker::audited<int>(users, "hold", [this](auto&) { return change.future(); });
  }
  jobtracker::Users users{ClusterRecord{.users = {{"ana", Role::user, "key"}}}};
  ipc::Promise<int> change;
};

TEST_F(UserAdmin, ChangeWhoseCallerWasCutOffIsStillLoggedAsDone) {
  AuditedHolder holder;
  ipc::Server server =
      ipc::Server::Builder(service).add<HeldProtocol>(holder, {.on_reader = {"hold"}}).build();
  testing::internal::CaptureStdout();
  const auto reply = server.call_json({"ana"}, HeldProtocol::id, "hold", "{}");
  server.disconnect("ana");
  holder.change.set_value(7);
  EXPECT_THAT(testing::internal::GetCapturedStdout(), testing::EndsWith(": hold: done\n"));
  EXPECT_THAT(answer(reply), StartsWith("cancelled"));
}

TEST_F(UserAdmin, ShutdownWhoseCallerLeftStillStopsTheJobtracker) {
  Process& jobtracker = start_jobtracker();
  Process& tracker = start_tasktracker("n1");
  add_user("root2", "admin");
  // The calls of one protocol share a connection, whose frames are taken in order.
  const auto catch_up = [this] { answer(call("root2", "AdminOperationsProtocol", "drain")); };
  catch_up();
  tracker.signal(SIGSTOP);
  const auto reply = call("root2", "AdminOperationsProtocol", "shutdown", R"({"trackers":true})");
  catch_up();
  reply.cancel();
  catch_up();
  tracker.signal(SIGCONT);
  EXPECT_THAT(jobtracker.wait(), Exits(0));
}

TEST_F(UserAdmin, WithdrawnKeyAlsoEndsCallsThatCameByAnotherWay) {
  Holder holder;
  ipc::Server server =
      ipc::Server::Builder(service).add<HeldProtocol>(holder, {.on_reader = {"hold"}}).build();
  const auto of_ana = server.call_json({"ana"}, HeldProtocol::id, "hold", "{}");
  const auto of_ben = server.call_json({"ben"}, HeldProtocol::id, "hold", "{}");
  server.disconnect("ana");
  for (const auto& promise : holder.promises) promise.set_value(7);
  EXPECT_THAT(answer(of_ana), StartsWith("cancelled"));
  EXPECT_EQ(answer(of_ben), R"({"value":7})");
}

}  // namespace
}  // namespace muster::e2e
