// What people type out of habit either works, or gets Muster's own spelling.
#include <nlohmann/json.hpp>

#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;

class Habits : public ClusterTest {};

TEST_F(Habits, EverythingFromTheCommandsFirstWordOnIsTheCommands) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{"ls", "-h", "--json"}, "ls -h --json\n"},
      {{"--name", "x", "-j", "2", "echo", "--name", "y"}, "echo --name y\n"},
      {{"--priority", "-5", "-j2", "--hold", "echo", "--", "a"}, "echo -- a\n"},
      {{"--time-limit=00:10:00", "gzip", "-k", "{}", ":::", "a", "b"}, "gzip -k a\ngzip -k b\n"}};
  for (const auto& [words, line] : cases) {
    Words all{"submit", "--dry-run"};
    all.insert(all.end(), words.begin(), words.end());
    EXPECT_THAT(jobclient(all), Prints(line));
  }
  EXPECT_THAT(jobclient({"submit", "--name", "my", "test", "--", "echo"}),
              Refuses(2, "'test' stands among"));
  EXPECT_THAT(jobclient({"submit", "--dry-run", "echo", ":::", "a", "--hold"}).err,
              HasSubstr("--hold goes to the tasks"));
  EXPECT_THAT(jobclient({"run", "--local", "-kj", "2", "echo", ":::", "a", "b"}), Prints("a\nb\n"));
}

TEST_F(Habits, AnotherToolsWordOrASlipGetsOurs) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{"cancel", "7"}, "write `jobclient kill`"},
      {{"stauts"}, "write `jobclient status`"},
      {{"shutdown"}, "write `jobclient admin shutdown`"},
      {{"admin", "add-usr", "ana"}, "write `jobclient admin add-user`"},
      {{"submit", "--mem", "4G", "true"}, "write --memory SIZE"},
      {{"submit", "--gres=gpu:1", "--", "true"}, "write --gpus N"},
      {{"submit", "-N4", "true"}, "write --nodes N"},
      {{"submit", "--retires", "2", "true"}, "write --retries N"},
      {{"run", "--colsep", ",", "echo"}, "write --csv FILE"},
      {{"list", "-u", "ana"}, "write --user NAME"},
      {{"kill", "-9", "7"}, "write --grace 0"},
      {{"list", "--zebra"}, "see `jobclient list --help`"}};
  for (const auto& [words, advice] : cases) EXPECT_THAT(jobclient(words), Refuses(2, advice));
}

TEST_F(Habits, AScriptInThisFolderGetsAHintAtItsPath) {
  start_cluster();
  scratch.write("job.sh", "true\n");
  EXPECT_THAT(jobclient({"submit", "job.sh"}).err,
              HasSubstr("write ./job.sh and make it executable"));
  EXPECT_THAT(jobclient({"wait"}).err, HasSubstr("write ./job.sh"));
}

TEST_F(Habits, CommandsThatLookDefaultToTheLastJob) {
  start_cluster();
  submit({"echo", "first"});
  submit({"echo", "second"});
  EXPECT_THAT(jobclient({"wait"}), Exits(0));
  EXPECT_THAT(jobclient({"logs"}), Prints("second\n"));
  EXPECT_EQ(json({"status"})["id"], 2);
}

}  // namespace
}  // namespace muster::e2e
