#include "jobclient/input/job_input.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/jobclient/input/input_fixture.h"

namespace muster::jobclient {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(JobInput, RangesStayRangesAndAreSorted) {
  EXPECT_THAT(job({{"array", {"200-100000000, 4,10-99:5"}}}).spec.array.ranges,
              ElementsAre(TaskRange{4, 4}, TaskRange{10, 95, 5}, TaskRange{200, 100'000'000}));
  EXPECT_THAT(commands({{"array", {"0-4:3,9"}}}, {"f", "{}"}), ElementsAre("f 0", "f 3", "f 9"));
}

TEST_F(JobInput, BadRangesGetAnExactMessage) {
  for (const auto& [range, words] : Cases{{"5-1", "--array: the range '5-1' runs backwards"},
                                          {"1-9:0", "the step of '1-9:0' is 0"},
                                          {"1-18446744073709551617", "is too large"},
                                          {"1-5,3", "3 lies within 1-5"},
                                          {"1:10", "has a step but no end"},
                                          {"1-100%5", "--max-running"},
                                          {"-3", "is not a range"},
                                          {"1,", "is not a range"}}) {
    EXPECT_THAT(refusal({{"array", {range}}}, {"true"}), HasSubstr(words));
  }
}

TEST_F(JobInput, LastGroupVariesFastest) {
  EXPECT_THAT(commands({}, {"f", "{2}{1}", "{#}", ":::", "a", "b", ":::", "x", "y"}),
              ElementsAre("f xa 1", "f ya 2", "f xb 3", "f yb 4"));
}

TEST_F(JobInput, ItemIsAppendedToACommandWithoutPlaceholders) {
  EXPECT_THAT(commands({}, {"f", ":::", "a b", ""}), ElementsAre("f 'a b'", "f ''"));
  EXPECT_THAT(commands({}, {"f", ":::", "a", ":::", "x"}), ElementsAre("f a x"));
  EXPECT_THAT(commands({{"array", {"1"}}}, {"f"}), ElementsAre("f"));
  EXPECT_THAT(commands({{"shell", {"wc -l"}}}, {":::", "a b"}),
              ElementsAre(R"(MUSTER_VALUE_1='a b' /bin/bash -c 'wc -l "${MUSTER_VALUE_1}"')"));
}

TEST_F(JobInput, AppendedItemNeverBecomesACommand) {
  EXPECT_THAT(commands({{"shell", {"date;"}}}, {":::", "ls"}),
              ElementsAre("/bin/bash -c 'date;' /bin/bash ls"));
}

TEST_F(JobInput, RefusesACommandLineThatCannotBeMeant) {
  EXPECT_THAT(refusal({}, {":::", "a"}), HasSubstr("no command"));
  EXPECT_THAT(refusal({}, {"f", ":::"}), HasSubstr("nothing to run"));
  EXPECT_THAT(refusal({}, {"f", "::::", "file"}), HasSubstr("--lines FILE"));
  EXPECT_THAT(refusal({{"array", {"1"}}}, {"f", ":::", "a"}), HasSubstr("one source"));
  EXPECT_THAT(refusal({{"shell", {"wc"}}}, {"-l"}), HasSubstr("whole script"));
  EXPECT_THAT(refusal({{"lines", {"-"}}, {"stdin", {"-"}}}, {"f"}), HasSubstr("stdin already"));
  EXPECT_THAT(refusal({{"lines", {scratch / "gone"}}}, {"f"}), HasSubstr("gone: No such file"));
  Strings vast{"f"};
  for (int group = 0; group < 70; ++group) vast.insert(vast.end(), {":::", "a", "b"});
  EXPECT_THAT(refusal({}, vast), HasSubstr("more than 20000000 items"));
}

TEST_F(JobInput, MachineVariablesStayBehindUnlessNamed) {
  const auto env = [&](const OptionValues& options) { return job(options).spec.program.env; };
  const OptionValues given{{"env", {"B=x=y", "C="}}};
  EXPECT_THAT(env(given), ElementsAre("A=1"));
  EXPECT_THAT(job(given).spec.program.task_env, ElementsAre("B=x=y", "C="));
  EXPECT_THAT(env({{"export", {"NONE"}}}), IsEmpty());
  EXPECT_THAT(env({{"export", {"B,TMPDIR"}}}), ElementsAre("B=2", "TMPDIR=/t"));
  EXPECT_THAT(refusal({{"export", {"Z"}}}, {"f"}), HasSubstr("'Z' is not set"));
}

TEST_F(JobInput, WorkingFolderStartsAtTheSubmitters) {
  EXPECT_EQ(job({}).spec.program.cwd, "/home/ana");
  EXPECT_EQ(job({{"cwd", {"run"}}}).spec.program.cwd, "/home/ana/run");
  EXPECT_EQ(job({{"cwd", {"/data"}}}).spec.program.cwd, "/data");
}

TEST_F(JobInput, SharedStdinTravelsAndATasksOwnIsAPath) {
  const auto shared = job(source("stdin", "a\0\r\n"s)).spec.program;
  EXPECT_EQ(shared.stdin_data, "a\0\r\n"s);
  EXPECT_EQ(shared.stdin_path, "");
  EXPECT_THAT(commands({{"array", {"1"}}, {"stdin", {"{}.in"}}, {"stderr", {"none"}}}, {"f"}),
              ElementsAre("f < 1.in 2> /dev/null"));
}

TEST_F(JobInput, AnItemCannotLeadACollectOutOfTheSandbox) {
  for (const std::string item : {"/logs/a", "../a"}) {
    EXPECT_THAT(refusal({{"collect", {"{}.gz"}}}, {"gzip", ":::", "./ok", item}),
                HasSubstr("task 2 would collect '" + item + ".gz', which is outside its sandbox"));
    EXPECT_THAT(commands({{"collect", {"{/}.gz"}}}, {"gzip", "{/}", ":::", item}),
                ElementsAre("gzip a"));
  }
}

TEST_F(JobInput, TasksCannotShareAnOutputFile) {
  EXPECT_THAT(refusal({{"stdout", {"{/.}.out"}}}, {"f", ":::", "a/x.c", "y.c", "b/x.h"}),
              HasSubstr("tasks 1 and 3 would write to the same file, 'x.out'"));
  EXPECT_THAT(commands({{"stdout", {"{}.log"}}, {"stderr", {"{}.log"}}}, {"f", ":::", "a"}),
              ElementsAre("f a > a.log 2>&1"));
}

TEST_F(JobInput, EachOptionReachesItsField) {
  const auto spec = job({{"cpus", {"4"}},
                         {"memory", {"2G"}},
                         {"resource", {"gpu", "licence:3"}},
                         {"require", {"os=a=b"}},
                         {"priority", {"-5"}},
                         {"max-running", {"6"}},
                         {"hold", {}},
                         {"time-limit", {"1h"}},
                         {"retries", {"7"}},
                         {"retry-delay", {"250ms"}},
                         {"max-failures", {"8"}},
                         {"max-lost", {"0"}},
                         {"speculate", {}},
                         {"after-any", {"last"}},
                         {"name", {"n.1"}}})
                        .spec;
  const auto& options = spec.options;
  EXPECT_EQ(options.resources, (Resources{4, 2ULL << 30, {{"gpu", 1}, {"licence", 3}}}));
  EXPECT_THAT(options.require, ElementsAre(testing::Pair("os", "a=b")));
  EXPECT_EQ(options.priority, -5);
  EXPECT_EQ(options.max_running, 6U);
  EXPECT_TRUE(options.hold && options.speculate);
  EXPECT_EQ(options.time_limit, 1h);
  EXPECT_EQ(options.retries, 7U);
  EXPECT_EQ(options.retry_delay, 250ms);
  EXPECT_EQ(options.max_failures, 8U);
  EXPECT_EQ(options.max_lost, 0U);
  EXPECT_THAT(spec.dependencies, ElementsAre(testing::FieldsAre(DependencyKind::after_any, JobId{},
                                                                "last", "", false)));
  EXPECT_EQ(spec.name, "n.1");
}

TEST_F(JobInput, MemoryIsARangeOrAuto) {
  for (const char* range : {"2G-32G", "2-32G", "2048M-32GiB"}) {
    const JobOptions options = job({{"memory", {range}}}).spec.options;
    EXPECT_EQ(options.resources.memory, 2ULL << 30);
    EXPECT_EQ(options.max_memory, 32ULL << 30);
  }
  EXPECT_TRUE(job({{"memory", {"auto"}}}).spec.options.auto_memory);
}

TEST_F(JobInput, SecondValueOfAResourceOrLabelIsRefused) {
  EXPECT_THAT(refusal({{"resource", {"gpu:1", "gpu:2"}}}, {"f"}),
              HasSubstr("'gpu' is given twice"));
  EXPECT_THAT(refusal({{"require", {"os=a", "os=b"}}}, {"f"}), HasSubstr("'os' is given twice"));
}

TEST_F(JobInput, BadValueNamesItsOption) {
  for (const auto& [option, value] : Cases{{"cpus", "0"},
                                           {"memory", "lots"},
                                           {"memory", "4096"},
                                           {"memory", "2G-"},
                                           {"memory", "-2G"},
                                           {"memory", "2G-32"},
                                           {"memory", "8G-2G"},
                                           {"memory", "512-32G"},
                                           {"memory", "0-2G"},
                                           {"memory", "2G-auto"},
                                           {"resource", "gpu=0"},
                                           {"require", "os"},
                                           {"time-limit", "soon"},
                                           {"retries", "-1"},
                                           {"env", "A"},
                                           {"name", "7"},
                                           {"cwd", ""}}) {
    EXPECT_THAT(refusal({{option, {value}}}, {"f"}), testing::StartsWith("--" + option + ": "));
  }
}

TEST_F(JobInput, WorkflowKeysAreTheLongOptions) {
  const auto flow = workflow(R"(
      {"name": "b", "command": ["sleep", 0.50, ":::", "x"], "After": ["a", 12], "max_running": 2.0,
       "resource": {"gpu": 1}, "env": {"K": "v"}, "hold": false, "memory": null},
      {"name": "a", "shell": "true", "retries": "1", "export": "B"})",
                             {{"retries", {"5"}}, {"hold", {}}, {"env", {"J=1", "K=1"}}});
  const auto& b = flow.jobs.at(0).spec;
  EXPECT_THAT(b.program.command, ElementsAre("sleep", "0.50", "{}"));
  EXPECT_EQ(b.dependencies.at(1).name, "12");
  EXPECT_EQ(b.options.max_running, 2U);
  EXPECT_EQ(b.options.resources.named.at("gpu"), 1U);
  EXPECT_EQ(b.options.retries, 5U);
  EXPECT_FALSE(b.options.hold);
  const auto& a = flow.jobs.at(1).spec;
  EXPECT_EQ(a.options.retries, 1U);
  EXPECT_TRUE(a.options.hold);

