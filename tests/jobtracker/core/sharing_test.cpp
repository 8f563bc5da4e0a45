// Whose tasks go to which tasktracker.
#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class SharedTrackers : public CoreTest {
 protected:
  void change_ana(Role role, const std::string& os_user = {}) {
    users[0].role = role;
    users[0].os_user = os_user;
    core->set_users(users);
    settle();
  }

  const Sharing unable{.obstacle = "the kernel lacks Landlock"};
};

TEST_F(SharedTrackers, OneThatCannotConfineRunsOnlyAdminsTasksAndSaysWhy) {
  Node& bare = join_as({.name = "bare", .capacity = {.cpus = 4}, .sharing = unable});
  const SubmittedJob job = submitted(array_of(2), ana);
  const auto explains =
      AllOf(HasSubstr("bare cannot confine the tasks of ana, since the kernel"),
            HasSubstr("--trust-users"), HasSubstr("--os-user"), HasSubstr("own access file"));
  EXPECT_THAT(job.warning, explains);
  EXPECT_THAT(why(job.id), explains);
  EXPECT_THAT(bare.launches, IsEmpty());
  const TrackerStatus listed = core->list_trackers(ben, {}).trackers.at(0);
  EXPECT_EQ(listed.user_tasks, "none");
  EXPECT_THAT(listed.problem, HasSubstr("lacks Landlock"));

  EXPECT_EQ(submitted(array_of(1), root).warning, "");
  EXPECT_THAT(bare.launches, SizeIs(1));

  Node& able = join("able");
  EXPECT_EQ(able.programs.at(0).owner, (JobOwner{"ana", false}));
  EXPECT_THAT(why(job.id), AllOf(HasSubstr("it waits for 1 CPU"), explains));
}

TEST_F(SharedTrackers, AJobKeepsToThoseThatShowItsFolderAndIsWarnedIfNoneDoes) {
  Node& shut = join_as({.name = "shut", .capacity = {.cpus = 8}, .sharing = {.confines = true}});
  auto job = array_of(2);
  job.program.cwd = "/data/lab";
  job.program.env = {"VIRTUAL_ENV=/home/ana/venv"};
  EXPECT_THAT(submitted(job, ana).warning,
              AllOf(HasSubstr("/data/lab is not shared"), HasSubstr("/home/ana/venv is not")));
  EXPECT_THAT(shut.launches, SizeIs(2));

  Node& open = join_as({.name = "open", .sharing = {.confines = true, .folders = {"/data"}}});
  const SubmittedJob second = submitted(job, ana);
  EXPECT_THAT(second.warning, testing::Not(HasSubstr("/data/lab")));
  EXPECT_THAT(open.launches, SizeIs(1));
  EXPECT_THAT(shut.launches, SizeIs(2));
  EXPECT_THAT(why(second.id), HasSubstr("--share"));
}

TEST_F(SharedTrackers, AnAccountCountsFromWhenItIsGivenUntilItIsTaken) {
  Node& node = join_as({.name = "n1", .sharing = {.switches_accounts = true}});
  submit_job(array_of(4));
  EXPECT_THAT(node.launches, IsEmpty());
  change_ana(Role::user, "a1");
  const Launch first = start(node);
  change_ana(Role::user, "a2");
  finish(node, first);
  EXPECT_EQ(node.programs.at(0).owner.os_user, "a1");
  EXPECT_EQ(node.programs.at(1).owner.os_user, "a2");

  const LaunchId unstarted = node.launches.at(0).id;
  change_ana(Role::user);
  EXPECT_THAT(node.recalled, ElementsAre(unstarted));
  run(node);
  EXPECT_THAT(node.launches, IsEmpty());
}

TEST_F(SharedTrackers, JobsOfARemovedAdminAreThoseOfAUser) {
  Node& bare = join_as({.name = "bare", .sharing = unable});
  submitted(array_of(2), root);
  const Launch first = start(bare);
  users.pop_back();
  core->set_users(users);
  finish(bare, first);
  EXPECT_THAT(bare.launches, IsEmpty());
  EXPECT_FALSE(join("able").programs.at(0).owner.admin);
}

TEST_F(SharedTrackers, APersonalOneServesOnlyItsUserWhateverItClaims) {
  Node& own = join_with_key(ana, {.name = "n1", .sharing = {.only_user = "root"}});
  EXPECT_THAT(submitted(array_of(1), root).warning, HasSubstr("ana:n1 serves only ana"));
  submitted(array_of(1), ben);
  EXPECT_THAT(own.launches, IsEmpty());
  const JobId job = submit_job(array_of(1));
  EXPECT_EQ(start(own).job, job);

  EXPECT_THROW(core->send_output_read("ana:n1", {.owner = {"ben"}}, {}), Refusal);
  EXPECT_TRUE(core->send_output_read("ana:n1", {.owner = {"ana"}}, {}));
}

TEST_F(SharedTrackers, TheAllocatorDoesNotHearOfAPersonalOne) {
  std::vector<std::string> heard;
  settings.on_registration = [&heard](const TrackerInfo& info) { heard.push_back(info.name); };
  restart();
  const TrackerInfo info{
      .name = "n1", .labels = {{"alloc", "1"}}, .sharing = as_personal({}, "ana")};
  join_with_key(ana, info);
  join_as(info);
  EXPECT_THAT(heard, ElementsAre("n1"));
  EXPECT_EQ(core->count_trackers_by("alloc").at("1"), 1U);
}

TEST_F(SharedTrackers, SuccessOnAPersonalOneSuspendsNoOther) {
  Node& shared = join("n1", {.cpus = 3});
  submit_job(array_of(3, {.retries = 1}));
  Node& own = join_with_key(ana, {.name = "n1", .capacity = {.cpus = 3}});
  for (int task = 0; task < 3; ++task) run(shared, AttemptState::failed);
  pass(std::chrono::seconds{3});
  for (int task = 0; task < 3; ++task) run(own);
  EXPECT_EQ(state_of(shared), TrackerState::active);
}

}  // namespace
}  // namespace muster::jobtracker
