/// `--creates` and `--needs`: which tasks run, and why.
#include <filesystem>

#include "tests/e2e/support/task_fixture.h"

namespace muster::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class UpToDate : public TaskTest {
 protected:
  void SetUp() override {
    for (const std::string name : {"a", "b", "c"}) scratch.write("in/" + name, name);
    start_cluster();
  }

  /// The items whose command ran since the last call.
  std::vector<std::string> ran() const {
    return lines_of(shell("touch ran; sort ran; rm ran").out);
  }

  std::vector<std::string> copy(const Words& items, const Words& options = {}) const {
    const Result result =
        jobclient(Words{"run", "--needs", "in/{}", "--creates", "out/{}"} + options +
                  Words{"--shell", "cat in/{} >>out/{}; echo {} >>ran", ":::"} + items);
    EXPECT_THAT(result, Exits(0));
    return ran();
  }

  /// Runs a job of one task that creates `out`, and says why that ran or did not.
  std::string why_after(const Words& arguments) const {
    jobclient(Words{"run", "--creates", "out"} + arguments);
    return jobclient({"why", "last"}).out;
  }
};

TEST_F(UpToDate, OnlyTasksWhoseFilesChangedRunAlsoWhenRowsMoveOrJobsAreForgotten) {
  EXPECT_THAT(copy({"a", "b"}), ElementsAre("a", "b"));
  EXPECT_THAT(jobclient({"forget", "1"}), Exits(0));
  EXPECT_THAT(copy({"c", "b", "a"}), ElementsAre("c"));
  const nlohmann::json tasks = json({"tasks", "last"});
  EXPECT_EQ(tasks.at(0).at("reused"), false);
  EXPECT_EQ(tasks.at(1).at("reused"), true);
  EXPECT_EQ(tasks.at(1).at("state"), "succeeded");
  EXPECT_THAT(jobclient({"status", "last"}).out, HasSubstr("3 succeeded (2 up to date)"));

  scratch.write("in/a", "new");
  std::filesystem::remove(scratch / "out/b");
  EXPECT_THAT(copy({"a", "b", "c"}), ElementsAre("a", "b"));
  EXPECT_EQ(scratch.read("out/a"), "new");
  EXPECT_THAT(jobclient({"why", "last.1"}).out, HasSubstr("its input 'in/a' has changed"));
  EXPECT_THAT(jobclient({"why", "last.2"}).out, HasSubstr("its output 'out/b' is missing"));
  EXPECT_THAT(jobclient({"why", "last.3"}).out, HasSubstr("it was up to date"));

  EXPECT_THAT(copy({"a", "b", "c"}, {"--local"}), IsEmpty());
  EXPECT_THAT(copy({"a"}, {"--force"}), ElementsAre("a"));
}

TEST_F(UpToDate, AmongManyQuickTasksExactlyTheStaleOnesRunAndAllPrint) {
  const Words job{"run",       "-k",     "--array", "1-400",
                  "--creates", "out/{}", "--shell", ": >out/{}; echo {} >>ran; echo {}"};
  jobclient(job);
  shell("rm ran out/150 out/399");
  EXPECT_THAT(jobclient(job), Prints(run({"seq", "400"}).out));
  EXPECT_THAT(ran(), ElementsAre("150", "399"));
}

TEST_F(UpToDate, AChangeThatKeepsSizeAndTimeCountsAndAChangeOfModeDoesNot) {
  copy({"a", "b"});
  shell("cp -p in/a old; printf x >in/a; touch -r old in/a; chmod 400 in/b out/b");
  EXPECT_THAT(copy({"a", "b"}), ElementsAre("a"));
}

