// Files on their way to a job's tasks, and back: --file, --archive, --collect and `fetch`.
#include <filesystem>

#include "common/cluster/access_file.h"
#include "tests/e2e/support/faults.h"
#include "tests/e2e/support/network.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::size_t occurrences(const std::string& text, const std::string& words) {
  std::size_t count = 0;
  for (auto at = text.find(words); at != text.npos; at = text.find(words, at + 1)) ++count;
  return count;
}

class Shipping : public FaultTest {
 protected:
  /// The file "large", of seven chunks. Returns what `cksum large` prints.
  std::string write_large() const { return shell("seq 1000000 > large; cksum large").out; }

  /// The files below a folder, sorted, one a line.
  std::string files_in(const std::string& folder) const {
    return shell("find " + folder + " -type f -printf '%P\\n' | LC_ALL=C sort").out;
  }

  std::size_t stored_files() const { return lines_of(files_in(dir + "/files")).size(); }

  /// A client that ships "large", and is stopped by SIGSTOP before it has read the last chunks.
  Process& start_until_half_sent() {
    // It takes 27 reads to hash the file, and then one for each chunk.
    const Words stopper = strace(
        {"-P", scratch / "large", "--trace=pread64", "--inject=pread64:signal=SIGSTOP:when=32"});
    Process& client =
        start(stopper + Words{"jobclient", "run", "--file", "large", "--", "cksum", "large"});
    wait_until("the client has stopped", [&] {
      return scratch.has("trace") && scratch.read("trace").find("stopped by") != std::string::npos;
    });
    return client;
  }
};

TEST_F(Shipping, WorksWithATasktrackerThatCannotSeeTheClientsFiles) {
  if (const auto reason = Network::why_unavailable()) GTEST_SKIP() << *reason;
  const Words blind{"unshare",
                    "--mount",
                    "sh",
                    "-c",
                    R"(mount -t tmpfs none client && mount -t tmpfs none cluster && exec "$@")",
                    "sh"};
  scratch.write("client/in/a.txt", "alpha\n");
  scratch.write("client/in/b c.txt", "beta\n");
  scratch.write("client/shout", "#!/bin/sh\nmkdir out; tr a-z A-Z < \"$1\" > out/loud\n");
  std::filesystem::permissions(scratch / "client/shout", std::filesystem::perms::owner_all);
  Network network;
  const Host head = network.add_host();
  start_jobtracker({"--listen", head.address}, head.enter);
  if (const Result probe = run(blind + Words{"true"}); probe.status != 0) {
    GTEST_SKIP() << "needs a mount namespace: " << probe.err;
  }
  const std::string access = scratch.write("key", read_file(dir + "/" + tracker_access_name));
  start_tasktracker("n1", {"--access", access, "--dir", scratch / "elsewhere"},
                    network.add_host().enter + blind);
  ASSERT_THAT(jobclient({"run", "--", "cat", "client/in/a.txt"}), Exits(1));

  EXPECT_THAT(shell("cd client; jobclient run --file shout --file {} --collect 'out/*' "
                    "--fetch back -- ./shout {} ::: in/*"),
              Prints(""));
  EXPECT_EQ(scratch.read("client/back/1/out/loud"), "ALPHA\n");
  EXPECT_EQ(scratch.read("client/back/2/out/loud"), "BETA\n");
}

TEST_F(Shipping, ASandboxHoldsEachFileUnderItsName) {
  start_cluster();
  for (const auto* name : {"tree/a", "tree/deep/b", "in/c", "far/d", "e", "f#1", "unasked"}) {
    scratch.write(name, name);
  }
  scratch.write("empty", "");
  EXPECT_THAT(jobclient({"run", "--file", "tree/", "--file", "./in/c", "--file", scratch / "far/d",
                         "--file", "e#new/name", "--file", "f#1", "--file", "empty", "--file",
                         "tree/a", "--shell", "grep -R '' . | LC_ALL=C sort; wc -c empty"}),
              Prints("./d:far/d\n./f#1:f#1\n./in/c:in/c\n./new/name:e\n./tree/a:tree/a\n"
                     "./tree/deep/b:tree/deep/b\n0 empty\n"));
}