  EXPECT_THAT(flow.env, ElementsAre("A=1", "B=2"));
  EXPECT_TRUE(flow.jobs[0].shares_env);
  EXPECT_THAT(b.program.task_env, ElementsAre("J=1", "K=v"));
  EXPECT_FALSE(flow.jobs[1].shares_env);
  EXPECT_THAT(a.program.env, ElementsAre("B=2"));
}

TEST_F(JobInput, BadWorkflowNamesTheLineAndTheCause) {
  const auto first = R"({"name": "a", "shell": "true", "after": "c"},)"s + "\n";
  for (const auto& entry : Cases{
           {R"({"name": "b", "comand": []})", "line 2: 'comand': no such key"},
           {R"({"name": "b", "command": "ls -l"})", "line 2: 'command': expected a list"},
           {R"({"name": "b", "shell": "x", "cpus": 1.5})", "line 2: job 'b': --cpus: '1.5'"},
           {R"({"name": "b", "shell": "x", "hold": "soon"})", "expected true or false"},
           {R"({"name": "b", "shell": "x", "lines": "-"})", "cannot read stdin"},
           {R"({"shell": "x"})", "line 2: the job has no \"name\""},
           {R"({"name": "a", "shell": "x"})", "line 2: the job in line 1 is also named 'a'"},
           {R"({"name": "c", "shell": "x", "after-each": "a"})", "'a' after 'c' after 'a'"},
           {R"({"name": "c", "shell": "x", "after": "c"})",
            "line 2: the dependencies form a cycle"},
           {"", "line 2: this is not valid JSON"},
       }) {
    EXPECT_THAT(refusal([&] { return workflow(first + entry.first); }), HasSubstr(entry.second));
  }
}