TEST_F(UpToDate, WhyNamesEachKindOfChange) {
  shell("echo 'date +%N >out' | tee step.sh >step; chmod +x step; mkdir -p other");
  const Words step{"--", "./step"};
  EXPECT_THAT(why_after(step), HasSubstr("no earlier run has made 'out'"));
  EXPECT_THAT(why_after(step), HasSubstr("it was up to date"));
  shell("echo >>step");
  EXPECT_THAT(why_after(step), HasSubstr("its program 'step' has changed"));
  EXPECT_THAT(why_after(Words{"--env", "A=1"} + step), HasSubstr("its --env has changed"));
  const Words script{"--shell", "true && sh step.sh"};
  EXPECT_THAT(why_after(script), HasSubstr("its command has changed"));
  shell("echo >>step.sh");
  EXPECT_THAT(why_after(script), HasSubstr("its program 'step.sh' has changed"));
  EXPECT_THAT(why_after(Words{"--stdin", "in/a"} + script), HasSubstr("--stdin"));
  scratch.write("in/a", "new");
  EXPECT_THAT(why_after(Words{"--stdin", "in/a"} + script), HasSubstr("--stdin"));

  const Words shipped{"--file", "in/b", "--stdout", "out", "--", "cat", "in/b"};
  why_after(shipped);
  EXPECT_THAT(why_after(shipped), HasSubstr("it was up to date"));
  scratch.write("in/b", "new");
  EXPECT_THAT(why_after(shipped), HasSubstr("its shipped files have changed"));
  EXPECT_EQ(scratch.read("out"), "new");
}

TEST_F(UpToDate, AFolderOrAGlobStandsForAllItsFilesButTheTasksOwnOutput) {
  for (const std::string need : {"in", "in/*"}) {
    const Words job{"run", "--needs", need, "--creates", "in/all", "--shell", "ls in >in/all"};
    const auto why = [&] { return jobclient(job), jobclient({"why", "last"}).out; };
    why();
    EXPECT_THAT(why(), HasSubstr("it was up to date")) << need;
    scratch.write("in/" + std::to_string(need.size()), "");
    EXPECT_THAT(why(), HasSubstr(need == "in" ? "'in' has changed" : "'in/4' is new"));
  }
}

TEST_F(UpToDate, AColumnCountsOnlyIfTheCommandCanSeeIt) {
  shell("echo 'echo $MUSTER_ITEM >$1; echo read >>ran' >reads.sh");
  for (const std::string note : {"old", "new"}) {
    scratch.write("rows.csv", "name,note\nx," + note + "\n");
    jobclient({"run", "--csv", "rows.csv", "--creates", "{name}", "--shell",
               "touch {name}; echo plain >>ran"});
    jobclient({"run", "--csv", "rows.csv", "--creates", "{name}.json", "--", "sh", "reads.sh",
               "{name}.json"});
  }
  EXPECT_THAT(ran(), ElementsAre("plain", "read", "read"));
}

TEST_F(UpToDate, AFileThatAFailedAttemptLeftNeverCounts) {
  const Words job{
      "run", "--creates", "out", "--shell",
      "test -e out || { echo half >>out; test -e mended || kill -9 $$; echo rest >>out; }"};
  EXPECT_THAT(jobclient(job), Exits(1));
  scratch.write("mended", "");
  EXPECT_THAT(jobclient(job), Exits(0));
  EXPECT_EQ(scratch.read("out"), "half\nrest\n");
  EXPECT_THAT(jobclient({"why", "last"}).out, HasSubstr("its last run did not succeed"));
}

TEST_F(UpToDate, ATaskFailsWithoutItsInputsOrOutputsAndSomebodysOwnFileStays) {
  EXPECT_THAT(why_after({"--", "true"}), HasSubstr("it did not create 'out'"));
  EXPECT_THAT(why_after({"--needs", "none", "--", "touch", "out"}),
              HasSubstr("input 'none' is missing"));
  EXPECT_FALSE(scratch.has("out"));
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(jobclient({"run", "--creates", "in/a", "--", "true"}).err,
                HasSubstr("did not write"));
  }
  EXPECT_EQ(scratch.read("in/a"), "a");
}

TEST_F(UpToDate, ItsStdoutIsThatOfItsLastRunAndADamagedRecordMakesItRunAgain) {
  const Words job{"run", "--creates", "out", "--shell", "touch out; seq 30000; echo >>ran"};
  const std::string printed = jobclient(job).out;
  EXPECT_THAT(jobclient(job), Prints(printed));
  EXPECT_EQ(ran().size(), 1U);
  for (const std::string size : {"-1", "30", "0"}) {
    run({"truncate", "-s", size, ".muster/out"});
    EXPECT_THAT(jobclient(job), Prints(printed));
    EXPECT_EQ(ran().size(), 1U) << size;
  }
}