TEST_F(Shipping, EachTaskGetsItsOwnFileAlone) {
  start_cluster();
  scratch.write("in1", "one\n");
  scratch.write("in2", "two\n");
  scratch.write("table.csv", "Samples of May\nid;path\nx;in2\ny;in1\n");
  EXPECT_THAT(jobclient({"run", "-k", "--array", "1-2", "--file", "in{#}", "--shell", "cat *"}),
              Prints("one\ntwo\n"));
  EXPECT_THAT(jobclient({"run", "-k", "--csv", "table.csv", "--file", "{path}#{id}", "--shell",
                         "grep -H '' *"}),
              Prints("x:two\ny:one\n"));
}

TEST_F(Shipping, ALongListOfItemsWithFilesIsTaken) {
  start_jobtracker();
  scratch.write("data", "x");
  const std::string folder = std::string(250, 'n') + "/";
  const std::string job =
      submit({"--array", "1-20000", "--file", "data#" + folder + folder + folder + folder + "{}",
              "--", "true"});
  EXPECT_EQ(task_count(job, "pending"), 20000);
}

TEST_F(Shipping, AWorkflowShipsAndCollects) {
  start_cluster();
  scratch.write("words", "b\na\n");
  scratch.write("flow.json", R"({"jobs": [{"name": "sorted", "file": ["words"], "collect": "out",
                                           "command": ["sort", "-o", "out", "words"]}]})");
  ASSERT_THAT(jobclient({"submit", "--workflow", "flow.json", "--wait"}), Exits(0));
  EXPECT_EQ(json({"fetch", "sorted"}), (nlohmann::json{{"files", 1}, {"bytes", 4}}));
  EXPECT_EQ(scratch.read("1/out"), "a\nb\n");
}

TEST_F(Shipping, BadInputAndADryRunShipNothing) {
  start_jobtracker();
  scratch.write("a", "1");
  scratch.write("tree/b", "2");
  const auto submit_with = [&](const Words& options) {
    return jobclient(Words{"submit"} + options + Words{"--", "true"});
  };
  EXPECT_THAT(submit_with({"--file", "a", "--dry-run"}), Prints("true\n"));
  EXPECT_THAT(submit_with({"--file", "a", "--file", "gone"}), Refuses(2, "gone: No such file"));
  EXPECT_THAT(submit_with({"--file", "a", "--cwd", "tree"}), Refuses(2, "--cwd cannot go with"));
  EXPECT_THAT(submit_with({"--file", "a#../a"}), Refuses(2, "inside the task's folder"));
  EXPECT_THAT(submit_with({"--file", "a", "--file", "tree/b#a"}), Refuses(2, "named twice"));
  EXPECT_THAT(submit_with({"--file", "a#tree", "--file", "tree"}), Refuses(2, "each other's way"));
  EXPECT_THAT(submit_with({"--archive", "tree"}), Refuses(2, "is a folder"));
  EXPECT_THAT(submit_with({"--collect", "../*"}), Refuses(2, "inside the task's folder"));
  EXPECT_THAT(submit_with({"--array", "0-3", "--file", "in{}"}), Refuses(2, "must be 1-N"));
  EXPECT_THAT(jobclient({"run", "--fetch", "out", "--", "true"}), Refuses(2, "--collect"));
  EXPECT_THAT(job_names(), IsEmpty());
  EXPECT_EQ(stored_files(), 0U);
}

TEST_F(Shipping, ArchivesArriveUnpacked) {
  start_cluster();
  scratch.write("tree/deep/a", "alpha\n");
  ASSERT_THAT(shell("tar cf t.tar tree && tar czf t.tgz tree && python3 -m zipfile -c t.zip tree"),
              Exits(0));
  EXPECT_THAT(
      jobclient({"run", "--archive", "t.tar", "--archive", "t.tgz#gz", "--archive", "t.zip#zip",
                 "--", "cat", "t.tar/tree/deep/a", "gz/tree/deep/a", "zip/tree/deep/a"}),
      Prints("alpha\nalpha\nalpha\n"));
}

TEST_F(Shipping, ReadOnlyFilesAreSharedAndOutlastTheirTasks) {
  start_cluster();
  scratch.write("tree/a", "alpha\n");
  scratch.write("b", "beta\n" + std::string(1 << 20, 'x'));
  scratch.write("tool",
                "#!/bin/sh\ncat t/a; test -L b || head -1 b; stat -Lc %a t/a; stat -Lc %i t/a b | "
                "paste -s\n");
  ASSERT_THAT(shell("chmod 644 tree/a; chmod +x tool; tar cf t.tar -C tree a"), Exits(0));
  const Result result = shell(
      "jobclient run --read-only --archive t.tar#t --file b --file tool --collect '*' --array 1-6 "
      "-- ./tool | "
      "sort | uniq -c | awk '{ print $1, NF == 2 ? $2 : \"inodes\" }' | sort");
  EXPECT_THAT(result, Prints("6 444\n6 alpha\n6 beta\n6 inodes\n"));
  EXPECT_THAT(jobclient({"run", "--read-only", "--", "true"}), Refuses(2, "needs --file"));
}

