/// --batch, --pipe, :::+, -j and --allow-empty, from the options to the tasks' commands.
#include <thread>

#include "common/command/command_template.h"
#include "common/os/file_io.h"
#include "tests/jobclient/input/input_fixture.h"

namespace muster::jobclient {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Batches : public JobInput {
 protected:
  static OptionValues in_twos(OptionValues options = {}) {
    options["batch"] = {"2"};
    return options;
  }
};

TEST_F(Batches, AppendEachItemAsAnArgumentAndTheLastMayBeShort) {
  const Strings words{"rm", ":::", "a", "b c", "d"};
  EXPECT_THAT(commands(in_twos(), words), ElementsAre("rm a 'b c'", "rm d"));
  EXPECT_EQ(job(in_twos(), words).items.front().text, "a 'b c'");
}

TEST_F(Batches, RepeatEachWordThatHasAPlaceholderForTheItem) {
  EXPECT_THAT(commands(in_twos(), {"f", "-i{/.}", "{#}", "{}", "end", ":::", "d/a.x", "b.y"}),
              ElementsAre("f -ia -ib 1 d/a.x b.y end"));
  EXPECT_THAT(commands(in_twos(source("csv", "id,n\na,1\nb,\nc,3\n")), {"f", "{id}={n}"}),
              ElementsAre("f a=1 b=", "f c=3"));
  EXPECT_THAT(commands(in_twos({{"array", {"08-12:2"}}}), {"f", "{}"}),
              ElementsAre("f 08 10", "f 12"));
}

TEST_F(Batches, RepeatTheWordsOfAScriptAndKeepValuesOutOfIt) {
  EXPECT_THAT(commands(in_twos({{"shell", {"n=$(cat x/{}.y) >{#}"}}}), {":::", "a", "$(b)"}),
              ElementsAre("MUSTER_VALUE_1_1=a MUSTER_VALUE_1_2='$(b)' /bin/bash -c "
                          R"('n=$(cat x/"${MUSTER_VALUE_1_1}".y x/"${MUSTER_VALUE_1_2}".y) >1')"));
  EXPECT_THAT(commands(in_twos(), {"sudo", "sh", "-c", "wc", ":::", "a", "b"}),
              ElementsAre(R"(sudo sh -c 'wc "$@"' sh a b)"));
}

TEST_F(Batches, RefuseAPlaceholderWhereOnlyOneValueFits) {
  for (const auto* option : {"stdin", "stdout", "stderr", "log", "cwd"}) {
    EXPECT_THAT(refusal(in_twos({{option, {"{}.x"}}}), {"f", ":::", "a"}), HasSubstr("write {#}"));
  }
  EXPECT_THAT(refusal(in_twos({{"env", {"V={}"}}}), {"f", ":::", "a"}), HasSubstr("--env"));
  for (const auto* script : {"f > {}", "v={}; f", "export v={}", "[[ -e {} ]]", "f {}-$(g {})",
                             "f $(g {})-{}", "case {} in esac", "python -c 'f({})'"}) {
    EXPECT_THAT(refusal(in_twos({{"shell", {script}}}), {":::", "a"}), HasSubstr("several items"))
        << script;
  }
  EXPECT_THAT(refusal(in_twos(), {"perl", "-e", "f({})", ":::", "a"}), HasSubstr("Perl code"));
  EXPECT_THAT(refusal(in_twos(), {"ssh", "h", "ls", ":::", "a", "b;c"}), HasSubstr("'b;c'"));
  EXPECT_THAT(refusal(in_twos(), {"f", ":::", "a", ":::", "x"}), HasSubstr("{1}"));
  EXPECT_THAT(refusal(in_twos(), {"f"}), HasSubstr("no items"));
}

TEST_F(Batches, SayHowManyItemsLinuxWouldTake) {
  const std::string item(50'000, 'x');
  EXPECT_THAT(refusal({{"batch", {"3"}}}, {"f", ":::", item, item, item}),
              HasSubstr("only 2 of its items fit"));
  EXPECT_THAT(refusal({{"batch", {"9000"}}, {"array", {"1-9000"}}, {"shell", {"f {}"}}}, {}),
              HasSubstr("smaller --batch"));
}

TEST_F(Batches, ShipAndCollectForEachItem) {
  submitter.describe_file = [](const auto& /*path*/) {
    return ShippedFile{.sha256 = std::string(64, 'a')};
  };
  const NewJob made =
      job(in_twos({{"file", {"{}"}}, {"collect", {"{}.gz", "log"}}}), {"f", ":::", "a", "b*"});
  const Item& batch = made.items.at(0);
  EXPECT_THAT(batch.files, ElementsAre(testing::Field(&ShippedFile::name, "a"),
                                       testing::Field(&ShippedFile::name, "b*")));
  EXPECT_THAT(CommandTemplate(made.spec.program, made.spec.array).expand(1, batch).collect,
              ElementsAre("a.gz", "b\\*.gz", "log"));
}

class Blocks : public JobInput {
 protected:
  Blocks() {
    submitter.describe_part = [this](const auto& path, std::uint64_t offset, std::uint64_t size) {
      blocks.push_back(read_part(path, offset, size));
      return ShippedFile{.sha256 = std::string(64, 'a'), .size = size};
    };
  }

  [[nodiscard]] OptionValues piped(const std::string& bytes) const {
    OptionValues options = source("stdin", bytes);
    options.insert({{"pipe", {}}, {"block", {"6"}}});
    return options;
  }

  Strings blocks;
};

TEST_F(Blocks, HoldWholeLinesByteForByte) {
  using namespace std::string_literals;
  const NewJob made = job(piped("a\r\n\0\n\na long line\nb\nend"s));
  EXPECT_THAT(blocks, ElementsAre("a\r\n\0\n\n"s, "a long line\n", "b\nend"));
  EXPECT_EQ(made.items.at(2).text, "lines 5-6");
  EXPECT_TRUE(made.spec.array.piped);
}

TEST_F(Blocks, RefuseWhatCannotBeMeant) {
  EXPECT_THAT(refusal(piped(""), {"f"}), HasSubstr("--allow-empty"));
  EXPECT_THAT(refusal(piped("a"), {"f", "{}"}), HasSubstr("/dev/stdin"));
  EXPECT_THAT(refusal(piped("a"), {"f", ":::", "a"}), HasSubstr("one source"));
  EXPECT_THAT(refusal({{"block", {"1M"}}}, {"f"}), HasSubstr("--pipe"));
  EXPECT_THAT(refusal([&] { return workflow(R"({"name": "a", "shell": "wc", "pipe": true})"); }),
              HasSubstr("cannot read stdin"));
}

TEST_F(JobInput, PairsListsOfEqualLength) {
  EXPECT_THAT(commands({}, {"f", ":::", "a", "b", ":::+", "x", "y", ":::", "1", "2"}),
              ElementsAre("f a x 1", "f a x 2", "f b y 1", "f b y 2"));
  EXPECT_THAT(refusal({}, {"f", ":::", "a", "b", ":::+", "x"}), HasSubstr("2 words and 1"));
  EXPECT_THAT(refusal({}, {"f", ":::+", "x"}), HasSubstr("no list before it"));
}

TEST_F(JobInput, JobsCapsTheTasksAndSizesALocalCluster) {
  const auto draft = [&](const OptionValues& options) {
    return make_job(options, {"f"}, submitter);
  };
  EXPECT_EQ(draft({{"jobs", {"4"}}}).job.spec.options.max_running, 4U);
  EXPECT_EQ(draft({{"jobs", {"4"}}, {"max-running", {"3"}}}).job.spec.options.max_running, 3U);
  EXPECT_FALSE(draft({{"jobs", {"0"}}}).job.spec.options.max_running);
  EXPECT_THAT(refusal({{"jobs", {"200%"}}}, {"f"}), HasSubstr("--local"));
  EXPECT_THAT(refusal({{"jobs", {"+2"}}}, {"f"}), HasSubstr("no number of tasks"));
  submitter.runs_locally = true;
  EXPECT_EQ(draft({{"jobs", {"40"}}, {"cpus", {"2"}}}).local_cpus, 80);
  EXPECT_EQ(draft({{"jobs", {"0"}}}).local_cpus, 250);
  EXPECT_EQ(draft({{"jobs", {"200%"}}}).local_cpus, 2 * std::thread::hardware_concurrency());
}

TEST_F(JobInput, AllowEmptyMakesAJobWithNoTask) {
  const Cases sources{{"lines", "\n"}, {"csv", "id,n\n"}, {"csv", ""}, {"items", "[]"}};
  for (const auto& [option, bytes] : sources) {
    OptionValues options = source(option, bytes);
    options.insert({{"allow-empty", {}}, {"batch", {"2"}}});
    EXPECT_THAT(commands(options, {"f", "{id}"}), IsEmpty()) << option;
  }
  OptionValues cells = source("csv", "");
  cells.insert({{"allow-empty", {}}, {"no-header", {}}});
  EXPECT_THAT(commands(cells, {"f", "{2}"}), IsEmpty());
  EXPECT_THAT(commands({{"allow-empty", {}}}, {"f", "{2}", ":::", ":::", "x"}), IsEmpty());
  EXPECT_THAT(commands({{"allow-empty", {}}}, {"f"}), ElementsAre("f"));
}

}  // namespace
}  // namespace muster::jobclient
