/// What a confined task has, and what becomes of it on a kernel that cannot confine.
#include <csignal>
#include <filesystem>

#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "tests/e2e/sharing/lab.h"

namespace muster::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Confinement : public LabTest {
 protected:
  Result script(const std::string& text) const {
    return as("ana", {"run", "--cwd", data, "--shell", text});
  }
};

TEST_F(Confinement, AnUnsharedFolderBecomesAnEmptyOneThatTakesNoFiles) {
  start_worker(login("op"));
  EXPECT_THAT(as("ana", {"run", "--", "ls", "-A"}), Prints(""));
  for (const Words& writes :
       {Words{"--", "touch", "result"}, Words{"--stdout", "out", "--", "true"},
        Words{"--cwd", "/tmp", "--", "touch", "result"},
        Words{"--stdout", "/tmp/out", "--", "true"}}) {
    const Result result = as("ana", Words{"run"} + writes);
    EXPECT_THAT(result, Exits(1));
    EXPECT_THAT(result.err, AllOf(HasSubstr("--share"), HasSubstr("--collect"),
                                  HasSubstr("--os-user"), HasSubstr("of your own")));
  }
  EXPECT_THAT(as("op", {"run", "--", "touch", "result"}), Exits(0));
}

TEST_F(Confinement, ATaskAddsToItsOwnJob) {
  start_worker(login("op"), {"--share", bin + ":ro"});
  EXPECT_THAT(
      as("ana", {"run", "-k", "--open", "--shell",
                 "echo {}; [ {} = b ] || jobclient add $MUSTER_JOB --close ::: b", ":::", "a"}),
      Prints("a\nb\n"));
}

TEST_F(Confinement, ATaskWithTwoNodesIsConfinedOnBoth) {
  for (const char* name : {"n1", "n2"})
    start_worker(login("op"), {"--name", name, "--share", bin + ":ro", "--share-network"});
  EXPECT_THAT(as("ana", {"run", "--nodes", "2", "--", "jobclient", "task", "exec", "1", "--", "sh",
                         "-c", "echo $MUSTER_NODE_RANK; test ! -e " + cluster + "/access.json"}),
              Prints("1\n"));
  EXPECT_THAT(as("ana", {"run", "--nodes", "2", "--each-node", "--", "echo", "here"}),
              Prints("here\nhere\n"));
}

TEST_F(Confinement, AShareIsWritableOrNotAsTheOperatorSays) {
  const std::string tools = data + "/deep/tools";
  run(login("op") + Words{"mkdir", "-p", tools + "/mounted"});
  ASSERT_EQ(::mount("below", (tools + "/mounted").c_str(), "tmpfs", MS_NOEXEC, "mode=777"), 0);
  std::filesystem::create_symlink(data, scratch / "alias");
  start_worker(login("op"), {"--share", scratch / "alias", "--share", tools + ":ro"});
  EXPECT_THAT(script("touch " + scratch / "alias/made"), Exits(0));
  EXPECT_TRUE(scratch.has("data/made"));
  for (const std::string& change :
       Words{"touch deep/tools/x", "touch deep/tools/mounted/x", "chmod 777 deep/tools",
             "mv deep moved", "touch ../x", "touch /x", "unshare -Urm umount deep/tools"}) {
    EXPECT_THAT(script(change), Exits(1)) << change;
  }
  ::umount2((tools + "/mounted").c_str(), MNT_DETACH);
}

TEST_F(Confinement, TheClustersOwnFilesCannotBeShared) {
  for (const std::string& path : Words{cluster, cluster + "/access.json", "/", "/proc/self"}) {
    EXPECT_THAT(run(login("op") + Words{"tasktracker", "--share", path}), Refuses(2, "--share"));
  }
  EXPECT_THAT(run({"tasktracker", "--share", "/none"}), Refuses(2, "No such file"));
}

TEST_F(Confinement, TheJobtrackersFolderIsHiddenAlsoFromOneThatHasOnlyACopyOfItsKey) {
  write_as("op", data + "/copy.json", read_file(cluster + "/tracker-access.json"));
  start_worker(login("op"), {"--dir", data + "/other", "--access", data + "/copy.json", "--share",
                             home_of("op"), "--share", data});
  EXPECT_THAT(script("ls -A " + cluster + "; cat copy.json"), Prints(""));
}

TEST_F(Confinement, AFifoInThePlaceOfItsOutputHoldsUpNobody) {
  start_worker(login("op"), {"--share", data});
  script("touch out; ln out same");
  EXPECT_THAT(as("ana", {"run", "--cwd", data, "--stdout", "out", "--shell", "rm out; mkfifo out"}),
              Exits(1));
  EXPECT_THAT(as("op", {"run", "--stdout", "out", "--", "true"}), Exits(0));
}

TEST_F(Confinement, TemporaryFilesArePrivateAndGoWithTheTaskButSharesBelowThemStay) {
  start_worker(login("op"), {"--share", data});
  const std::string files = " /tmp/muster-mine /var/tmp/muster-too /dev/shm/muster-mine";
  EXPECT_THAT(script("touch kept" + files), Exits(0));
  EXPECT_THAT(run({"bash", "-c", "ls" + files}).out, "");
  EXPECT_THAT(script("ls kept" + files).out, "kept\n");
}