TEST_F(Shipping, ACollectedFolderComesWithoutTheSharedArchiveInIt) {
  start_cluster();
  ASSERT_THAT(shell("echo a >a; tar cf t.tar a"), Exits(0));
  EXPECT_THAT(jobclient({"run", "--read-only", "--archive", "t.tar#out/env", "--collect", "out",
                         "--fetch", "back", "--", "cp", "out/env/a", "out/made"}),
              Exits(0));
  EXPECT_THAT(shell("cd back; find . -name made -o -name env | xargs cat"), Prints("a\n"));
}

TEST_F(Shipping, OnlyAFewUnusedArchivesStayUnpacked) {
  start_cluster();
  ASSERT_THAT(shell("for n in $(seq 8); do echo $n >n; tar cf $n.tar n; done"), Exits(0));
  EXPECT_THAT(jobclient({"run", "-k", "-j", "1", "--read-only", "--archive", "{}.tar#t", "--array",
                         "1-8", "--", "cat", "t/n"}),
              Prints("1\n2\n3\n4\n5\n6\n7\n8\n"));
  EXPECT_THAT(shell("cat n1-work/*/archives/*/tree/n | wc -l"), Prints("5\n"));
}

TEST_F(Shipping, ManyFilesAndOutputsOfEverySizeArriveWhole) {
  start_cluster();
  ASSERT_THAT(shell("mkdir in; for n in $(seq 100 299); do seq $((n * n / 8)) >in/$n; done; "
                    "seq 1500000 >in/300"),
              Exits(0));
  EXPECT_THAT(shell("jobclient run --file in --shell 'cat in/*' | cmp - <(cat in/*)"), Exits(0));
  EXPECT_THAT(
      shell("jobclient run -k --file {} --collect {} -- cat ::: in/* | cmp - <(cat in/*) && "
            "jobclient logs last | cmp - <(cat in/*) && jobclient fetch last --to back && "
            "cat back/*/in/* | wc -c | cmp - <(cat in/* | wc -c)"),
      Exits(0));
}

TEST_F(Shipping, APackedPythonVenvRuns) {
  start_cluster();
  ASSERT_THAT(shell("/usr/bin/python3 -m venv --without-pip env && "
                    "echo 'word = \"packed\"' > $(echo env/lib/*/site-packages)/mine.py && "
                    "tar czf env.tgz -C env . && rm -r env"),
              Exits(0));
  EXPECT_THAT(jobclient({"run", "--archive", "env.tgz#env", "--", "env/bin/python", "-c",
                         "import mine; print(mine.word)"}),
              Prints("packed\n"));
}

TEST_F(Shipping, ALinkOutOfAnArchiveIsNeitherCollectedNorEmptied) {
  start_cluster();
  scratch.write("outside/secret", "kept");
  ASSERT_THAT(shell("ln -s $PWD/outside link; tar cf p.tar link"), Exits(0));
  const Result result = jobclient({"run", "--archive", "p.tar#p", "--collect", "p", "--fetch",
                                   "back", "--", "cat", "p/link/secret"});
  EXPECT_THAT(result, Exits(1));
  EXPECT_EQ(result.out, "kept");
  EXPECT_THAT(result.err, HasSubstr("leads out of the sandbox"));
  EXPECT_THAT(files_in("back"), IsEmpty());
  EXPECT_EQ(scratch.read("outside/secret"), "kept");
}

TEST_F(Shipping, ABadArchiveFailsTheTaskAndWritesNothingOutside) {
  start_cluster();
  scratch.write("stray", "x");
  write_large();
  ASSERT_THAT(shell("tar cPf up.tar --transform s,^,../, stray && rm stray && "
                    "tar cz large | head -c 9999 > cut.tgz"),
              Exits(0));
  for (const std::string archive : {"up.tar", "cut.tgz"}) {
    const Result result = jobclient({"run", "--archive", archive, "--", "echo", "ran"});
    EXPECT_THAT(result, Exits(1));
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr(archive));
  }
  EXPECT_THAT(files_in("."), Not(HasSubstr("stray")));
}