TEST_F(UpToDate, NoRerunLosesAFileThatSomebodyElseWrote) {
  const auto force = [this](const std::string& output, const std::string& script) {
    return jobclient({"run", "--force", "--creates", output, "--shell", script});
  };
  for (int run = 0; run < 2; ++run) force("in/a", "printf + >>in/a");
  EXPECT_EQ(scratch.read("in/a"), "a++");

  force("by-hand", "false");
  scratch.write("by-hand", "mine");
  for (int run = 0; run < 2; ++run) force("by-hand", "false");
  EXPECT_EQ(scratch.read("by-hand"), "mine");

  force("in/b", "printf + >>in/b; false");
  force("in/b", "printf + >>in/b");
  EXPECT_EQ(scratch.read("in/.muster/.left/b"), "b+");

  scratch.write("in/b", "new");
  force("in/b", "printf + >>in/b; false");
  force("in/b", "printf + >>in/b");
  EXPECT_EQ(scratch.read("in/.muster/.left/b"), "b+");
  EXPECT_EQ(scratch.read("in/.muster/.left/b.2"), "new+");
}

TEST_F(UpToDate, TheLastGoodOutputOutlastsRerunsThatFail) {
  const Words job{"run", "--force", "--creates", "in/a.gz", "--", "gzip", "in/a"};
  EXPECT_THAT(jobclient(job), Exits(0));
  for (int run = 0; run < 2; ++run) EXPECT_THAT(jobclient(job), Exits(1));
  EXPECT_THAT(run({"zcat", "in/a.gz"}), Prints("a"));
  jobclient({"run", "--creates", "in/a.gz", "--shell", "echo half >in/a.gz; false"});
  EXPECT_THAT(shell("zcat <in/.muster/.previous/a.gz"), Prints("a"));
}

TEST_F(UpToDate, FoldersLinksAndTheOutputsOfShiftedBatchesAreClearedToo) {
  const Words split{
      "run",       "--needs", "in/a",
      "--creates", "parts",   "--creates",
      "link",      "--shell", "mkdir parts && split -b1 in/a parts/ && ln -s in/a link"};
  for (const char* text : {"abc", "a"}) {
    scratch.write("in/a", text);
    EXPECT_THAT(jobclient(split), Exits(0));
  }
  EXPECT_THAT(run({"ls", "parts"}), Prints("aa\n"));

  const Words pack{"run", "--batch", "2", "--creates", "{}.gz", "--", "gzip", "-k", ":::"};
  EXPECT_THAT(jobclient(pack + Words{"in/b", "in/c"}), Exits(0));
  EXPECT_THAT(jobclient(pack + Words{"in/a", "in/b", "in/c"}), Exits(0));
}

TEST_F(UpToDate, InputsBehindLinksDeepGlobsAndScriptsWithNoEndingCount) {
  shell(
      "mkdir -p top/a/b; ln -s ../in top/sub; ln -s .. top/a/loop; touch top/a/b/x.t; echo 'date "
      "+%N' >s");
  for (const auto& [need, change] :
       {std::pair{"top", "echo >>in/a"}, {"top/**/*.t", "echo >top/a/b/x.t"}, {"in", "echo >>s"}}) {
    const Words job{"--needs", need, "--shell", "sh s >out"};
    why_after(job);
    EXPECT_THAT(why_after(job), HasSubstr("it was up to date"));
    shell(change);
    EXPECT_THAT(why_after(job), HasSubstr("has changed")) << need;
  }
}

TEST_F(UpToDate, TwoRunsDoNotMakeOneOutputAtOnce) {
  const Words job{"--creates", "out", "--shell", "echo >>out; " + until_go};
  const std::string first = submit(job);
  wait_until("it runs", [this] { return scratch.has("out"); });
  EXPECT_THAT(jobclient(Words{"run"} + job).err, HasSubstr("another run is making 'out'"));
  scratch.write("go", "");
  EXPECT_THAT(jobclient({"wait", first}), Exits(0));
}

