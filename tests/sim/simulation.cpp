#include "tests/sim/simulation.h"

#include <algorithm>

#include "tests/sim/core_audit.h"
#include "tests/sim/faults.h"

namespace muster::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view all_ends = "everything ends";
constexpr std::string_view nothing_left = "nothing is left behind";

/// Longer than any back-off or suspension that these workloads bring about.
constexpr Duration longest_standstill = 20min;

class Simulation {
 public:
  explicit Simulation(Cluster& cluster)
      : cluster_(cluster),
        world_(cluster.world),
        head_(cluster.head),
        oracle_(cluster),
        workload_(cluster, oracle_),
        clients_(cluster, oracle_, workload_),
        storm_(world_.random.spread(4s, 80s)),
        faults_(cluster, oracle_, clients_, storm_) {}

  void run() {
    weather_the_storm();
    calm_down();
    finish_jobs();
    if (world_.random.percent(50)) retry_until_all_succeed();
    check_at_rest();
    clear_out();
  }

 private:
  const std::map<JobId, MemoryStore::StoredJob>& jobs() const { return head_.store().jobs(); }

  bool fits_somewhere(JobId id) const {
    const MemoryStore::StoredJob& job = jobs().at(id);
    return workload_.fits_somewhere(job.record.options, job.definition->user);
  }

  void weather_the_storm() {
    Random& random = world_.random;
    head_.settings.expiry = random.one_of<Duration>({2s, 6s, 30s});
    head_.settings.launches_per_round = random.one_of<std::uint64_t>({3, 4096, 4096});
    head_.settings.trackers_per_round = random.one_of<std::size_t>({1, 256, 256});
    head_.settings.line_bytes_per_round = random.one_of<std::uint64_t>({30, 1000, 65536});
    head_.sync_time = random.spread(200us, 100ms);
    head_.network.latency = random.spread(50us, 20ms);
    head_.start(oracle_);
    for (std::uint32_t left = random.between(2, 14); left > 0; --left) {
      world_.after(random.up_to(storm_ / random.between(1, 3)),
                   [this] { clients_.submit_something(); });
    }
    for (int left = random.one_of({0, 5, 20, 80}); left > 0; --left) {
      world_.after(random.up_to(storm_), [this] { clients_.steer_something(); });
    }
    for (int left = random.one_of({3, 10, 30}); left > 0; --left) {
      world_.after(random.up_to(storm_), [this] { clients_.add_something(); });
    }
    world_.run_for(storm_);
  }

  void calm_down() {
    world_.trace("", "--- no more faults");
    head_.sabotage_commit(std::nullopt);
    workload_.stop_faults();
    for (Machine& machine : cluster_.machines) {
      machine.options.idle_timeout = machine.options.time_limit = {};
      machine.freeze_before_rename(std::nullopt);
    }
    require(world_.run_until([this] { return !head_.full(); }, 2 * Faults::longest_full_disk),
            all_ends, "the disk stays full");
    world_.run_for(Faults::longest + Network::longest_delay);
    head_.network.reliable_from = world_.now();
    await_clients();
    // By then each tasktracker has found its way back.
    calm_since_ = world_.now() + 15s;
  }

  void await_clients() {
    require(world_.run_until([this] { return clients_.idle(); }, 1min), all_ends,
            "a request is never answered");
  }

  /// Lifts what users have put in the way, and waits for each job to end.
  void finish_jobs() {
    for (const auto& [id, job] : jobs()) {
      if (job.record.options.hold) clients_.update({.job = id, .hold = false});
      const auto& growth = job.record.growth;
      if (growth && !growth->closed && job.definition->lines_from == JobId{}) clients_.close(id);
      if (!has_ended(job.record.state) && !fits_somewhere(id)) {
        clients_.kill({.job = id});
      }
    }
    for (const auto& [session, tracker] : head_.store().trackers()) {
      if (tracker.draining) clients_.drain({tracker.info.name, false});
    }
    await_clients();

    const auto all_have_ended = [this] {
      const auto open = std::ranges::find_if(
          jobs(), [](const auto& entry) { return !has_ended(entry.second.record.state); });
      if (open == jobs().end()) return true;
      require(world_.now() - head_.last_commit() < longest_standstill, all_ends, "job {} is stuck",
              raw(open->first));
      const Instant moment = world_.now() - 6s;
      for (const Machine& machine : cluster_.machines) {
        if (moment > calm_since_) oracle_.check_for_strays(machine, moment);
      }
      return false;
    };
    // A job that needs a broken machine as a node waits out several suspensions for each task.
    require(world_.run_until(all_have_ended, 72h), all_ends, "the work goes on for ever");
  }

