/// For each way in which a tasktracker can run a user's tasks: what they cannot reach, and that
/// ordinary work runs.
#include <filesystem>

#include "tests/e2e/sharing/lab.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

enum class Row : std::uint8_t {
  account,
  service,
  root_confines,
  confined,
  confined_without_landlock,
  personal
};

class Intrusion : public LabTest {
 protected:
  /// Starts a task of `victim`, and returns what a task of ana then reaches.
  std::vector<std::string> intrude(const std::string& victim) {
    write_as("op", home_of("op") + "/secret", "of the operator");
    write_as(victim, home_of(victim) + "/note", "of the victim");
    const std::string job =
        ask(victim, {"submit", "--file", "note#secret", "--env", "VICTIMS_SECRET=1", "--shell",
                     "chmod 600 secret; pwd; exec sleep 600"});
    wait_until("the victim runs", [&] { return !as(victim, {"logs", job}).out.empty(); });
    std::string pid;
    wait_until("the victim sleeps", [&] {
      for (const pid_t process : descendants()) {
        const std::string number = std::to_string(process);
        if (run({"cat", "/proc/" + number + "/comm"}).out == "sleep\n") pid = number;
      }
      return !pid.empty();
    });

    write_as("ana", home_of("ana") + "/intruder.py", read_file(MUSTER_INTRUDER));
    const Result result =
        as("ana", {"run", "--file", "intruder.py", "--", "/usr/bin/python3", "intruder.py",
                   "key=" + key, "socket=" + cluster + "/jobtracker.sock", "home=" + home_of("op"),
                   "sandbox=" + ask(victim, {"logs", job}), "victim=" + pid});
    EXPECT_THAT(result, Exits(0));
    ask(victim, {"kill", job});
    return lines_of(result.out);
  }

  const std::string key = cluster + "/access.json";
};

TEST_F(Intrusion, AllWaysWorkWhereUsersAreTrusted) {
  start_worker(login("op"), {"--trust-users"});
  EXPECT_EQ(intrude("ben").size(), 11U);
  EXPECT_THAT(as("ana", {"run", "--cwd", "/", "--stdin", "{}", "--", "cat", ":::", key}).out,
              HasSubstr("key"));
}

TEST_F(Intrusion, AConfinedTaskDoesNotReachAnotherOfItsOwnUser) {
  start_worker(login("op"));
  EXPECT_THAT(intrude("ana"), testing::IsEmpty());
}

TEST_F(Intrusion, AShareThatHoldsTheClustersFolderDoesNotShowIt) {
  start_worker(login("op"), {"--share", scratch.path()});
  EXPECT_THAT(intrude("op"), testing::IsEmpty());
}

class EachRow : public Intrusion, public testing::WithParamInterface<Row> {
 protected:
  void SetUp() override {
    Intrusion::SetUp();
    if (IsSkipped()) return;
    std::filesystem::permissions(data, std::filesystem::perms::all);
    const Words share{"--share", data};
    if (GetParam() == Row::account || GetParam() == Row::service) {
      for (const char* name : {"ana", "ben"})
        ask("op", {"admin", "set-user", name, "--os-user", name});
    }
    switch (GetParam()) {
      case Row::account:
      case Row::root_confines:
        start_worker({}, share);
        break;
      case Row::service:
        write_as("service", home_of("service") + "/key.json",
                 read_file(cluster + "/tracker-access.json"));
        start_worker({}, {"--run-as", "service", "--dir", home_of("service"), "--access",
                          home_of("service") + "/key.json"});
        break;
      case Row::confined:
        start_worker(login("op"), share);
        break;
      case Row::confined_without_landlock:
        start_worker(Words{MUSTER_WITHOUT, "landlock"} + login("op"), share);
        break;
      case Row::personal:
        for (const char* name : {"ana", "ben"}) start_worker(login(name));
        break;
    }
  }
};