TEST_F(UpToDate, InAWorkflowAJobWaitsForTheOneThatCreatesWhatItNeeds) {
  const auto write_flow = [this](const std::string& first_needs) {
    scratch.write("flow.json",
                  R"({"jobs": [{"name": "second", "needs": "A", "creates": "B", "shell": "cp A B"},
        {"name": "first", "creates": "A", "shell": "cp in/a A", "needs": ")" +
                      first_needs + "\"}]}");
  };
  write_flow("in/a");
  EXPECT_THAT(jobclient({"run", "--workflow", "flow.json"}), Exits(0));
  EXPECT_EQ(json({"status", "second"}).at("dependencies").size(), 1U);
  write_flow("B");
  EXPECT_THAT(jobclient({"run", "--workflow", "flow.json"}), Refuses(2, "cycle"));
}

TEST_F(UpToDate, ATaskThatAddsToAJobDoesSoInEveryRun) {
  scratch.write("flow.json", R"({"jobs": [{"name": "work", "open": true, "shell": "echo {} >>ran"},
      {"name": "find", "creates": "list", "shell": "ls in >list; jobclient add work --lines list --close"}]})");
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(jobclient({"run", "--workflow", "flow.json"}), Exits(0));
    EXPECT_THAT(ran(), ElementsAre("a", "b", "c"));
  }
}

TEST_F(UpToDate, InAJobThatGrowsTheSecondTaskWithAPathFailsInEveryRun) {
  const std::string lines = submit({"--", "printf", "a/x\\nb/x\\n"});
  for (int run = 0; run < 2; ++run) {
    const Result result = jobclient({"run", "--lines-from", lines, "--max-running", "1",
                                     "--creates", "{/}", "--shell", "echo {} >{/}"});
    EXPECT_THAT(result.err, HasSubstr("task 1 creates the same file, 'x'"));
    EXPECT_EQ(scratch.read("x"), "a/x\n");
  }
}

TEST_F(UpToDate, AChangeToAnyOfManyScriptsIsNoticed) {
  std::string script;
  for (int step = 1; step <= 70; ++step) {
    scratch.write(std::to_string(step) + ".sh", "");
    script += "sh " + std::to_string(step) + ".sh; ";
  }
  const Words job{"run", "--creates", "done", "--shell", script + "touch done"};
  EXPECT_THAT(jobclient(job), Prints(""));
  scratch.write("70.sh", "echo changed");
  EXPECT_THAT(jobclient(job), Prints("changed\n"));
}

TEST_F(UpToDate, TwoJobsMayWriteOneStdoutOnlyInAFixedOrder) {
  const auto run_with = [this](const std::string& order) {
    scratch.write("flow.json",
                  R"({"jobs": [{"name": "one", "stdout": "2", "shell": "echo one")" + order + R"(},
      {"name": "two", "array": "1-3", "stdout": "./{}", "shell": "echo two"}]})");
    return jobclient({"run", "--workflow", "flow.json"});
  };
  EXPECT_THAT(run_with(""), Refuses(2, "would both write '2'"));
  EXPECT_THAT(run_with(R"(, "after": ["two"])"), Exits(0));
  EXPECT_EQ(scratch.read("2"), "one\n");
}

TEST_F(UpToDate, ATaskThatRequeuesItselfGoesOnWithItsOutput) {
  const std::string script =
      "echo $MUSTER_ATTEMPT >>out; [ $MUSTER_ATTEMPT = 3 ] || jobclient task requeue;"
      "[ $MUSTER_ATTEMPT != 2 ]";
  const Words job{"run", "--needs", "in/a", "--creates", "out", "--shell", script};
  EXPECT_THAT(jobclient(job), Exits(0));
  EXPECT_EQ(scratch.read("out"), "1\n2\n3\n");
  EXPECT_THAT(jobclient({"--json", "tasks", "last"}).out, HasSubstr("asked to run again"));
  scratch.write("in/a", "changed");
  EXPECT_THAT(jobclient(job), Exits(0));
  EXPECT_EQ(scratch.read("out"), "1\n2\n3\n");
}

TEST_F(UpToDate, ACheckpointOfOtherInputsIsSetAside) {
  const std::string script =
      "cat in/a >>out; [ $MUSTER_ATTEMPT = 2 ] || { printf new >in/a; jobclient task requeue; }";
  EXPECT_THAT(jobclient({"run", "--needs", "in/a", "--creates", "out", "--shell", script}),
              Exits(0));
  EXPECT_EQ(scratch.read("out"), "new");
  EXPECT_EQ(scratch.read(".muster/.left/out"), "a");
}

