/// Tasks that run as their owner's OS account, and tasktrackers that serve one user.
#include <csignal>
#include <filesystem>

#include "tests/e2e/sharing/lab.h"
#include "tests/e2e/support/small_disk.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;

class Accounts : public LabTest {
 protected:
  void give_account(const std::string& user, const std::string& account) {
    ask("op", {"admin", "set-user", user, "--os-user", account});
  }

  /// With the service's options. Its users' folder is in `work`.
  Process& start_service() {
    const std::string key = home_of("service") + "/key.json";
    write_as("service", key, read_file(cluster + "/tracker-access.json"));
    run({"install", "-d", "-o", "service", work});
    return start_worker({}, {"--run-as", "service", "--access", key, "--work-dir", work});
  }

  std::vector<std::string> processes_of(const std::string& account) const {
    std::vector<std::string> names;
    for (const pid_t process : descendants()) {
      std::istringstream line{run({"ps", "-o", "user=,comm=", std::to_string(process)}).out};
      if (std::string user, name; line >> user >> name && user == account) names.push_back(name);
    }
    return names;
  }

  const std::string work = scratch / "work";
};

TEST_F(Accounts, ATaskWithTwoNodesIsHersOnBoth) {
  give_account("ana", "ana");
  for (const char* name : {"n1", "n2"}) start_worker({}, {"--name", name});
  EXPECT_THAT(as("ana", {"run", "--nodes", "2", "--each-node", "--", "id", "-un"}),
              Prints("ana\nana\n"));
  EXPECT_THAT(as("ana", {"run", "--nodes", "2", "--", "muster-rsh", "1", "id", "-un"}),
              Prints("ana\n"));
}

TEST_F(Accounts, ATaskHasHerGroupsAndLoginAndHerResultsAreHers) {
  give_account("ana", "ana");
  start_worker({});
  EXPECT_THAT(as("ana", {"run", "--export", "NONE", "--shell", "id -Gn; echo $USER $HOME"}),
              Prints("ana lab\nana " + home_of("ana") + "\n"));
  ask("ana", {"run", "--stdout", "results/out", "--", "touch", data + "/made"});
  for (const std::string& path : {home_of("ana") + "/results/out", data + "/made"}) {
    EXPECT_EQ(owner_of(path), "ana");
  }
  write_as("ana", home_of("ana") + "/input", "");
  EXPECT_THAT(as("ana", {"run", "--file", "input", "--", "stat", "-c", "%U", ".", "input"}),
              Prints("ana\nana\n"));
}

TEST_F(Accounts, TheServiceRunsAdminsJobsAsItsOwnAccountAndKeepsRootOnlyInItsSpawner) {
  give_account("ana", "ana");
  start_service();
  const Words who{"run", "--cwd", "/", "--", "id", "-un"};
  EXPECT_THAT(as("op", who), Prints("service\n"));
  EXPECT_THAT(as("ana", who), Prints("ana\n"));
  EXPECT_THAT(as("ben", {"run", "--", "id", "-u"}), Prints("65534\n"));
  EXPECT_THAT(processes_of("root"),
              testing::Each(testing::AnyOf("muster-spawner", "muster-monitor")));

  give_account("op", "op");
  EXPECT_THAT(as("op", who), Prints("op\n"));
}

TEST_F(Accounts, AnAdminIsNotRootOnATasktrackerThatSheStartsWithSudo) {
  const Words who{"run", "--cwd", "/", "--", "id", "-un"};
  const Words with_her_key{"--access", cluster + "/tracker-access.json"};
  Process& first = start_worker({}, with_her_key);
  EXPECT_THAT(as("op", who), Prints("op\n"));
  first.stop(SIGTERM);
  start_worker({}, with_her_key + Words{"--run-as", "root"});
  EXPECT_THAT(as("op", who), Prints("root\n"));
}

TEST_F(Accounts, OnlyThoseThatTheOperatorAllowsAreUsed) {
  const Words who{"run", "--cwd", "/", "--", "id", "-un"};
  Process& first = start_worker({});
  for (const auto& [account, cause] :
       {std::pair{"service", "system account"}, std::pair{"nemo", "no account"}}) {
    give_account("ana", account);
    EXPECT_THAT(as("ana", who).err, HasSubstr(cause));
  }
  first.stop(SIGTERM);

  start_worker({}, {"--allow-account", "service", "--allow-account", "op"});
  give_account("ana", "service");
  EXPECT_THAT(as("ana", who), Prints("service\n"));
  give_account("ana", "ana");
  EXPECT_THAT(as("ana", who).err, HasSubstr("--allow-account"));
  EXPECT_THAT(run({"tasktracker", "--allow-account", "root"}), Refuses(2, "is root"));
}