TEST_F(Shipping, AContentIsSentOnceToTheJobtrackerAndOnceToATasktracker) {
  start_jobtracker();
  const Process& tracker = start_tasktracker("n1", {"--log-level", "trace"});
  scratch.write("a", "same\n");
  scratch.write("b", "same\n");
  const Result first = jobclient({"run", "--rpc-trace", "--file", "a", "--", "cat", "a"});
  ASSERT_THAT(first, Prints("same\n"));
  ASSERT_THAT(first.err, HasSubstr("put_file"));
  const std::size_t downloads = occurrences(tracker.err(), "get_file");
  ASSERT_GT(downloads, 0U);

  const Result again =
      jobclient({"run", "--rpc-trace", "--file", "{}", "--", "cat", ":::", "a", "b"});
  EXPECT_THAT(again, Prints("same\nsame\n"));
  EXPECT_THAT(again.err, Not(HasSubstr("put_file")));
  EXPECT_EQ(occurrences(tracker.err(), "get_file"), downloads);
  EXPECT_EQ(stored_files(), 1U);
}

TEST_F(Shipping, ATaskCannotSpoilAFileForTheNext) {
  start_cluster();
  scratch.write("data", "clean\n");
  ASSERT_THAT(shell("tar cf t.tar data"), Exits(0));
  EXPECT_THAT(jobclient({"run", "--array", "1-2", "--max-running", "1", "--file", "data",
                         "--archive", "t.tar#t", "--shell",
                         "for f in data t/data; do cat $f; chmod u+w $f; echo dirty > $f; done"}),
              Prints("clean\nclean\nclean\nclean\n"));
  EXPECT_EQ(scratch.read("data"), "clean\n");
}

TEST_F(Shipping, AnInterruptedUploadMakesNoJobAndCanBeRepeated) {
  Process& jobtracker = start_jobtracker();
  start_tasktracker("n1");
  const std::string sum = write_large();
  Process& client = start_until_half_sent();
  jobtracker.signal(SIGSTOP);  // So that the upload cannot outrun the signal.
  client.signal(SIGINT);
  EXPECT_THAT(client.stop(SIGCONT), Refuses(130, "no job was made"));
  jobtracker.signal(SIGCONT);

  EXPECT_THAT(job_names(), IsEmpty());
  EXPECT_THAT(jobclient({"run", "--file", "large", "--", "cksum", "large"}), Prints(sum));
}

TEST_F(Shipping, AnUploadRidesOutARestart) {
  Process& jobtracker = start_jobtracker();
  const std::string sum = write_large();
  Process& client = start_until_half_sent();
  jobtracker.stop(SIGKILL);
  client.signal(SIGCONT);
  start_cluster();
  EXPECT_THAT(client.wait(), Prints(sum));
}

TEST_F(Shipping, AFileThatChangesOnItsWayMakesNoJob) {
  Process& jobtracker = start_jobtracker();
  scratch.write("data", "before");
  jobtracker.signal(SIGSTOP);
  Process& client = start({"jobclient", "submit", "--rpc-trace", "--connect-timeout", "1m",
                           "--file", "data", "--", "true"});
  await_stderr(client, "JobSubmissionProtocol");  // It connects once it has hashed.
  scratch.write("data", "and after");
  jobtracker.signal(SIGCONT);

  const Result result = client.wait();
  EXPECT_THAT(result, Exits(2));
  EXPECT_THAT(result.err, HasSubstr("'data' changed while it was being shipped"));
  EXPECT_THAT(job_names(), IsEmpty());
}

TEST_F(Shipping, AFileIsDroppedWithTheLastJobThatUsesIt) {
  start_cluster();
  scratch.write("both", "1\n");
  scratch.write("own", "2\n");
  submit({"--wait", "--file", "both", "--file", "{}", "--", "cat", ":::", "own"});
  submit({"--hold", "--file", "both", "--", "cat", "both"});
  ASSERT_EQ(stored_files(), 2U);

  ASSERT_THAT(jobclient({"forget", "1"}), Exits(0));
  wait_until("one file is left", [&] { return stored_files() == 1; });
  ASSERT_THAT(jobclient({"release", "2"}), Exits(0));
  ASSERT_THAT(jobclient({"wait", "2"}), Exits(0));
  ASSERT_THAT(jobclient({"forget", "2"}), Exits(0));
  wait_until("no file is left", [&] { return stored_files() == 0; });
}

