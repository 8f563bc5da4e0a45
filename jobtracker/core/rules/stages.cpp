#include "jobtracker/core/rules/stages.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t maps_per_read = 1000;

bool has_two_stages(const Job& job) { return job.definition->array.reducers > 0; }

/// Leaves out a map that has been made anew, since another reduce missed it first.
std::vector<TaskRecord> read_missed_maps(RecordReader& reader, JobId job,
                                         const std::vector<MapOutput>& missing) {
  std::vector<TaskRecord> records;
  for (const auto [task, launch] : missing) {
    for (TaskRecord& map : reader.tasks(job, task - 1, 1, std::nullopt)) {
      const bool current =
          map.state == State::succeeded && map.attempts.at(*map.accepted - 1).launch == launch;
      if (current && map.index == task - 1) records.push_back(std::move(map));
    }
  }
  return records;
}

}  // namespace

std::vector<MapSource> read_map_sources(RecordReader& reader, JobId job, std::uint64_t maps) {
  std::map<std::vector<std::string>, std::vector<MapOutput>> by_address;
  for (TaskIndex next = 0; next < maps;) {
    const auto page = reader.tasks(job, next, std::min(maps - next, maps_per_read), std::nullopt);
    next = page.at(0).index + page.size();
    for (const TaskRecord& map : page) {
      const AttemptRecord& attempt = map.attempts.at(map.accepted.value() - 1);
      by_address[attempt.result.served_at].push_back({map.index + 1, attempt.launch});
    }
  }
  std::vector<MapSource> sources;
  sources.reserve(by_address.size());
  for (auto& [addresses, outputs] : by_address) sources.push_back({addresses, std::move(outputs)});
  return sources;
}

void Stages::place_barrier(const Job& job) {
  if (!has_two_stages(job) || job.ended()) return;
  const bool awaits_maps = job.record().maps_succeeded < count_maps(job) || reads_[job.id()] > 0;
  jobs_.set_barrier(job, awaits_maps ? count_maps(job) : job.numbering.size());
}

void Stages::on_tasks_ended(const Job& job, IndexSet::Interval tasks, State state) {
  if (state != State::succeeded || !has_two_stages(job) || tasks.begin >= count_maps(job)) return;
  jobs_.make_provisional(job, tasks.begin);
  // The maps say nothing about how long a reduce takes.
  if (job.record().maps_succeeded == count_maps(job)) jobs_.forget_typical_time(job);
  place_barrier(job);
}

void Stages::on_changed(const Job& job) {
  if (!has_two_stages(job) || job.is_retrying()) return;
  const TaskIndex first = job.unsuccessful().first_from(0).value_or(count_maps(job));
  if (first >= count_maps(job)) return;
  jobs_.skip(job, IndexSet(count_maps(job), job.numbering.size()),
             fmt::format("the map that is task {} did not succeed", first + 1));
}

void Stages::on_result(const LiveAttempt& attempt, const AttemptResult& result, State next) {
  const Job& job = attempt.job;
  // Only a reduce that must start afresh needs the maps. A rival may have fetched them already.
  if (next != State::pending || !has_two_stages(job)) return;
  std::vector<MapOutput> missing = result.missing;
  std::erase_if(missing,
                [&job](MapOutput map) { return map.task == 0 || map.task > count_maps(job); });
  if (missing.empty()) return;
  // Until the read is back, a reduce would only be sent to the same places again.
  ++reads_[job.id()];
  place_barrier(job);
  context_.journal.read([id = job.id(), missing](
                            RecordReader& reader) { return read_missed_maps(reader, id, missing); },
                        [this, &job, cause = result.error](std::vector<TaskRecord> maps) {
                          --reads_[job.id()];
                          if (job.open_tasks() > 0) rerun(job, std::move(maps), cause);
                          place_barrier(job);
                        });
}

void Stages::rerun(const Job& job, std::vector<TaskRecord> maps, const std::string& cause) {
  for (TaskRecord& map : maps) {
    if (job.record().killed || job.record().gave_up || job.find(map.index) != nullptr) continue;
    // What went when the job ended is no loss, or a retry could use up what the job allows.
    const bool is_loss =
        map.attempts.at(*map.accepted - 1).launch > job.record().output_released_up_to;
    jobs_.revoke(
        job, std::move(map),
        is_loss ? "its output was lost: " + cause : "its output was deleted when the job ended",
        is_loss);
  }
}

void Stages::on_ended(const Job& job) {
  if (has_two_stages(job)) jobs_.note_output_discarded(job);
}

}  // namespace muster::jobtracker
