/// Output files take their real names in batches.
#include "tasktracker/attempts/committer.h"

#include <future>
#include <map>

#include <gmock/gmock.h>

#include "tests/e2e/support/scratch.h"

namespace muster::tasktracker {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

TEST(Committer, ACommitThatFailsAtAnyStepLeavesTheRestOfItsBatchWhole) {
  const e2e::Scratch scratch;
  std::map<std::uint64_t, std::string> errors;
  std::promise<void> all_done;
  ipc::RpcService service;
  Committer committer{service, [&](AttemptId id, std::string error) {
                        errors.emplace(raw(id), std::move(error));
                        if (errors.size() == 4) all_done.set_value();
                      }};
  for (const char* draft : {"draft1", "draft3", "draft4"}) scratch.write(draft, draft);
  // They are one batch, since they are there before it starts.
  for (std::uint64_t id = 1; const char* name : {"first", "no-draft", "no-folder/file", "last"}) {
    const std::string draft = scratch / ("draft" + std::to_string(id));
    committer.commit(AttemptId{id++}, {{draft, scratch / name, false, true}}, {});
  }
  committer.start();
  all_done.get_future().wait();

  EXPECT_THAT(errors, ElementsAre(Pair(1, ""), Pair(2, HasSubstr("no-draft")),
                                  Pair(3, HasSubstr("no-folder")), Pair(4, "")));
  EXPECT_EQ(scratch.read("first"), "draft1");
  EXPECT_EQ(scratch.read("last"), "draft4");
}

}  // namespace
}  // namespace muster::tasktracker