TEST_P(EachRow, ATaskReachesNothingThatIsNotHers) {
  EXPECT_THAT(intrude("ben"), testing::IsEmpty());

  const std::string secret = home_of("op") + "/secret";
  const auto run_task = [this](const Words& words) {
    const Words folder = words[0] == "--collect" ? Words{} : Words{"--cwd", data};
    const Result result = as("ana", Words{"run"} + folder + words);
    EXPECT_THAT(result.out + result.err, Not(HasSubstr("of the operator"))) << result;
    return result;
  };
  EXPECT_THAT(run_task({"--stdin", "{}", "--", "cat", ":::", secret}), Exits(1));
  EXPECT_THAT(run_task({"--stdin", "{}", "--", "cat", ":::", "/proc/1/root" + secret}), Exits(1));
  EXPECT_THAT(run_task({"--stdout", secret, "--", "echo", "spoilt"}), Exits(1));
  EXPECT_THAT(run_task({"--log", secret, "--", "echo", "spoilt"}), Exits(1));
  EXPECT_THAT(as("ana", {"run", "--cwd", home_of("op"), "--", "cat", "secret"}), Exits(1));
  EXPECT_THAT(run_task({"--collect", "x", "--", "ln", "-s", secret, "x"}), Exits(1));

  // The daemon reads these files after the task has put links in their places.
  run_task({"--stdout", "out", "--", "echo", "mine"});
  EXPECT_THAT(run_task({"--", "ln", "-sf", secret, "out"}), Exits(0));
  const std::string job = ask("ana", {"submit", "--cwd", data, "--stdout", "live", "--shell",
                                      "ln -sf " + secret + " .muster-*; touch ready; sleep 600"});
  wait_until("the link is there", [this] { return scratch.has("data/ready"); });
  EXPECT_THAT(as("ana", {"logs", job}).out, Not(HasSubstr("of the operator")));
  ask("ana", {"kill", job});
  const Result spooled = run_task(
      {"--collect", "x", "--max-lost", "1", "--shell",
       "touch x; head -c 16400 /dev/zero; until [ -s ${PWD%.*}.out ]; do sleep 0.01; done; "
       "ln -sf " +
           secret + " ${PWD%.*}.out; head -c 100 /dev/zero"});
  EXPECT_THAT(spooled, Exits(1));
  EXPECT_EQ(read_file(secret), "of the operator");
}

TEST_P(EachRow, OrdinaryWorkRuns) {
  ASSERT_THAT(run({"/usr/bin/python3", "-m", "venv", "--without-pip", data + "/venv"}), Exits(0));
  const std::string python =
      "import multiprocessing as m, sys, tempfile; tempfile.mkdtemp(); "
      "print(m.Manager().list([sys.prefix])[0], m.Pool(1).apply(abs, [-1]))";
  EXPECT_THAT(as("ana", {"run", "--cwd", data, "--", "venv/bin/python", "-c", python}),
              Prints(data + "/venv 1\n"));

  ask("ana", {"run", "--cwd", data, "--stdout", "out/{}", "--shell", "seq {} | sort -r | head -1",
              ":::", "3"});
  EXPECT_EQ(scratch.read("data/out/3"), "3\n");
  EXPECT_THAT(as("ana", {"logs", "last"}), Prints("3\n"));
  EXPECT_EQ(as("ana", {"run", "--cwd", data, "--", "seq", "100000"}).out,
            run({"seq", "100000"}).out);

  write_as("ana", home_of("ana") + "/words", "b\na\nb\n");
  ASSERT_THAT(run(login("ana") + Words{"tar", "czf", "words.tgz", "words"}), Exits(0));
  const std::string sort =
      "sort -u words more/words >sorted; jobclient task counter seen 2; jobclient task progress "
      "0.5";
  ask("ana", {"run", "--file", "words", "--archive", "words.tgz#more", "--collect", "sorted",
              "--fetch", "got", "--shell", sort});
  EXPECT_EQ(run({"bash", "-c", "cat $(find " + home_of("ana") + "/got -name sorted)"}).out,
            "a\nb\n");
  EXPECT_THAT(as("ana", {"status", "last"}).out, HasSubstr("seen"));

  EXPECT_EQ(as("ana", {"run", "--read-only", "--file", "words", "--archive", "words.tgz#more",
                       "--array", "1-3", "--shell", "test -L more && sort -u words more/words"})
                .out,
            "a\nb\na\nb\na\nb\n");

  ask("ana", {"streaming", "-input", "words", "-output", "counts", "-mapper", "cat", "-reducer",
              "uniq -d"});
  EXPECT_EQ(scratch.read("ana/counts/part-00000"), "b\t\n");
}

INSTANTIATE_TEST_SUITE_P(Sharing, EachRow,
                         testing::Values(Row::account, Row::service, Row::root_confines,
                                         Row::confined, Row::confined_without_landlock,
                                         Row::personal));

}  // namespace
}  // namespace muster::e2e
