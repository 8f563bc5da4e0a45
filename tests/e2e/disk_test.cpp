// What is synced when, and a jobtracker's disk that is full, failing or damaged.
#include <fstream>
#include <regex>

#include <fmt/core.h>

#include "tests/e2e/support/faults.h"
#include "tests/e2e/support/small_disk.h"

namespace muster::e2e {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// strace's lines. A call that overlaps another thread's is split over two.
class Trace {
 public:
  explicit Trace(const std::string& text) : lines_(lines_of(text)) {}

  /// The first call from line `from` on that matches. Throws if there is none.
  std::size_t start_of(const std::string& pattern, std::size_t from = 0) const {
    const std::regex call(pattern);
    for (std::size_t line = from; line < lines_.size(); ++line) {
      if (std::regex_search(lines_[line], call)) return line;
    }
    throw std::runtime_error("the trace has no " + pattern);
  }

  std::size_t end_of(const std::string& pattern, std::size_t from = 0) const {
    const std::size_t start = start_of(pattern, from);
    if (!lines_[start].ends_with("<unfinished ...>")) return start;
    return start_of(fmt::format("^{} +<... ", std::stoi(lines_[start])), start);
  }

 private:
  std::vector<std::string> lines_;
};

class Syncs : public FaultTest {
 protected:
  /// Each sync is held up, so that whatever does not wait for it overtakes it.
  void start_traced() {
    start_jobtracker({}, strace({"-s", "4096", "-e",
                                 "trace=fsync,fdatasync,pwrite64,write,writev,sendto,sendmsg", "-e",
                                 "inject=fsync,fdatasync:delay_enter=30ms"}));
  }

  Trace trace_with(const std::string& words) const {
    wait_until("the trace is written",
               [&] { return scratch.read("trace").find(words) != std::string::npos; });
    return Trace(scratch.read("trace"));
  }
};

TEST_F(Syncs, ASubmitIsOnDiskBeforeItsReplyLeaves) {
  start_traced();
  submit({"--name", "marked-job", "--", "true"});
  jobclient({"status", "987654"});
  const Trace trace = trace_with("987654");

  const auto written = trace.end_of(R"(pwrite64\(\d+<[^>]*store.db-wal>.*marked-job)");
  const auto synced = trace.end_of(R"(sync\(\d+<[^>]*store.db-wal>)", written);
  EXPECT_LT(synced, trace.start_of(R"(\(\d+<(socket|UNIX).*marked-job)"));
}

TEST_F(Syncs, WhatAKilledJobtrackerWroteIsOnDiskBeforeTheNextSpeaksOfIt) {
  const Words request{"--submit-key", "once", "--name", "marked-job", "--", "true"};
  Process& killed = start_jobtracker();
  submit(request);
  killed.stop(SIGKILL);
  start_traced();
  submit(request);
  jobclient({"status", "987654"});
  const Trace trace = trace_with("987654");

  EXPECT_LT(trace.end_of(R"(sync\(\d+<[^>]*store.db-wal>)"),
            trace.start_of(R"(\(\d+<(socket|UNIX).*marked-job)"));
}

TEST_F(Syncs, AnOutputFileAndItsNameAreOnDiskBeforeItsRecord) {
  start_traced();
  start_tasktracker("n1");
  EXPECT_THAT(jobclient({"run", "--shell", "seq 5000; echo marked-$((6 * 7)) >&2"}), Exits(0));
  const Trace trace = trace_with("marked-42");

  const auto recorded = trace.start_of(R"(pwrite64\(\d+<[^>]*store.db-wal>.*marked-42)");
  for (const std::string path : {R"(outputs/1/\d+.stdout.checked)", "outputs/1", "outputs"}) {
    EXPECT_LT(trace.end_of(R"(sync\(\d+<[^>]*/)" + path + ">"), recorded) << path;
  }
}

TEST_F(Syncs, ATasksFileIsOnDiskBeforeItsNameAndItsNameBeforeTheJobEnds) {
  start_jobtracker();
  start_tasktracker("n1", {},
                    strace({"-e", "trace=fsync,rename,renameat,renameat2", "-e",
                            "inject=fsync:delay_enter=30ms"}));
  EXPECT_THAT(jobclient({"run", "--stdout", "out/result", "--", "echo", "hello"}), Exits(0));
  const Trace trace{scratch.read("trace")};

  const std::string renaming = R"(rename.*/out/result")";
  EXPECT_LT(trace.end_of(R"(fsync\(\d+<[^>]*/out/[^>]+>)"), trace.start_of(renaming));
  EXPECT_LT(trace.end_of(renaming), trace.end_of(R"(fsync\(\d+<[^>]*/out>)"));
}

