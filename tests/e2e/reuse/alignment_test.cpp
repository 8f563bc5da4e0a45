/// docs/examples/alignment, with the real minimap2 and samtools.
#include <fmt/core.h>

#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Notes each call. While the file `cut` exists, `coverage` is killed after a part of its output.
constexpr const char* spy = R"(#!/bin/bash
echo "${0##*/} $*" >>calls
if [[ $1 == coverage && -e cut ]]; then printf chr >"$6"; kill -KILL $$; fi
exec "/usr/bin/${0##*/}" "$@"
)";

class Alignment : public ClusterTest, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    ASSERT_THAT(shell("cp " MUSTER_EXAMPLES_DIR "/alignment/* . && ./make_data.py"), Exits(0));
    for (const std::string name : {"minimap2", "samtools"}) scratch.write("spies/" + name, spy);
    shell("chmod +x spies/*");
    if (*GetParam() == '\0') start_cluster();
  }

  Result run_pipeline() const {
    return shell(fmt::format(
        ": >calls; PATH=$PWD/spies:$PATH jobclient run {} --workflow workflow.json", GetParam()));
  }

  /// What matches the pattern in the calls of the last run, sorted.
  std::vector<std::string> called(const std::string& pattern) const {
    return lines_of(shell("grep -oP '" + pattern + "' calls | sort").out);
  }

  std::string table() const { return shell("cut -f 1-3 coverage.tsv | tail -n +2 | xargs").out; }
};

TEST_P(Alignment, RunsExactlyWhatIsLeftToDo) {
  ASSERT_THAT(run_pipeline(), Exits(0));
  EXPECT_EQ(table(), "a chr1 200 a chr2 200 a chr3 200 b chr1 200 c chr2 200 c chr3 200\n");
  const std::string made = shell("stat -c %y coverage.tsv").out;

  ASSERT_THAT(run_pipeline(), Exits(0));
  EXPECT_THAT(called(".+"), IsEmpty());
  EXPECT_EQ(shell("stat -c %y coverage.tsv").out, made);

  scratch.write(
      "samples.csv",
      "sample,reads\nd,reads/d.fq\na,reads/a.fq\nb,reads/b2.fq\nc,reads/c.fq\ne,reads/e.fq\n");
  ASSERT_THAT(run_pipeline(), Exits(0));
  EXPECT_THAT(called("^minimap2 .* \\K\\S+$"),
              ElementsAre("reads/b2.fq", "reads/d.fq", "reads/e.fq"));
  EXPECT_THAT(called("idxstats work/bam/\\K\\w+"), ElementsAre("b", "d", "e"));
  EXPECT_THAT(called("work/coverage/\\K\\S+"),
              ElementsAre("b/chr1", "b/chr2", "d/chr3", "e/chr1", "e/chr3"));
  EXPECT_THAT(table(), testing::AllOf(HasSubstr("d chr3 200 a"), HasSubstr("b chr2 200")));

  const std::string whole = table();
  shell("rm work/coverage/a/chr2; touch cut");
  EXPECT_THAT(run_pipeline(), Exits(1));
  EXPECT_EQ(scratch.read("work/coverage/a/chr2"), "chr");
  shell("rm cut");
  ASSERT_THAT(run_pipeline(), Exits(0));
  EXPECT_THAT(called("work/coverage/\\K\\S+"), ElementsAre("a/chr2"));
  EXPECT_EQ(table(), whole);
}

INSTANTIATE_TEST_SUITE_P(Example, Alignment, testing::Values("--local", ""));

}  // namespace
}  // namespace muster::e2e
