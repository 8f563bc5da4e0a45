/// How often each thing has happened. A fault that never strikes proves nothing, so these are
/// printed, and the fixed run of seeds fails if one of them is zero.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include <boost/describe/enum.hpp>

namespace muster::sim {

BOOST_DEFINE_ENUM_CLASS(Fault, message_dropped, message_delayed, message_repeated,
                        message_reordered, partition, jobtracker_paused, tasktracker_paused,
                        wall_clock_stepped, jobtracker_crashed, tasktracker_crashed, runner_crashed,
                        commit_failed, commit_doubtful, disk_full, store_restored, polite_stop,
                        drain, rename_failed, lost_map_output, unreachable_map_output,
                        machine_cannot_start_job, machine_cannot_start_task, machine_in_trouble,
                        machine_fails_at_once, command_starts_nowhere, task_killed_tasktracker,
                        frozen_before_rename, stale_rename, output_flood, disk_filled_by_task)

/// The rows of the reconciliation table, counted by the attempt.
BOOST_DEFINE_ENUM_CLASS(Row, kept, finished_meanwhile, never_arrived, lost_with_old_session,
                        stale_and_discarded, lost_by_silence)

BOOST_DEFINE_ENUM_CLASS(Feature, job, workflow, uploaded_items, repeated_submit, after, after_any,
                        after_each, run, spare, named_unit, label, rerun_after_failure,
                        rerun_after_loss, handed_back, speculation, time_limit, renamed_output,
                        uploaded_output, counters, max_failures, max_running, spare_at_cap, hold,
                        kill, retry, forget, suspension, lower_feature_level, idle_timeout, reduce,
                        rerun_of_map, released_map_output, excused_failure, held_result,
                        kill_on_full_disk, rerun_with_more_memory, top_of_memory, auto_memory,
                        memory_estimate, add, repeated_add, uploaded_add, add_by_task, add_by_rerun,
                        lines_from, resumed_lines, queued_at_runner)

/// Of what a task holds, and for how long.
BOOST_DEFINE_ENUM_CLASS(Holding, shared_unit, pinned, chosen_tracker, meeting, withdrawn_nodes,
                        failed_node, lost_node, stopped_node, requeue, changed_needs,
                        changed_time_limit, signal)

class Tallies {
 public:
  template <class Kind>
  std::uint64_t& operator[](Kind what) {
    return std::get<std::map<Kind, std::uint64_t>>(counts_)[what];
  }

 private:
  template <class... Kinds>
  using Counts = std::tuple<std::map<Kinds, std::uint64_t>...>;

  Counts<Fault, Row, Feature, Holding> counts_;
};

}  // namespace muster::sim