TEST_F(Shipping, ABackupRestoresShippedAndCollectedFiles) {
  Process& jobtracker = start_jobtracker();
  Process& tracker = start_tasktracker("n1");
  const std::string sum = write_large();
  scratch.write("own", "mine\n");
  submit({"--wait", "--collect", "made", "--shell", "seq 1000000 > made"});
  submit({"--hold", "--file", "large", "--file", "{}", "--shell", "cksum large; cat {}",
          ":::", "own"});
  ASSERT_THAT(jobclient({"admin", "backup", "saved"}), Exits(0));
  tracker.stop(SIGTERM);
  jobtracker.stop(SIGKILL);
  std::filesystem::remove_all(dir);

  start_jobtracker({"--restore", "saved"});
  start_tasktracker("n2");
  ASSERT_THAT(jobclient({"release", "2"}), Exits(0));
  EXPECT_THAT(jobclient({"logs", "2", "--follow"}), Prints(sum + "mine\n"));
  EXPECT_THAT(shell("jobclient fetch 1 --to back && cmp back/1/made large"), Exits(0));
}

TEST_F(Shipping, AMissingOutputFailsATaskButDoesNotHideItsExitCode) {
  start_cluster();
  const Result failed = jobclient({"run", "--collect", "result.csv", "--shell", "exit 3"});
  EXPECT_THAT(failed, Exits(1));
  EXPECT_THAT(failed.err, HasSubstr("exit code 3"));
  EXPECT_EQ(json({"tasks", "1"}).at(0).at("attempts").at(0).at("exit_code"), 3);

  const Result idle = jobclient({"run", "--collect", "result.csv", "--", "true"});
  EXPECT_THAT(idle, Exits(1));
  EXPECT_THAT(idle.err, HasSubstr("result.csv"));
  EXPECT_THAT(jobclient({"fetch", "2"}), Refuses(2, "no collected files"));
}

TEST_F(Shipping, ALocalRunFetchesAlsoFromAFailedTask) {
  EXPECT_THAT(jobclient({"run", "--local", "--collect", "{}.txt", "--fetch", "new/out", "--shell",
                         "echo {} > {}.txt; chmod +x {}.txt; test {} = a", ":::", "a", "b"}),
              Exits(1));
  EXPECT_EQ(files_in("new/out"), "1/a.txt\n2/b.txt\n");
  EXPECT_THAT(shell("test -x new/out/2/b.txt && cat new/out/*/*"), Prints("a\nb\n"));
}

TEST_F(Shipping, AGlobMayNameAnItemsFolder) {
  scratch.write("logs/a.log", "alpha\n");
  EXPECT_THAT(jobclient({"run", "--local", "--file", "{}", "--collect", "{//}/*.gz", "--fetch",
                         "packed", "--", "gzip", ":::", "logs/a.log"}),
              Prints(""));
  EXPECT_THAT(shell("zcat packed/1/logs/a.log.gz"), Prints("alpha\n"));
}

TEST_F(Shipping, FetchFollowsNoLinkOutOfItsFolder) {
  start_cluster();
  submit({"--wait", "--array", "1-2", "--collect", "d", "--shell", "mkdir d; echo new > d/f"});
  scratch.write("outside/f", "old\n");
  ASSERT_THAT(shell("mkdir -p out/1/d out/2 && ln -s $PWD/outside/f out/1/d/f && "
                    "ln -s $PWD/outside out/2/d"),
              Exits(0));
  EXPECT_THAT(jobclient({"fetch", "1.1", "--to", "out"}), Prints(""));
  EXPECT_THAT(jobclient({"fetch", "1.2", "--to", "out"}), Refuses(2, "symbolic link"));
  EXPECT_EQ(files_in("out"), "1/d/f\n");
  EXPECT_EQ(scratch.read("out/1/d/f"), "new\n");
  EXPECT_EQ(scratch.read("outside/f"), "old\n");
}

TEST_F(Shipping, FetchLeavesNothingOfADamagedFile) {
  start_cluster();
  submit({"--wait", "--collect", "made", "--shell", "seq 1000000 > made"});
  ASSERT_THAT(shell("printf x | dd bs=1 seek=5000000 conv=notrunc "
                    "of=$(find cluster/outputs -type f -size +5M)"),
              Exits(0));
  EXPECT_THAT(jobclient({"fetch", "1", "--to", "out"}), Refuses(4, "of job 1 is damaged"));
  EXPECT_EQ(files_in("out"), "");
}

}  // namespace
}  // namespace muster::e2e