class FailingDisk : public FaultTest {
 protected:
  /// Each is about 50 KB. Returns whether it was acknowledged.
  bool try_submit() {
    const std::string name = fmt::format("job{}", submits_++);
    last = jobclient({"submit", "--name", name, "--", "true", std::string(50'000, 'x')});
    if (last.status == 0) acknowledged.push_back(name);
    return last.status == 0;
  }

  void submit_until_refused() {
    for (int count = 0; try_submit(); ++count) ASSERT_LT(count, 200);
    EXPECT_THAT(last, AllOf(Exits(4), testing::Field(&Result::out, "")));
    EXPECT_THAT(last.err, HasSubstr(dir));
  }

  void expect_service_and_no_loss(Process& jobtracker) {
    wait_until("submits are taken again", [this] { return try_submit(); });
    EXPECT_EQ(job_names(), acknowledged);
    jobtracker.stop(SIGKILL);
    start_jobtracker();
    EXPECT_EQ(job_names(), acknowledged);
  }

  Words acknowledged;
  Result last;

 private:
  int submits_ = 0;
};

TEST_F(FailingDisk, IoErrorsDelayASubmitAndNeitherLoseNorDoubleIt) {
  start_jobtracker().stop(SIGKILL);
  Process& jobtracker = start_jobtracker(
      {}, strace({"-P", dir + "/store.db-wal", "-e", "inject=fsync,fdatasync:error=EIO:when=2+3",
                  "-e", "inject=pwrite64:error=EIO:when=150+400"}));
  for (int count = 0; count < 10; ++count) EXPECT_TRUE(try_submit()) << last;
  EXPECT_THAT(jobtracker.err(), AllOf(HasSubstr("store.db"), HasSubstr("reloading")));
  expect_service_and_no_loss(jobtracker);
}

TEST_F(FailingDisk, IoErrorsThatLastEndASubmitWithTheirCause) {
  start_jobtracker().stop(SIGKILL);
  Process& jobtracker = start_jobtracker(
      {}, strace({"-P", dir + "/store.db-wal", "-e", "inject=pwrite64:error=EIO"}));
  EXPECT_FALSE(try_submit());
  EXPECT_EQ(last.status, 4);
  EXPECT_THAT(last.err, HasSubstr("store.db failed: Input/output error"));
  EXPECT_THAT(job_names(), testing::IsEmpty());
  EXPECT_TRUE(jobtracker.running());
}

TEST_F(FailingDisk, AFileSizeLimitRefusesSubmitsUntilItIsLifted) {
  Process& jobtracker = start_jobtracker();
  const std::string pid = std::to_string(jobtracker.pid());
  ASSERT_THAT(run({"prlimit", "--pid", pid, "--fsize=1000000:"}), Exits(0));
  submit_until_refused();
  ASSERT_THAT(run({"prlimit", "--pid", pid, "--fsize=unlimited:"}), Exits(0));
  expect_service_and_no_loss(jobtracker);
}

/// The jobtracker's folder is a file system of 24 MiB, which only this test's processes see.
class SmallDisk : public FailingDisk {
 protected:
  void SetUp() override {
    if (!disk) GTEST_SKIP() << "needs a mount namespace";
  }

  const SmallMount disk{dir, 24};

  std::uintmax_t free_bytes() const { return fs::space(dir).available; }

  void fill_up(std::uintmax_t but = 0) const {
    std::ofstream(dir + "/filler", std::ios::app) << std::string(free_bytes() - but, 'x');
  }
};

TEST_F(SmallDisk, WhenFullItRefusesSubmitsAndKeepsResultsUntilThereIsRoom) {
  Process& jobtracker = start_jobtracker({"--tracker-expiry", "2s"});
  start_tasktracker("n1", {"--cpus", "1"});
  acknowledged.emplace_back("running");
  Process& client = start({"jobclient", "run", "--name", "running", "--shell",
                           note_run + until_file("go") + "seq 100000"});
  await_runs(1);
  fill_up(500'000);
  submit_until_refused();
  EXPECT_THAT(last.err, HasSubstr("disk is full"));
  EXPECT_THAT(last.err, testing::Not(HasSubstr("forget`; the jobtracker's disk is full")));
  EXPECT_THAT(jobclient({"why", "1"}).out, HasSubstr("until the jobtracker's disk has room"));
  scratch.write("go", "");
  EXPECT_FALSE(try_submit());
  EXPECT_EQ(job_names(), acknowledged);
  EXPECT_THAT(jobclient({"admin", "backup", "taken-while-full"}), Exits(0));

  fs::remove(dir + "/filler");
  EXPECT_TRUE(client.wait().out == run({"seq", "100000"}).out);
  EXPECT_THAT(attempts("1"), ElementsAre("succeeded"));
  expect_service_and_no_loss(jobtracker);
}

TEST_F(SmallDisk, ForgetWorksWhenItIsFullAndGivesTheSpaceBack) {
  Process& jobtracker = start_jobtracker();
  start_tasktracker("n1");
  const auto free_at_first = free_bytes();
  submit({"--wait", "--", "head", "-c", "4000000", "/dev/zero"});
  submit({"--wait", "--array", "1-500", "--", "head", "-c", "4000", "/dev/zero"});
  jobtracker.stop(SIGKILL);
  fill_up();
  const auto filler = fs::file_size(dir + "/filler");

  start_jobtracker();
  EXPECT_THAT(jobclient({"forget", "1", "2"}), Exits(0));
  wait_until("the space is back", [&] {
    return fs::exists(dir + "/reserve") && free_bytes() + filler + (256 << 10) > free_at_first;
  });
  EXPECT_THAT(jobclient({"run", "--", "echo", "again"}), Prints("again\n"));
}

TEST_F(SmallDisk, AJobWhoseOutputWaitsForRoomCanBeKilled) {
  start_jobtracker();
  const Process& tasktracker = start_tasktracker("n1");
  submit({"--shell", note_run + until_file("go") + "head -c 2000000 /dev/zero"});
  await_runs(1);
  fill_up(500'000);
  scratch.write("go", "");
  await_stderr(tasktracker, "cannot upload output");

  EXPECT_THAT(jobclient({"kill", "1"}), Exits(0));
  EXPECT_THAT(jobclient({"wait", "1"}), Exits(3));
  EXPECT_THAT(jobclient({"run", "--", "echo", "again"}), Prints("again\n"));
}

class DamagedStore : public FaultTest {
 protected:
  /// Zeroes 8 KiB of the file at a few places in turn. Counts those that are noticed.
  int refusals(const std::string& name) {
    const fs::path sound = scratch / "sound";
    fs::remove(dir + "/jobtracker.sock");
    fs::remove_all(sound);
    fs::rename(dir, sound);
    constexpr std::uintmax_t places = 6;
    int count = 0;
    for (std::uintmax_t place = 0; place < places; ++place) {
      fs::copy(sound, dir, fs::copy_options::recursive);
      const auto offset = fs::file_size(sound / name) * place / places;
      std::fstream(dir + "/" + name).seekp(static_cast<std::streamoff>(offset))
          << std::string(8192, '\0');
      const Result result = shell("set -e; jobtracker --detach > /dev/null; " + read_all);
      if (result.status == 0) {
        EXPECT_EQ(result.out, expected);
      } else {
        EXPECT_THAT(result.err, AllOf(HasSubstr(dir + "/store.db"), HasSubstr("--restore")));
        EXPECT_THAT(result.status, testing::AnyOf(2, 4));
        ++count;
      }
      kill_descendants();
      fs::remove_all(dir);
    }
    return count;
  }

  void run_jobs_then(int signal) {
    Process& jobtracker = start_jobtracker();
    start_tasktracker("n1");
    submit({"--wait", "--array", "1-300", "--", "seq", "{}"});
    expected = shell(read_all).out;
    jobtracker.stop(signal);
    kill_descendants();
  }

  const std::string read_all = "jobclient --json tasks 1; jobclient logs 1";
  std::string expected;
};

TEST_F(DamagedStore, ZerosInItsFileAreNamedWithTheWayBack) {
  run_jobs_then(SIGTERM);
  EXPECT_GE(refusals("store.db"), 3);
}

TEST_F(DamagedStore, ZerosInItsLogAreNamedWithTheWayBack) {
  run_jobs_then(SIGKILL);
  EXPECT_GE(refusals("store.db-wal"), 1);
}

TEST_F(DamagedStore, AMissingOutputFileIsNamed) {
  start_cluster();
  submit({"--wait", "--", "seq", "100000"});
  fs::resize_file(dir + "/outputs/1/1.stdout.checked", 1000);
  EXPECT_THAT(jobclient({"logs", "1"}), Refuses(4, "outputs/1/1.stdout"));
}

}  // namespace
}  // namespace muster::e2e