TEST_F(Confinement, NoProgramWithTheOperatorsRightsCanBeLeftOrChanged) {
  const std::string own_bin = home_of("op") + "/bin";
  run(login("op") + Words{"cp", "-r", bin, own_bin});
  start(login("op") + Words{own_bin + "/tasktracker", "--share", data});
  EXPECT_THAT(script("cp /bin/true shell && chmod 700 shell"), Exits(0));
  EXPECT_THAT(script("chmod u+s shell"), Exits(1));
  EXPECT_THAT(script("chmod g+s shell"), Exits(1));
  EXPECT_THAT(script("python3 -c 'import os; os.open(\"new\", os.O_CREAT, 0o4755)'"), Exits(1));
  EXPECT_THAT(as("ana", {"run", "--stdin", "{}", "--", "chmod", "777", "/dev/stdin",
                         ":::", "/proc/self/exe"})
                  .err,
              HasSubstr("Read-only"));
}

TEST_F(Confinement, TheNetworkIsClosedUnlessItIsShared) {
  const std::string port = read_file(cluster + "/access.json");
  const std::size_t at = port.find("127.0.0.1:") + 10;
  const std::string dial = "exec 3<>/dev/tcp/127.0.0.1/" + port.substr(at, port.find('"', at) - at);
  Process& closed = start_worker(login("op"), {"--share", data});
  EXPECT_THAT(script(dial).err, HasSubstr("no network"));
  closed.stop(SIGTERM);
  start_worker(login("op"), {"--share", data, "--share-network"});
  EXPECT_THAT(script(dial), Exits(0));
}

TEST_F(Confinement, AReduceWithNoNetworkGetsTheOutputOfMapsOnOtherTasktrackers) {
  start_worker(login("op"), {"--cpus", "1"});
  start_worker(login("op"), {"--cpus", "1"});
  for (const std::string name : {"a", "b", "c", "d"}) {
    write_as("ana", home_of("ana") + "/in-" + name, name + "\n");
  }
  ask("ana",
      {"streaming", "-input", "in-*", "-output", "all", "-mapper", "cat", "-reducer", "cat"});
  EXPECT_EQ(scratch.read("ana/all/part-00000"), "a\t\nb\t\nc\t\nd\t\n");
}

TEST_F(Confinement, ATaskHasTheDevicesOfItsOwnGpusAlone) {
  const std::string dev = scratch / "dev";
  make_folder(dev);
  ASSERT_EQ(::mount("dev", dev.c_str(), "tmpfs", 0, "mode=755"), 0);
  for (const std::string name : {"null", "nvidia0", "nvidia1", "nvidiactl"}) {
    ASSERT_THAT(run({"mknod", "-m", "666", scratch / ("dev/" + name), "c", "1", "3"}), Exits(0));
  }
  const Words with_gpus{"unshare", "-m", "sh", "-c", "mount --bind $0 /dev && exec \"$@\"", dev};
  start_worker(with_gpus + login("op"), {"--resource", "gpu=1"});
  const Words list{"--shell", "echo $CUDA_VISIBLE_DEVICES $(ls /dev | grep nvidia)"};
  EXPECT_THAT(as("ana", Words{"run", "--resource", "gpu:1"} + list),
              Prints("0 nvidia1 nvidiactl\n"));
  EXPECT_THAT(as("ana", Words{"run"} + list), Prints("\n"));
  ::umount2(dev.c_str(), MNT_DETACH);
}

TEST_F(Confinement, WithoutNamespacesAUsersTaskWaitsAndSaysWhy) {
  const Words old_kernel = Words{MUSTER_WITHOUT, "namespaces"} + login("op");
  Process& wary = start_worker(old_kernel);
  const std::string job = ask("ana", {"submit", "--cwd", data, "--", "touch", "ran"});
  EXPECT_THAT(as("op", {"run", "--", "true"}), Exits(0));
  EXPECT_THAT(as("ana", {"why", job}).out,
              AllOf(HasSubstr("user namespace"), HasSubstr("--trust-users")));
  EXPECT_THAT(as("ana", {"trackers"}).out, HasSubstr("user namespace"));
  EXPECT_FALSE(scratch.has("data/ran"));
  wary.stop(SIGTERM);

  start_worker(old_kernel, {"--trust-users"});
  ask("ana", {"wait", job});
  EXPECT_TRUE(scratch.has("data/ran"));
}

TEST_F(Confinement, TasksRunAgainAfterACleanerHasRemovedTheWorkDir) {
  start_worker(login("op"), {"--share", data});
  EXPECT_THAT(script("true"), Exits(0));
  std::filesystem::remove_all(cluster + "/work");
  EXPECT_THAT(script("jobclient task progress 1 && seq 10000 | tail -1"), Prints("10000\n"));
}

}  // namespace
}  // namespace muster::e2e
