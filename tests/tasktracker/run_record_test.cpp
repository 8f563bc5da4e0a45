/// Run records are a stored format: what an earlier release wrote must go on meaning the same.
#include "tasktracker/reuse/run_record.h"

#include <boost/algorithm/hex.hpp>
#include <gmock/gmock.h>

#include <muster/ipc/binary_archive.h>

#include "tasktracker/reuse/reuse_planner.h"
#include "tests/e2e/support/scratch.h"

namespace muster::tasktracker {
namespace {

constexpr std::string_view version_1 =
    "6D75737465722072756E20310A640000006300014700EBFED4A097ADB4E2B6018F87F2EE8A8BD884FB01B9BF"
    "C0B7D9C7F7D4DD01BFB896ECF3EE94BAF501ABFE8895ADF588D9F7018391F485F4B187D2FE01CFCBC29BF791"
    "A8CAB10101090002696E020203000000010A00036F7574010405060700";

TEST(RunRecord, OneOfVersion1IsReadAndHasTheFingerprintThatItsTaskHasToday) {
  const Program program{.command = {"cp", "{}", "out"},
                        .cwd = "/data",
                        .stdin_data = "text",
                        .files = {{"tool", std::string(64, 'a')}}};
  const Invocation task{.argv = {"cp", "in", "out"}, .env = {"MUSTER_VALUE_1=in", "B=in"}};
  const RunRecord record{
      .outcome = RunOutcome::succeeded,
      .fingerprint = ReusePlanner{program, {"A=1"}}.plan(task, 7, "in", {}).fingerprint,
      .inputs = {{"in", FileKind::folder, 2, 3}},
      .outputs = {{"out", FileKind::file, 4, 5, 6, 7}},
      .stdout_size = 0};

  const e2e::Scratch folder;
  const auto stored =
      read_run_record(folder.write("old", boost::algorithm::unhex(std::string{version_1})));
  EXPECT_EQ(ipc::to_binary(stored.value().record), ipc::to_binary(record));
}

}  // namespace
}  // namespace muster::tasktracker
