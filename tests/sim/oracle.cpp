// What the machines do, and the outline of a transaction's audit.
#include "tests/sim/oracle.h"

#include <algorithm>

#include "tests/sim/core_audit.h"

namespace muster::sim {
namespace {

constexpr std::string_view units_hold = "no unit is held twice";

void check_units(const Machine& machine) {
  const Units& offered = machine.options.info.units;
  std::map<std::pair<std::string, std::string>, double> loads;
  std::set<std::uint32_t> pinned;
  for (const Run* run : machine.running()) {
    const Resources need = run->order.launch.need(*run->order.program);
    const std::uint64_t id = raw(run->order.launch.id);
    for (const auto& [resource, all] : offered) {
      if (!need.has(resource)) continue;
      const bool is_share = need.shares.contains(resource);
      const std::vector<std::string>& units = run->order.units.at(resource);
      require(units.size() == (is_share ? 1 : need.named.at(resource)), units_hold,
              "#{} has too few or too many", id);
      for (const std::string& unit : units) {
        const double load = loads[{resource, unit}] += is_share ? need.shares.at(resource) : 1;
        require(std::ranges::count(all, unit) == 1 && load < 1.00001, units_hold, "{} {} on {}",
                resource, unit, machine.name());
      }
    }
    const std::size_t before = pinned.size();
    pinned.insert(run->order.cpus.begin(), run->order.cpus.end());
    require(pinned.size() - before == (run->order.program->pin ? need.cpus : 0), units_hold,
            "#{} lacks CPUs of its own", id);
  }
}

void check_room(const Machine& machine) {
  ResourceLedger left(machine.options.info.capacity);
  for (const Run* run : machine.running()) {
    const Launch& launch = run->order.launch;
    const Resources need = launch.need(*run->order.program);
    require(left.fits(need, launch.shared_units), "nothing is oversubscribed", "{} is",
            machine.name());
    left.take(need, launch.shared_units);
  }
  check_units(machine);
}

}  // namespace

const Run* Oracle::run_of(LaunchId launch, std::uint32_t rank) const {
  const auto found = runs_.find({head_.store().id(), launch, rank});
  return found == runs_.end() ? nullptr : found->second.get();
}

void Oracle::on_start(const Machine& machine, const std::shared_ptr<const Run>& run) {
  const tasktracker::StartAttempt& order = run->order;
  world_.count(Feature::run);
  world_.count(Feature::spare, order.launch.spare);
  world_.count(Feature::named_unit, !order.units.empty());
  world_.count(Holding::shared_unit, !order.launch.shared_units.empty());
  world_.count(Holding::pinned, !order.cpus.empty());
  require(runs_.emplace(std::tuple(order.store, order.launch.id, run->rank()), run).second,
          "a launch starts once", "#{} starts again", raw(order.launch.id));
  check_room(machine);
  // One that was under way when its store was replaced may still start, and will be discarded.
  if (order.store == head_.store().id()) check_order(machine, *run);
}

void Oracle::check_order(const Machine& machine, const Run& run) const {
  const Launch& launch = run.order.launch;
  const std::uint64_t id = raw(launch.id);
  const auto stored = ledger.launches.find(launch.id);
  require(stored != ledger.launches.end(), "commit, then speak", "#{} is not stored", id);
  const Ledger::Launch& facts = stored->second;
  const Submitted& job = *ledger.jobs.at(facts.job).submitted;
  const JobOptions& options = job.spec.options;
  require(!facts.withdrawn || options.speculate || !run.has_begun(),
          "no task runs again without cause", "#{} starts after it was taken back", id);

  const JobProgram& program = *run.order.program;
  ArraySpec array = job.spec.array;
  const std::vector<Item>& items = array.open ? ledger.jobs.at(facts.job).items : job.items;
  array.items = items.size();
  const SessionId session = run.rank() == 0 ? facts.session : facts.other_nodes.at(run.rank() - 1);
  Resources resources = facts.resources;
  if (facts.all_cpus) resources.cpus = machine.options.info.capacity.cpus;
  require(facts.job == launch.job && session == machine.core()->session() &&
              launch.rank.has_value() == (options.nodes > 0) &&
              jobtracker::TaskNumbering(array).number(facts.index) == launch.task &&
              (items.empty() || run.is_reduce() ? Item{} : items.at(facts.index)) == launch.item &&
              program.program.command == job.spec.program.command &&
              program.program.env == job.env && program.resources == resources,
          "a task is what was submitted", "#{} is not", id);
  check_sources(run);
  if (const std::uint64_t cap = ledger.jobs.at(facts.job).loosest_cap; cap < UINT64_MAX) {
    const std::uint64_t running = std::ranges::count_if(runs_, [&](const auto& entry) {
      const Run& other = *entry.second;
      return other.order.store == run.order.store && other.order.launch.job == launch.job &&
             other.rank() == 0 && !other.end &&
             !ledger.launches.at(other.order.launch.id).unwanted_since;
    });
    require(running <= cap, "--max-running holds", "#{} makes {} of job {}", id, running,
            raw(launch.job));
  }
  require(launch.memory == facts.memory && launch.memory_limit(program) == facts.memory_limit,
          "a task is what was submitted", "#{} has another claim or limit of memory", id);

  const TrackerInfo& info = machine.options.info;
  world_.count(Feature::label, !options.require.empty());
  require(std::ranges::includes(info.labels, options.require) &&
              info.feature_level >= current_feature_level,
          "a task runs where it may", "#{} runs on {}", id, machine.name());
  world_.count(Holding::chosen_tracker, !options.on.empty() || !options.not_on.empty());
  require((options.on.empty() || std::ranges::count(options.on, info.host) > 0) &&
              std::ranges::count(options.not_on, info.host) == 0 &&
              (!info.reserved || !options.require.empty()),
          "a task runs where it may", "#{} runs on {}", id, machine.name());
  require(program.owner.admin == (program.owner.name == "admin") &&
              isolation_of(program.owner, info.sharing),
          "a task runs where it may", "#{} of {} runs on {}", id, program.owner.name,
          machine.name());
}

void Oracle::on_rename(const Run& run) {
  const Launch& launch = run.order.launch;
  world_.count(Feature::renamed_output);
  std::vector<LaunchId>& renames = renames_[{run.order.store, launch.job, launch.task}];
  require(renames.empty() || renames.back() < launch.id,
          "only the attempt that counts takes the name", "#{} replaces the file of a later attempt",
          raw(launch.id));
  renames.push_back(launch.id);
  require(run.order.store != head_.store().id() || ledger.launches.at(launch.id).may_rename,
          "only the attempt that counts takes the name", "#{} took it", raw(launch.id));
}

void Oracle::check_for_strays(const Machine& machine, Instant moment) const {
  for (const Run* run : machine.running()) {
    const LaunchId launch = run->order.launch.id;
    const bool wanted = run->order.store == head_.store().id() &&
                        ledger.launches.at(launch).unwanted_since.value_or(moment) >= moment;
    require(wanted, "no process outlives its attempt", "#{} runs on", raw(launch));
  }
}

void Oracle::on_registration(const Machine& machine, const RegisterRequest& request) {
  if (machine.core() != nullptr && machine.core()->session() != request.session) {
    sessions_[machine.core()->session()].challenged = true;
  }
  sessions_[request.session].defect = machine.defect;
  world_.count(Feature::lower_feature_level, request.info.feature_level < current_feature_level);

  const MemoryStore& store = head_.store();
  const auto known = store.trackers().find(request.session);
  if (request.store != store.id() ||
      (known != store.trackers().end() && known->second.link >= request.link)) {
    return;
  }
  std::set<LaunchId> listed(request.launches.begin(), request.launches.end());
  for (const auto& [id, job] : store.jobs()) {
    for (const auto& [index, task] : job.tasks) {
      for (const AttemptRecord& attempt : task.attempts) {
        if (!attempt.live() || attempt.session != request.session) continue;
        const Run* run = run_of(attempt.launch);
        if (listed.erase(attempt.launch) == 0) {
          world_.count(Row::never_arrived);
        } else if (attempt.kill_grace) {
          world_.count(Row::stale_and_discarded);
        } else {
          world_.count(run != nullptr && run->end ? Row::finished_meanwhile : Row::kept);
        }
      }
    }
  }
  for (std::size_t stale = listed.size(); stale > 0; --stale) {
    world_.count(Row::stale_and_discarded);
  }
}

void Oracle::on_heard(SessionId session, Duration served) {
  Duration& last_heard = sessions_[session].last_heard;
  last_heard = std::max(last_heard, served);
}

void Oracle::on_session_over(SessionId session, bool took_leave) {
  sessions_[session].over = true;
  sessions_[session].took_leave = took_leave;
}

void Oracle::before_commit(const jobtracker::Changes& changes) {
  add_jobs(changes.added_jobs);
  const auto& stored = head_.store().jobs();
  for (const TaskRecord& changed : changes.tasks) {
    const TaskRecord task = head_.store().whole(changed);
    const auto job = stored.find(task.job);
    const bool known = job != stored.end() && job->second.tasks.contains(task.index);
    check_change(known ? job->second.tasks.at(task.index) : TaskRecord{}, task);
    if (task.state == State::failed) check_blame(changes, task);
  }
  for (const jobtracker::JobRecord& job : changes.jobs) note_progress(job);
  for (const jobtracker::ForgottenJob& job : changes.forgotten_jobs) {
    Ledger::Job& facts = ledger.jobs.at(job.id);
    require(facts.forget_asked && facts.has_ended_once, "no acknowledged job is lost",
            "job {} is forgotten", raw(job.id));
    facts.forgotten = true;
    world_.count(Feature::forget);
  }
  for (const jobtracker::TrackerRecord& tracker : changes.trackers) {
    const auto before = head_.store().trackers().find(tracker.session);
    world_.count(Feature::suspension, tracker.suspended_until &&
                                          before != head_.store().trackers().end() &&
                                          !before->second.suspended_until);
  }
}

void Oracle::after_commit(const jobtracker::Changes& changes) {
  const auto& stored = head_.store().jobs();
  for (const jobtracker::JobRecord& job : changes.jobs) {
    if (job.growth) check_growth(stored.at(job.id));
    check_job(stored.at(job.id));
  }
  for (const LaunchId id : std::exchange(new_launches_, {})) {
    Ledger::Launch& launch = ledger.launches.at(id);
    const MemoryStore::StoredJob& job = stored.at(launch.job);
    launch.resources = job.record.options.resources;
    const jobtracker::TrackerRecord& tracker = head_.store().trackers().at(launch.session);
    launch.all_cpus = job.record.options.all_cpus;
    require(!tracker.lost && !tracker.draining && !tracker.suspended_until,
            "a task runs where it may", "#{} goes to {}", raw(id), tracker.info.name);
    check_memory_claim(job, id, tracker);
    note_nodes(job, id);
    note_inputs(job, launch);
    note_company(job, job.tasks.at(launch.index), launch);
    check_launch(job, job.tasks.at(launch.index));
  }
}

void Oracle::on_core_step(const jobtracker::Core& core) { audit_core(core); }

}  // namespace muster::sim
