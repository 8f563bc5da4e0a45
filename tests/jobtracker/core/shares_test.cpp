/// Tasks that hold a part of one GPU.
#include <algorithm>
#include <array>
#include <random>

#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Shares : public CoreTest {
 protected:
  JobId submit_gpus(double amount, std::uint64_t tasks = 1) {
    JobOptions options;
    if (amount < 1) options.resources.shares["gpu"] = amount;
    if (amount >= 1) options.resources.named["gpu"] = static_cast<std::uint64_t>(amount);
    const JobId job = submit_job(array_of(tasks, options));
    amounts[job] = amount;
    return job;
  }

  Node& join_with_gpus(const std::string& name, std::uint64_t gpus) {
    return join(name, {.cpus = 16, .named = {{"gpu", gpus}}});
  }

  /// The parts that are held of each unit that is in use.
  std::vector<std::uint32_t> loads(const std::vector<Launch>& running) const {
    std::vector<std::uint32_t> all;
    std::map<std::uint32_t, std::uint32_t> shared;
    for (const Launch& launch : running) {
      if (launch.shared_units.empty()) {
        all.push_back(whole_unit);
      } else {
        shared[launch.shared_units.at(0)] += parts_of(amounts.at(launch.job));
      }
    }
    for (const auto& [unit, load] : shared) all.push_back(load);
    return all;
  }

  /// In parts, for each job that has a task waiting.
  std::set<std::uint32_t> waiting_needs() const {
    std::set<std::uint32_t> needs;
    for (const auto& [job, amount] : amounts) {
      if (stored(job).counts.pending > 0) needs.insert(parts_of(amount));
    }
    return needs;
  }

  std::map<JobId, double> amounts;
};

TEST_F(Shares, AtRandomNoUnitIsOverfullAndNoRoomIsLeftThatNoWiderTaskWaitsFor) {
  constexpr std::array choices = {0.25, 0.5, 0.6, 1.0};
  std::mt19937 random{7};
  Node& node = join_with_gpus("n1", 2);
  std::vector<Launch> running;
  std::size_t most_at_once = 0;
  for (int step = 0; step < 1500; ++step) {
    SCOPED_TRACE(step);
    const auto dice = random() % 20;
    if (dice == 0) {
      std::vector<LaunchId> held;
      std::ranges::transform(running, std::back_inserter(held), &Launch::id);
      restart();
      register_again(node, held);
    } else if (dice < 7 || running.empty()) {
      submit_gpus(choices.at(random() % choices.size()), 1 + (random() % 3));
    } else {
      const auto ending = running.begin() + static_cast<int>(random() % running.size());
      finish(node, *ending);
      running.erase(ending);
    }
    while (!node.launches.empty()) running.push_back(start(node));
    most_at_once = std::max(most_at_once, running.size());

    std::vector<std::uint32_t> units = loads(running);
    ASSERT_LE(units.size(), 2U);
    units.resize(2);
    ASSERT_LE(std::ranges::max(units), whole_unit);
    if (const auto needs = waiting_needs(); !needs.empty()) {
      ASSERT_GT(*needs.rbegin(), whole_unit - std::ranges::min(units)) << "even the widest fits";
    }
  }
  EXPECT_GE(most_at_once, 6U);
}

TEST_F(Shares, AShareIsNeverSplitOverTwoUnits) {
  Node& node = join_with_gpus("n1", 2);
  submit_gpus(0.5, 4);
  const std::array halves = {start(node), start(node), start(node), start(node)};
  ASSERT_NE(halves[0].shared_units, halves[2].shared_units);
  finish(node, halves[0]);
  finish(node, halves[2]);

  const JobId job = submit_gpus(0.6);
  EXPECT_THAT(node.launches, IsEmpty());
  EXPECT_THAT(why(job), HasSubstr("no unit has more than 0.5 free"));
  finish(node, halves[1]);
  EXPECT_EQ(start(node).job, job);
}

TEST_F(Shares, TheyArePackedSoThatWholeUnitsAndMachinesStayFree) {
  Node& first = join_with_gpus("n1", 2);
  Node& second = join_with_gpus("n2", 2);
  submit_gpus(0.25, 2);
  submit_gpus(0.5);
  Node& used = first.launches.empty() ? second : first;
  EXPECT_EQ(loads({used.launches.begin(), used.launches.end()}), std::vector{whole_unit});

  submit_gpus(2);
  submit_gpus(1);
  EXPECT_EQ(first.launches.size() + second.launches.size(), 5U);
}

TEST_F(Shares, ThreeThirdsFillAUnit) {
  const Node& node = join_with_gpus("n1", 1);
  submit_gpus(1.0 / 3, 4);
  EXPECT_THAT(node.launches, SizeIs(3));
}

TEST_F(Shares, AWholeUnitDoesNotStarveBehindThem) {
  Node& node = join_with_gpus("n1", 1);
  submit_gpus(0.25, 100);
  const std::array quarters = {start(node), start(node), start(node), start(node)};
  const JobId whole = submit_gpus(1);
  for (const Launch& quarter : quarters) finish(node, quarter);
  EXPECT_EQ(start(node).job, whole);
}

TEST_F(Shares, UnitsThatWouldSwellTheListingAreNotShown) {
  TrackerInfo info{.name = "n1", .capacity = {1}};
  info.units[std::string(30'000, 'x')].resize(3000);
  join_as(info);
  EXPECT_THAT(core->list_trackers(root, {}).trackers.at(0).units, IsEmpty());
}

TEST_F(Shares, OneThatIsNoPartOfAUnitIsRefused) {
  for (const double share : {0.0, -0.5, 1.5, 0.0001}) {
    EXPECT_THAT([&] { submit_job(array_of(1, {.resources = {.shares = {{"gpu", share}}}})); },
                IsRefusedWith("a share of"));
  }
}

}  // namespace
}  // namespace muster::jobtracker
