// One round of the `schedule` benchmark: `schedule_bench SEED` prints lines of "key value".
#include <algorithm>
#include <ctime>
#include <string>
#include <vector>

#include "common/text/units.h"
#include "jobtracker/core/core.h"
#include "tests/sim/cluster.h"

namespace muster::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t cpus_per_machine = 8;

/// A cluster that counts the CPU time which its processes really get, by their command.
class Bench final : public Witness {
 public:
  /// A task takes from a third to five thirds of `mean_length`.
  Bench(std::uint64_t seed, std::uint32_t machines, Duration mean_length)
      : cluster_(seed, tallies_, nullptr) {
    const auto fates = [this, mean_length](const Machine&, const tasktracker::StartAttempt&) {
      return Fate{.length = mean_length / 3 + world().random.up_to(mean_length * 4 / 3)};
    };
    cluster_.head.start(*this);
    for (std::uint32_t number = 1; number <= machines; ++number) {
      const std::string name = fmt::format("node{}", number);
      cluster_.machines.emplace_back(
          world(), cluster_.head, cluster_.machines, *this, fates,
          tasktracker::CoreOptions{{.name = name,
                                    .capacity = {cpus_per_machine},
                                    .host = name,
                                    .sharing = {.confines = true, .network = true}}});
    }
    world().run_for(3s);
  }

  World& world() { return cluster_.world; }
  std::size_t jobs_succeeded() const { return jobs_succeeded_; }

  void submit(const std::string& user, std::vector<NewJob> jobs) {
    cluster_.head.with_core([&](jobtracker::Core& core) {
      core.submit({user, Role::user}, {std::move(jobs)}, [](auto outcome) {
        if (const auto* refusal = std::get_if<jobtracker::Refusal>(&outcome)) throw *refusal;
      });
    });
  }

  /// When each task began that has nodes, or a whole machine.
  const std::vector<Instant>& wide_starts() const { return wide_starts_; }

  /// CPU seconds so far.
  double used_by(const std::string& command) { return usage_[command].settle(world().now()); }

  void on_start(const Machine& /*machine*/, const std::shared_ptr<const Run>& run) override {
    if (!run->has_begun()) return;
    hold(*run, 1);
    if (run->order.program->resources.cpus == cpus_per_machine)
      wide_starts_.push_back(world().now());
  }
  void on_meeting(const Run& node, const std::vector<NodeContact>& /*all*/) override {
    hold(node, 1);
    if (node.rank() == 0) wide_starts_.push_back(world().now());
  }
  void on_end(const Run& run) override {
    if (run.has_begun()) hold(run, -1);
  }
  void after_commit(const jobtracker::Changes& changes) override {
    jobs_succeeded_ +=
        std::ranges::count(changes.jobs, State::succeeded, &jobtracker::JobRecord::state);
  }

 private:
  struct Usage {
    double settle(Instant now) {
      return seconds +=
             cpus * std::chrono::duration<double>(now - std::exchange(since, now)).count();
    }

    double cpus = 0;
    double seconds = 0;
    Instant since;
  };

  void hold(const Run& run, double sign) {
    Usage& usage = usage_[run.order.program->program.command[0]];
    usage.settle(world().now());
    usage.cpus += sign * run.order.program->resources.cpus;
  }

  Tallies tallies_;
  Cluster cluster_;
  std::map<std::string, Usage> usage_;
  std::size_t jobs_succeeded_ = 0;
  std::vector<Instant> wide_starts_;
};

/// Each user has one endless job for each width.
struct Mix {
  std::string name;
  std::uint32_t machines;
  Duration mean_length;
  std::vector<std::uint32_t> widths_of_ana;
  std::vector<std::uint32_t> widths_of_cy;
};

void measure_mix(std::uint64_t seed, const Mix& mix) {
  Bench bench(seed, mix.machines, mix.mean_length);
  const auto submit = [&bench](const std::string& user, const std::vector<std::uint32_t>& widths) {
    for (const std::uint32_t width : widths) {
      bench.submit(user, {{.spec = {.program = {.command = {user}},
                                    .array = {.ranges = {{1, 100'000'000}}},
                                    .options = {.resources = {width}}}}});
    }
  };
  // The first user has filled the cluster by the time that the second comes.
  submit("ana", mix.widths_of_ana);
  bench.world().run_for(5 * mix.mean_length);
  submit("cy", mix.widths_of_cy);
  const double head_start = bench.used_by("ana");
  const Duration length = 100 * mix.mean_length;
  bench.world().run_for(length);

  const double ana = bench.used_by("ana") - head_start;
  const double cy = bench.used_by("cy");
  const double offered =
      std::chrono::duration<double>(length).count() * mix.machines * cpus_per_machine;
  fmt::print("{}_busy_percent {:.2f}\n", mix.name, 100 * (ana + cy) / offered);
  fmt::print("{}_share_gap_percent {:.2f}\n", mix.name,
             100 * std::abs(ana - cy) / std::max(ana, cy));
}

