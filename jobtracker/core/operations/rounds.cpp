// A round: tasks are placed, all that has changed becomes one transaction, and what the launches
// must carry is read after it. So the scheduler never waits for a read.
#include "jobtracker/core/operations/modules.h"

namespace muster::jobtracker {
namespace {

/// What must be read for a launch: its item or, for a reduce, where the maps' output is.
struct LaunchInput {
  Launch* launch = nullptr;
  ItemListId list{};
  TaskIndex index = 0;
  std::uint64_t maps = 0;
};

void read_programs(const std::vector<JobProgram*>& programs, RecordReader& reader) {
  std::map<JobId, const Program*> known;
  for (JobProgram* job : programs) {
    const Program*& earlier = known[job->job];
    job->program = earlier != nullptr ? *earlier : reader.program(job->job);
    earlier = &job->program;
  }
}

void read_inputs(const std::vector<LaunchInput>& inputs, RecordReader& reader) {
  ItemCursor items(reader);
  std::map<JobId, std::vector<MapSource>> sources;
  for (const auto& [launch, list, index, maps] : inputs) {
    if (index < maps) {
      launch->item = items.at(list, index);
    } else {
      const auto [known, is_new] = sources.try_emplace(launch->job);
      if (is_new) known->second = read_map_sources(reader, launch->job, maps);
      launch->sources = known->second;
    }
  }
}

/// Has the round complete its actions, and hand them to the links when it ends.
void send_actions(Modules& core) {
  const auto deliveries = std::make_shared<std::vector<Delivery>>(core.trackers.take_actions());
  std::vector<JobProgram*> programs;
  std::vector<LaunchInput> inputs;
  for (Delivery& delivery : *deliveries) {
    for (JobProgram& program : delivery.actions.programs) programs.push_back(&program);
    for (Launch& launch : delivery.actions.launches) {
      const Job& job = core.jobs.at(launch.job);
      const LaunchInput input{&launch, job.definition->item_list, *job.numbering.index(launch.task),
                              count_maps(job)};
      const bool is_reduce = input.index >= input.maps;
      if (is_reduce ? core.trackers.send_map_sources(delivery.session, launch.job)
                    : input.list != ItemListId{}) {
        inputs.push_back(input);
      }
    }
  }
  const auto deliver = [&core, deliveries] { core.trackers.deliver(std::move(*deliveries)); };
  if (programs.empty() && inputs.empty()) return core.journal.after_commit(deliver);
  auto read = [deliveries, programs = std::move(programs),
               inputs = std::move(inputs)](RecordReader& reader) {
    read_programs(programs, reader);
    read_inputs(inputs, reader);
    return Empty{};
  };
  core.journal.read(std::move(read), [deliver](Empty /*done*/) { deliver(); });
}

void place_tasks(Modules& core) {
  while (const auto next = core.scheduler.next()) core.jobs.launch(*next);
}

}  // namespace

std::optional<Round> Core::begin_round() {
  Modules& core = *modules_;
  while (!core.journal.steps_under_way()) {
    core.jobs.process_changes();
    if (!core.disk_full) place_tasks(core);
    core.jobs.process_changes();
    // On a full disk, changes that nobody has asked for wait. Their commit could fail after every
    // reload, and then no kill would ever find a core.
    const bool must_save =
        !core.disk_full && (core.jobs.has_unsaved() || core.trackers.has_unsaved());
    if (!must_save && core.journal.empty() && !core.trackers.has_actions()) break;

    core.jobs.save();
    core.usage.save([&core](const std::string& user) {
      return core.scheduler.queue().share_of(user, core.now.instant);
    });
    core.trackers.save();
    send_actions(core);
    core.jobs.unload_after_commit();
    Round round = core.journal.begin_round();
    if (!round.changes.empty() || !round.reads.empty()) return round;
    end_round();
  }
  return std::nullopt;
}

void Core::end_round() { modules_->journal.end_round(); }
std::size_t Core::replies_of_round() const {
  return modules_->journal.steps_under_way()->size() - 1;
}
bool Core::placement_is_due() const { return modules_->scheduler.is_due(); }

void Core::set_time(Now now) { modules_->now = now; }
bool Core::set_disk_full(bool full) { return std::exchange(modules_->disk_full, full) != full; }
Instant Core::next_deadline() const { return modules_->timers.next(); }
void Core::on_deadline() { modules_->timers.run_until(modules_->now.instant); }

}  // namespace muster::jobtracker