TEST_F(JobInput, WorkflowMayBeAVeryLongChain) {
  constexpr int length = 100'000;
  std::string chain;
  for (int i = 1; i < length; ++i) {
    chain += fmt::format(R"({{"name": "j{}", "shell": "true", "after": "j{}"}},)", i, i + 1);
  }
  chain += fmt::format(R"({{"name": "j{}", "shell": "true"}})", length);
  EXPECT_EQ(workflow(chain).jobs.size(), length);
}

TEST_F(JobInput, AScriptIsCheckedForEachJobOfAWorkflowAndInThatJobsFolder) {
  const std::filesystem::path slurm = scratch.write("job.sh", "#SBATCH --array=1-9\n");
  const auto entry = [](const std::string& name, const std::string& cwd, const std::string& more) {
    return R"({"command": ["./job.sh"], "name": ")" + name + R"(", "cwd": ")" + cwd + '"' + more +
           '}';
  };
  const std::string fine = entry("elsewhere", "/nowhere", "") + ',' +
                           entry("array", slurm.parent_path(), R"(, "array": "1-9")");
  EXPECT_EQ(workflow(fine).jobs.size(), 2U);
  EXPECT_THAT(refusal([&] { return workflow(fine + ',' + entry("one", slurm.parent_path(), "")); }),
              testing::HasSubstr("job 'one': './job.sh' asks for an array"));
}

}  // namespace
}  // namespace muster::jobclient