/// An endless job of 1-CPU tasks has filled the cluster, and then comes one of tasks on four nodes.
struct NodeMix {
  std::string name;
  std::uint32_t machines;
  std::uint32_t cpus_per_node;
  std::string user;  ///< Of the second job. The first is ana's.
  bool has_small_tasks_too = false;
  std::uint32_t nodes = 4;
};

void measure_node_mix(std::uint64_t seed, const NodeMix& mix) {
  constexpr Duration mean_length = 30s;
  constexpr Duration longest_task = mean_length * 5 / 3;
  constexpr Duration length = 100 * mean_length;
  Bench bench(seed, mix.machines, mean_length);
  const auto submit = [&bench](const std::string& user, const JobOptions& options) {
    bench.submit(user, {{.spec = {.program = {.command = {"work"}},
                                  .array = {.ranges = {{1, 100'000'000}}},
                                  .options = options}}});
  };
  submit("ana", {});
  bench.world().run_for(5 * mean_length);
  if (mix.has_small_tasks_too) {
    submit(mix.user, {});
    bench.world().run_for(5 * mean_length);
  }
  submit(mix.user, {.resources = {mix.cpus_per_node}, .nodes = mix.nodes});
  Instant first_in_line = bench.world().now();
  const double head_start = bench.used_by("work");
  bench.world().run_for(length);

  std::vector<Instant> starts = bench.wide_starts();
  starts.push_back(bench.world().now());
  Duration longest_wait{};
  for (const Instant start : starts)
    longest_wait = std::max<Duration>(longest_wait, start - std::exchange(first_in_line, start));
  const double offered =
      std::chrono::duration<double>(length).count() * mix.machines * cpus_per_machine;
  fmt::print("{}_busy_percent {:.2f}\n", mix.name,
             100 * (bench.used_by("work") - head_start) / offered);
  fmt::print("{}_wait_vs_longest_task {:.2f}\n", mix.name, 1.0 * longest_wait / longest_task);
}

enum class Graph : std::uint8_t { chain, fan_in };

/// The processor time of submitting the graph and running it to its end.
double seconds_for(std::uint64_t seed, Graph graph, std::size_t size) {
  std::vector<NewJob> jobs(size);
  for (std::size_t place = 0; place < size; ++place) {
    jobs[place].spec = {.name = fmt::format("j{}", place), .program = {.command = {"true"}}};
    if (place == 0) continue;
    NewJob& child = graph == Graph::chain ? jobs[place] : jobs[0];
    const NewJob& parent = graph == Graph::chain ? jobs[place - 1] : jobs[place];
    child.spec.dependencies.push_back({.name = parent.spec.name});
  }
  Bench bench(seed, 4, 10ms);
  const std::clock_t began = std::clock();
  bench.submit("ana", std::move(jobs));
  require(bench.world().run_until([&] { return bench.jobs_succeeded() == size; }, 1h),
          "everything ends", "only {} of {} jobs have", bench.jobs_succeeded(), size);
  return static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
}

void measure_graph(std::uint64_t seed, std::string_view name, Graph graph, std::size_t size) {
  double ten_small = 0;
  for (int round = 0; round < 10; ++round) ten_small += seconds_for(seed, graph, size / 10);
  const double large = seconds_for(seed, graph, size);
  fmt::print("{}_us_per_job {:.1f}\n", name, 1e6 * large / static_cast<double>(size));
  fmt::print("{}_cost_vs_a_tenth {:.3f}\n", name, large / ten_small);
}

}  // namespace
}  // namespace muster::sim

int main(int argc, char** argv) {
  using namespace muster::sim;
  const auto seed =
      static_cast<std::uint64_t>(muster::parse_integer(argc > 1 ? argv[1] : "1", 0, 1000));
  const std::vector<Mix> mixes = {
      {"both_mixed", 16, 30s, {1, 4}, {1, 2, 4}},
      {"narrow_against_wide", 16, 30s, {1}, {4}},
      {"narrow_against_whole_machines", 16, 30s, {1}, {8}},
      {"many_jobs_against_one", 16, 30s, {1, 1, 1, 1, 1, 1, 2, 3, 4, 8}, {1}},
      {"two_machines", 2, 30s, {1}, {1, 4}},
      {"short_tasks", 4, 100ms, {1}, {1, 4}}};
  for (const Mix& mix : mixes) measure_mix(seed, mix);
  const std::vector<NodeMix> node_mixes = {
      {"nodes_of_one_cpu", 16, 1, "cy"},
      {"nodes_of_four_cpus", 16, 4, "cy"},
      {"whole_nodes", 16, 8, "cy"},
      {"whole_nodes_of_one_user", 16, 8, "ana"},
      {"whole_nodes_beside_own_small_tasks", 16, 8, "cy", true},
      {"whole_machines_beside_own_small_tasks", 16, 8, "cy", true, 0},
      {"half_nodes_on_six_machines", 6, 4, "cy"},
      {"whole_nodes_on_six_machines", 6, 8, "cy"}};
  for (const NodeMix& mix : node_mixes) measure_node_mix(seed, mix);
  measure_graph(seed, "chain", Graph::chain, 1000);
  measure_graph(seed, "fan_in", Graph::fan_in, 100'000);
}
