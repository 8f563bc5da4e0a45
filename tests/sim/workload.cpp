#include "tests/sim/workload.h"

#include <algorithm>

#include "common/job/needs.h"

namespace muster::sim {

using namespace std::chrono_literals;

namespace {

constexpr std::uint32_t widest_task = 4;
/// The first machine has the most, so a task that has grown always has one to go to.
constexpr std::uint32_t largest_memory = 6;

}  // namespace

Workload::Workload(Cluster& cluster, Oracle& oracle)
    : cluster_(cluster), oracle_(oracle), random_(cluster.world.random) {
  const auto often = [this] { return random_.one_of<std::uint32_t>({0, 0, 15, 40, 80}); };
  const auto seldom = [this] { return random_.one_of<std::uint32_t>({0, 0, 0, 2, 10}); };
  chances_ = {.workflow = often(),
              .dependency = often(),
              .items = often(),
              .wide = often(),
              .memory = often(),
              .named = often(),
              .label = often(),
              .unfit = seldom(),
              .priority = often(),
              .max_running = often(),
              .hold = seldom(),
              .time_limit = often(),
              .retries = often(),
              .max_failures = often(),
              .speculate = often(),
              .max_lost = often(),
              .file = often(),
              .counters = often(),
              .large_output = seldom(),
              .failing = often(),
              .stragglers = often(),
              .short_tasks = often(),
              .runner_crash = seldom(),
              .rename_failure = seldom(),
              .map_reduce = often(),
              .flood = seldom(),
              .typo = seldom(),
              .growing_memory = often(),
              .hungry = often(),
              .open = often() / 2,
              .shares = often(),
              .nodes = often() / 2,
              .pin = often() / 2,
              .choice = seldom(),
              .requeue = often() / 4};

  const std::uint32_t machines = random_.between(1, 5);
  const bool names_clash = random_.percent(20);
  for (std::size_t number = 1; number <= machines; ++number) add_machine(number, names_clash);
  const std::uint32_t defects = random_.one_of({0U, 0U, 30U, 70U});
  for (Machine& machine : cluster_.machines) {
    if (&machine == &cluster_.machines.front() || !random_.percent(defects)) continue;
    machine.defect =
        random_.one_of({Defect::lacks_folders, Defect::lacks_inputs, Defect::full_work_folder,
                        Defect::fails_at_once, Defect::fails_at_once});
  }
  if (random_.percent(25)) {
    culprit_ = {fmt::format("j{}", random_.between(1, 3)),
                random_.between(1, random_.one_of({3U, 30U}))};
  }
}

void Workload::add_machine(std::size_t number, bool names_clash) {
  const bool first = number == 1;
  const std::string host = fmt::format("node{}", number);
  tasktracker::CoreOptions options{
      .info = {
          .name = names_clash ? "node" : host,
          .rename_if_taken = names_clash,
          .capacity = {.cpus = random_.between(first ? widest_task : 1, 6),
                       .memory = (first ? largest_memory : random_.between(1, largest_memory)) *
                                 memory_unit},
          .labels = {{"zone", first || random_.percent(50) ? "a" : "b"}},
          .feature_level = current_feature_level - (!first && random_.percent(5) ? 1 : 0),
          .host = host,
          .sharing = {.confines = first || random_.percent(92),
                      .only_user = !first && random_.percent(5) ? "ana" : "",
                      .network = first || random_.percent(92)},
          .reserved = !first && random_.percent(5),
          .can_pin = true}};
  options.read_topology = [cpus = options.info.capacity.cpus] {
    tasktracker::Topology topology;
    for (std::uint32_t cpu = 0; cpu < cpus; ++cpu) topology.cpus.push_back({cpu, cpu / 2, cpu / 4});
    return topology;
  };
  if (first || random_.percent(40)) {
    options.info.units["gpu"] = {"0", "1", "2"};
    options.info.capacity.named = {{"gpu", 3}, {"licence", 2}};
  }
  if (random_.percent(10)) options.idle_timeout = random_.spread(200ms, 10s);
  if (random_.percent(10)) options.time_limit = random_.spread(2s, 40s);
  cluster_.machines.emplace_back(cluster_.world, cluster_.head, cluster_.machines, oracle_,
                                 std::bind_front(&Workload::fate_of, this), std::move(options));
}

bool Workload::fits_somewhere(const JobOptions& options, const std::string& user) const {
  if (options.nodes > 1 && user == "bo") return false;  // Her limits may not allow it.
  const auto suited = std::ranges::count_if(cluster_.machines, [&options](const Machine& machine) {
    return suits_anybody(machine.options.info, options);
  });
  return suited >= std::max(options.nodes, 1U);
}

SubmitWorkflowRequest Workload::next_submit() {
  SubmitWorkflowRequest request{.submit_key = fmt::format("key{}", habits_.size()),
                                .env = {"SHARED=1", "JOB=none"}};
  const std::uint32_t size = random_.percent(chances_.workflow) ? random_.between(2, 5) : 1;
  cluster_.world.count(Feature::workflow, size > 1);
  while (request.jobs.size() < size) {
    const NewJob& job = request.jobs.emplace_back(make_job(request.jobs));
    Submitted submitted{job.spec, job.items, job.spec.program.env};
    if (job.shares_env) submitted.env.insert(submitted.env.begin(), "SHARED=1");
    oracle_.on_submitting(std::make_shared<const Submitted>(std::move(submitted)));
  }
  // So that a job may also depend on one with a higher id.
  if (random_.percent(30)) std::ranges::reverse(request.jobs);
  return request;
}

NewJob Workload::make_job(const std::vector<NewJob>& siblings) {
  const std::string name = fmt::format("j{}", habits_.size() + 1);
  const JobOptions options = make_options();
  const bool short_tasks = random_.percent(chances_.short_tasks / (options.nodes > 0 ? 3 : 1));
  habits_[name] = {
      .length = short_tasks ? random_.spread(1ms, 100ms) : random_.spread(100ms, 8s),
      .failure_percent = random_.percent(chances_.failing) ? random_.one_of({5U, 30U, 100U}) : 0,
      .straggler_percent = random_.percent(chances_.stragglers) ? 10U : 0,
      .doomed_task = random_.percent(chances_.stragglers / 2) ? random_.between(1, 3) : 0,
      .counts = random_.percent(chances_.counters),
      .has_typo = random_.percent(chances_.typo),
      .requeues = random_.percent(chances_.requeue),
      .task_with_bad_path = random_.percent(chances_.typo)
                                ? std::optional<TaskNumber>(random_.between(1, 3))
                                : std::nullopt,
      .most_memory = random_.percent(chances_.hungry) ? random_.one_of({2U, 12U, 28U}) : 0};

  NewJob job{.spec = {.name = name,
                      .program = {.command = {name}, .env = {"JOB=" + name}},
                      .array = make_array(short_tasks && options.nodes == 0),
                      .options = options},
             .shares_env = random_.percent(50)};
  JobSpec& spec = job.spec;
  const std::uint32_t chance = siblings.empty() ? chances_.dependency : 70;
  while (spec.dependencies.size() < 3 && random_.percent(chance)) {
    if (siblings.empty() && cluster_.head.store().jobs().empty()) break;
    add_dependency(spec, siblings);
  }
  if (random_.percent(chances_.open)) make_open(spec, siblings);
  if (!spec.array.open && spec.options.nodes == 0 && random_.percent(chances_.map_reduce))
    make_map_reduce(spec);
  for (std::uint64_t place = 1; place <= spec.array.items; ++place) {
    job.items.push_back({.text = fmt::format("{}-{}", name, place)});
  }
  if (random_.percent(chances_.file)) {
    const bool is_array = spec.array.has_items() || !spec.array.ranges.empty();
    spec.program.stdout_path = is_array ? "out.{#}" : "out";
  }
  return job;
}

ArraySpec Workload::make_array(bool short_tasks) {
  if (random_.percent(20)) return {.allow_empty = random_.percent(15)};
  const std::uint64_t size =
      random_.between(1, short_tasks ? random_.one_of({20U, 60U, 300U}) : 12);
  if (random_.percent(chances_.items)) return {.items = size};
  if (random_.percent(70)) return {.ranges = {{1, size}}};
  return {.ranges = {{0, 3 * (size / 2), 3}, {1000, 1000 + size / 2}}};
}

/// It takes its items from adds, or from the stdout of one of its parents.
void Workload::make_open(JobSpec& spec, const std::vector<NewJob>& siblings) {
  spec.array = {.items = random_.below(3), .open = true};
  for (Dependency& dependency : spec.dependencies) {
    if (dependency.kind == DependencyKind::after_each) dependency.kind = DependencyKind::after;
  }
  if (spec.dependencies.empty() || random_.percent(25)) return;
  Dependency& source = spec.dependencies.front();
  const auto sibling =
      std::ranges::find(siblings, source.name, [](const NewJob& job) { return job.spec.name; });
  const Program& program = sibling != siblings.end()
                               ? sibling->spec.program
                               : cluster_.head.store().jobs().at(source.job).program;
  if (!program.stdout_path.empty()) return;
  source.kind = DependencyKind::after;
  source.lines = true;
  spec.array.items = 0;
}

void Workload::make_map_reduce(JobSpec& spec) {
  const auto follows = [](const Dependency& one) { return one.kind == DependencyKind::after_each; };
  const std::uint32_t reducers = random_.between(1, 4);
  if (std::ranges::none_of(spec.dependencies, follows)) {
    spec.array = {.items = random_.between(1, random_.one_of({3U, 8U, 24U})), .reducers = reducers};
  } else if (spec.array.items > reducers) {
    spec.array = {.items = spec.array.items - reducers, .reducers = reducers};  // The same numbers.
  } else {
    return;
  }
  spec.program.map_reduce = MapReduce{.mapper = "cat"};
}

JobOptions Workload::make_options() {
  JobOptions options;
  Resources& need = options.resources;
  if (random_.percent(chances_.wide)) need.cpus = random_.between(2, widest_task);
  options.all_cpus = random_.percent(chances_.wide / 3);
  if (random_.percent(chances_.unfit)) need.cpus = 999;
  if (random_.percent(chances_.memory)) need.memory = random_.between(1, widest_task) * memory_unit;
  if (random_.percent(chances_.growing_memory)) {
    options.auto_memory = random_.percent(50);
    need.memory = options.auto_memory ? 0 : random_.between(1, 4) * memory_unit / 4;
    options.max_memory = need.memory * random_.one_of({3U, 8U, 64U});
  }
  if (random_.percent(chances_.named)) need.named["gpu"] = random_.between(1, 2);
  if (random_.percent(chances_.named / 2)) need.named["licence"] = 1;
  for (const char* resource : {"gpu", "licence"}) {
    if (random_.percent(chances_.shares / 2))
      set_amount(need, resource, random_.one_of({0.25, 0.5, 0.6}));
  }
  if (random_.percent(chances_.label)) options.require["zone"] = "a";
  if (random_.percent(chances_.priority)) options.priority = random_.one_of({-1, 1, 2});
  if (random_.percent(chances_.max_running)) options.max_running = random_.between(1, 6);
  options.hold = random_.percent(chances_.hold);
  if (random_.percent(chances_.time_limit)) options.time_limit = random_.spread(1s, 30s);
  if (random_.percent(chances_.retries)) options.retries = random_.between(1, 3);
  options.retry_delay = random_.spread(1ms, 2s);
  if (random_.percent(chances_.max_failures)) options.max_failures = random_.between(1, 3);
  options.speculate = random_.percent(chances_.speculate);
  if (random_.percent(chances_.max_lost)) options.max_lost = random_.between(0, 1);
  choose_machines(options);
  return options;
}

void Workload::choose_machines(JobOptions& options) {
  options.pin = random_.percent(chances_.pin);
  if (random_.percent(chances_.choice)) options.on = {"node1", "node3"};
  if (random_.percent(chances_.choice)) options.not_on = {"node2"};
  if (!random_.percent(chances_.nodes)) return;
  options.nodes = random_.between(1, std::min<std::size_t>(cluster_.machines.size(), 3));
  options.speculate = options.auto_memory = false;
  options.max_memory = 0;
}

void Workload::add_dependency(JobSpec& spec, const std::vector<NewJob>& siblings) {
  Dependency dependency{.kind = random_.one_of({DependencyKind::after, DependencyKind::after_any,
                                                DependencyKind::after_each})};
  const auto& stored = cluster_.head.store().jobs();
  ArraySpec theirs;
  if (stored.empty() || (!siblings.empty() && random_.percent(80))) {
    const JobSpec& parent = random_.pick(siblings).spec;
    dependency.name = parent.name;
    theirs = parent.array;
  } else {
    const auto& [id, parent] = random_.pick(stored);
    dependency.job = id;
    theirs = parent.definition->array;
  }
  if (dependency.kind == DependencyKind::after_each && (theirs.reducers > 0 || theirs.open)) {
    dependency.kind = DependencyKind::after;
  }
  if (dependency.kind == DependencyKind::after_each) {
    if (spec.dependencies.empty()) spec.array = theirs;
    if (spec.array.ranges != theirs.ranges || spec.array.items != theirs.items ||
        spec.array.allow_empty != theirs.allow_empty) {
      dependency.kind = DependencyKind::after;
    }
  }
  spec.dependencies.push_back(dependency);
}

FaultOf Workload::fault_at_start(const Machine& machine, const Habits& habits,
                                 const Launch& launch) {
  const auto strike = [this](Fault fault, FaultOf whose) {
    cluster_.world.count(fault);
    return whose;
  };
  if (machine.defect == Defect::full_work_folder)
    return strike(Fault::machine_in_trouble, FaultOf::machine);
  if (machine.defect == Defect::lacks_folders && raw(launch.job) % 3 != 0) {
    return strike(Fault::machine_cannot_start_job, FaultOf::machine_for_job);
  }
  if (machine.defect == Defect::lacks_inputs && (launch.task + raw(launch.job)) % 3 != 0) {
    return strike(Fault::machine_cannot_start_task, FaultOf::machine_for_task);
  }
  if (habits.has_typo) return strike(Fault::command_starts_nowhere, FaultOf::machine_for_job);
  if (habits.task_with_bad_path == launch.task) {
    return strike(Fault::command_starts_nowhere, FaultOf::machine_for_task);
  }
  return FaultOf::task;
}

Fate Workload::fate_of(const Machine& machine, const tasktracker::StartAttempt& order) {
  if (all_is_well_) return {.length = random_.spread(1ms, 100ms)};
  const std::string& job = order.program->program.command.at(0);
  const Habits& habits = habits_.at(job);
  if (const FaultOf fault = fault_at_start(machine, habits, order.launch); fault != FaultOf::task) {
    return {.length = random_.spread(100us, 100ms),
            .end = AttemptState::failed,
            .fault = fault,
            .starts_nowhere = habits.has_typo || habits.task_with_bad_path == order.launch.task};
  }
  if (machine.defect == Defect::fails_at_once) {
    cluster_.world.count(Fault::machine_fails_at_once);
    return {.length = 2ms, .end = AttemptState::failed};
  }

  Fate fate{.length = habits.length / 2 + random_.up_to(habits.length),
            .output_bytes = random_.percent(chances_.large_output) ? max_inline_output + 1
                                                                   : random_.below(2) * 12,
            .counts = habits.counts ? random_.between(1, 3) : 0,
            .ignores_sigterm = random_.percent(20),
            .rename_fails = random_.percent(chances_.rename_failure),
            .floods = random_.percent(chances_.flood),
            .kills_tasktracker = culprit_ == std::pair(job, order.launch.task),
            .requeues = habits.requeues && order.launch.attempt <= 2,
            .preparation = random_.spread(100us, 2s)};
  if (habits.most_memory > 0) {
    fate.memory = (1 + order.launch.task * 11 % habits.most_memory) * memory_unit / 4;
  }
  if (fate.floods) fate.output_bytes = max_inline_output + 1;
  const bool doomed = habits.doomed_task != 0 && order.launch.task == habits.doomed_task;
  if (doomed || random_.percent(habits.straggler_percent)) {
    fate.length = std::min<Duration>(fate.length * 20 + 2s, 40s);
  }
  if (doomed || random_.percent(habits.failure_percent)) fate.end = AttemptState::failed;
  if (order.launch.rank > 0U && random_.percent(80)) fate.end = AttemptState::succeeded;
  if (random_.percent(chances_.runner_crash)) fate.end = AttemptState::lost;
  return fate;
}

}  // namespace muster::sim