TEST_F(Accounts, AShippedFileArrivesIfTheWorkDirIsOnAFileSystemThatSheCannotReach) {
  const SmallMount disk{home_of("op") + "/disk", 16};
  give_account("ana", "ana");
  Process& worker = start_worker({}, {"--work-dir", home_of("op") + "/disk"});
  write_as("ana", home_of("ana") + "/input", "text");
  EXPECT_THAT(as("ana", {"run", "--file", "input", "--", "cat", "input"}), Prints("text"));
  worker.stop(SIGTERM);
}

TEST_F(Accounts, AUserCannotBeGivenTheOwnersAccountOrServeAnother) {
  EXPECT_THAT(as("op", {"admin", "set-user", "ana", "--os-user", "op"}), Refuses(2, "keys"));
  EXPECT_THAT(run(login("ben") + Words{"tasktracker", "--only-user", "ana"}), Exits(2));
}

TEST_F(Accounts, ATaskThatKillsItsRunnerLeavesNoProcess) {
  give_account("ana", "ana");
  start_service();
  EXPECT_THAT(as("ana", {"run", "--max-lost", "0", "--shell",
                         "setsid sleep 600 & kill -KILL $PPID; sleep 600"}),
              Exits(1));
  EXPECT_THAT(processes_of("ana"), testing::Not(testing::Contains("sleep")));
  EXPECT_THAT(as("ana", {"run", "--shell", "kill -STOP $PPID; echo on"}), Prints("on\n"));
}

TEST_F(Accounts, AKilledTasktrackerLeavesNoProcessOrFileOfAUser) {
  give_account("ana", "ana");
  Process& service = start_service();
  for (const std::string user : {"ana", "ben"}) {
    write_as(user, home_of(user) + "/input", "");
    const Words output = user == "ana" ? Words{"--stderr", "err"} : Words{};
    const std::string job = ask(
        user, Words{"submit", "--file", "input"} + output + Words{"--shell", "echo up; sleep 600"});
    wait_until("it runs", [&] { return as(user, {"logs", job}).out == "up\n"; });
  }
  service.stop(SIGKILL);
  wait_until("only the jobtracker is left", [] { return descendants().size() == 1; });
  EXPECT_THAT(run({"find", work, home_of("ana"), "-name", "*muster-*"}), Prints(""));
}

TEST_F(Accounts, APersonalTasktrackerRunsOnlyHerJobsAsHerself) {
  start_worker(login("ana"));
  const std::string bens = ask("ben", {"submit", "--", "true"});
  const std::string admins = ask("op", {"submit", "--", "true"});
  ask("ana", {"run", "--stdout", "out", "--", "id", "-un"});
  EXPECT_EQ(scratch.read("ana/out"), "ana\n");
  EXPECT_EQ(owner_of(scratch / "ana/out"), "ana");
  // Her jobs keep away from one that would confine them without her folder.
  start_worker(login("op"), {"--cpus", "16", "--only-user", "ana"});
  EXPECT_THAT(as("ana", {"run", "--array", "1-20", "--", "test", "-e", "out"}), Exits(0));
  EXPECT_THAT(as("ben", {"why", bens}).out, HasSubstr("only"));
  EXPECT_THAT(as("op", {"status", admins}).out, HasSubstr("pending"));
}

TEST_F(Accounts, OnlyUserTrustsHerWithTheAccountUnlessItIsTheClustersOwner) {
  Process& of_owner = start_worker(login("op"), {"--only-user", "ana"});
  EXPECT_THAT(as("ana", {"run", "--cwd", "/", "--", "cat", cluster + "/access.json"}), Exits(1));
  of_owner.stop(SIGTERM);

  const std::string key = home_of("ana") + "/tracker.json";
  write_as("ana", key, read_file(cluster + "/tracker-access.json"));
  start_worker(login("ana"), {"--access", key, "--only-user", "ana"});
  const std::string bens = ask("ben", {"submit", "--", "true"});
  EXPECT_THAT(as("ana", {"run", "--", "touch", "made"}), Exits(0));
  EXPECT_TRUE(scratch.has("ana/made"));
  EXPECT_THAT(as("ben", {"status", bens}).out, HasSubstr("pending"));
}

}  // namespace
}  // namespace muster::e2e