  bool can_succeed(JobId id) const {
    const Ledger::Job& facts = oracle_.ledger.jobs.at(id);
    if (facts.has_succeeded) return true;
    const JobId source = facts.forgotten ? JobId{} : jobs().at(id).definition->lines_from;
    if (source != JobId{} && !facts.has_all_items && !jobs().contains(source)) return false;
    return !facts.forgotten && fits_somewhere(id) &&
           std::ranges::all_of(facts.parents, [this](const auto& parent) {
             return parent.second == DependencyKind::after_any || can_succeed(parent.first);
           });
  }

  /// Retries only jobs that have themselves to blame; those that they held up must follow.
  void retry_until_all_succeed() {
    world_.trace("", "--- no more failures");
    workload_.stop_failures();
    const auto is_due = [this](const auto& entry) {
      return entry.second.record.state != State::succeeded && can_succeed(entry.first);
    };
    for (std::size_t round = 0; round <= jobs().size() && std::ranges::any_of(jobs(), is_due);
         ++round) {
      for (const auto& entry : jobs()) {
        const Ledger::Job& facts = oracle_.ledger.jobs.at(entry.first);
        // A backup may hold half of a retry, whose client has gone with the old store.
        const bool to_blame = entry.second.record.counts.failed > 0 || facts.kill_asked ||
                              facts.has_reached_max_failures || faults_.restored();
        if (is_due(entry) && to_blame) clients_.retry({.job = entry.first});
      }
      await_clients();
      finish_jobs();
    }
    const auto left = std::ranges::find_if(jobs(), is_due);
    require(left == jobs().end(), "retry revives what was skipped", "not job {}",
            left == jobs().end() ? 0 : raw(left->first));
  }

  void check_at_rest() {
    const auto holds_nothing = [](const Machine& machine) {
      return machine.runs_kept() == 0 && (machine.core() == nullptr || machine.core()->held() == 0);
    };
    require(world_.run_until([&] { return std::ranges::all_of(cluster_.machines, holds_nothing); },
                             30s),
            nothing_left, "a tasktracker still holds an attempt");
    const auto has_released = [this] {
      return std::ranges::none_of(cluster_.machines, &Machine::keeps_map_output);
    };
    require(world_.run_until(has_released, 30s), nothing_left, "a tasktracker keeps map output");
    require(world_.run_until([this] { return clients_.waits() == 0; }, 15s), all_ends,
            "a client still waits");
    for (const auto& [id, facts] : oracle_.ledger.jobs) {
      require(facts.forgotten != jobs().contains(id), "no acknowledged job is lost", "job {} is",
              raw(id));
    }
    world_.run_for(4s);
    audit_idle_core(*head_.core());
  }

  void clear_out() {
    world_.trace("", "--- clearing out");
    std::vector<JobId> ids;
    for (const auto& [id, job] : jobs()) ids.push_back(id);
    clients_.forget(ids);
    await_clients();
    require(jobs().empty() && head_.store().orphans() == 0, nothing_left, "forget leaves records");

    for (Machine& machine : cluster_.machines) machine.restarts = false;
    clients_.stop_trackers();
    const auto is_down = [](const Machine& machine) { return machine.core() == nullptr; };
    require(world_.run_until([&] { return std::ranges::all_of(cluster_.machines, is_down); }, 30s),
            all_ends, "a tasktracker does not stop");

    // Lost tasktrackers and unclaimed items are kept for an hour and a day, which takes many steps.
    if (world_.random.percent(3)) {
      head_.step_wall_clock(48h);
      world_.run_for(62min);
      require(head_.core()->modules().trackers.all().empty() && head_.store().trackers().empty() &&
                  head_.store().uploads().empty() && head_.store().orphans() == 0,
              nothing_left, "the store keeps a tasktracker or an item list");
    }
    audit_idle_core(*head_.core());
  }

  Cluster& cluster_;
  World& world_;
  HeadNode& head_;
  Oracle oracle_;
  Workload workload_;
  Clients clients_;
  Duration storm_;
  Faults faults_;
  Instant calm_since_;
};

}  // namespace

Verdict simulate(std::uint64_t seed, Tallies& tallies, std::FILE* trace) {
  Cluster cluster(seed, tallies, trace);
  std::string violation;
  try {
    Simulation(cluster).run();
  } catch (const Violation& broken) {
    violation = broken.what();
  } catch (const std::exception& error) {
    violation = fmt::format("nothing throws: {}", error.what());
  }
  return {cluster.world.steps(), violation};
}

}  // namespace muster::sim