TEST_F(UpToDate, ACheckpointOutlastsAFailureOnlyIfThatLeftItAlone) {
  const Words job{
      "run", "--needs", "in/a", "--creates", "out", "--shell", ". ./step$MUSTER_ATTEMPT"};
  const auto run_steps = [&](const std::string& first, const std::string& second) {
    scratch.write("step1", first);
    scratch.write("step2", second);
    return jobclient(job);
  };
  const std::string save = "mkdir -p out; printf s >>out/state; jobclient task requeue";
  const std::string finish = "mkdir -p out; printf f >>out/state";
  EXPECT_THAT(run_steps(save, "false"), Exits(1));
  EXPECT_THAT(run_steps(finish, ""), Exits(0));
  EXPECT_EQ(scratch.read("out/state"), "sf");

  scratch.write("in/a", "second");
  EXPECT_THAT(run_steps(save, "false"), Exits(1));
  scratch.write("in/a", "third one");
  EXPECT_THAT(run_steps(save, "printf x >>out/state; false"), Exits(1));
  EXPECT_THAT(run_steps(finish, ""), Exits(0));
  EXPECT_EQ(scratch.read("out/state"), "f");
  EXPECT_EQ(scratch.read(".muster/.left/out/state"), "s");
  EXPECT_EQ(scratch.read(".muster/.left/out.2/state"), "sx");
}

TEST_F(UpToDate, AColumnMayStandOnlyInTheDeclaredPaths) {
  scratch.write("rows.csv", "id,Input File\n1,in/a\n");
  EXPECT_THAT(jobclient({"run", "--csv", "rows.csv", "--needs", "{Input File}", "--creates",
                         "out{id}", "--", "touch", "out{id}"}),
              Exits(0));
}

TEST_F(UpToDate, AWorkflowMayNotTakeItsItemsFromWhatItHasYetToWrite) {
  scratch.write("list", "stale\n");
  scratch.write("flow.json", R"({"jobs": [{"name": "one", "stdout": "list", "shell": "echo a"},
      {"name": "two", "after": "one", "lines": "./list", "shell": "echo {}"}]})");
  EXPECT_THAT(jobclient({"run", "--workflow", "flow.json"}), Refuses(2, "before 'one' writes it"));
  scratch.write("flow.json", R"({"jobs": [{"name": "one", "creates": "list", "shell": "ls >list"},
      {"name": "two", "lines": "list", "shell": "echo {}"}]})");
  EXPECT_THAT(jobclient({"run", "--workflow", "flow.json"}), Refuses(2, "before 'one' writes it"));
  scratch.write("flow.json", R"({"jobs": [{"name": "two", "lines": "list", "shell": "echo {}"},
      {"name": "one", "after": "two", "stdout": "list", "shell": "echo a"}]})");
  EXPECT_THAT(jobclient({"run", "--workflow", "flow.json"}), Exits(0));
}

TEST_F(UpToDate, TwoJobsThatGrowMayNotShareTheirStdoutPaths) {
  scratch.write("flow.json", R"({"jobs": [{"name": "list", "shell": "echo a"},
      {"name": "one", "lines-from": "list", "stdout": "{}.out", "shell": "echo one {}"},
      {"name": "two", "lines-from": "list", "stdout": "./{}.out", "shell": "echo two {}"}]})");
  EXPECT_THAT(jobclient({"run", "--workflow", "flow.json"}), Refuses(2, "both write '{}.out'"));
}

TEST_F(UpToDate, APathThatTwoTasksCreateIsRefused) {
  const auto submit_with = [this](const Words& words) {
    return jobclient(Words{"submit"} + words);
  };
  EXPECT_THAT(submit_with({"--creates", "x", "--", "echo", ":::", "a", "b"}),
              Refuses(2, "same file"));
  EXPECT_THAT(submit_with({"--creates", "{/}", "--", "echo", ":::", "a/x", "b/x"}),
              Refuses(2, "same file"));
  scratch.write("flow.json", R"({"jobs": [{"name": "one", "creates": "3", "shell": "true"},
      {"name": "two", "array": "1-5", "creates": "./{}/", "shell": "true"}]})");
  EXPECT_THAT(submit_with({"--workflow", "flow.json"}), Refuses(2, "would both create '3'"));
  EXPECT_THAT(submit_with({"--creates", ".", "--", "true"}), Refuses(2, "name"));
  EXPECT_THAT(json({"list"}), IsEmpty());
}

}  // namespace
}  // namespace muster::e2e
