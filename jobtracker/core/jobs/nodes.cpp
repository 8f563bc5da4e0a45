// An attempt on several nodes. Each has the same launch, and holds its own room.
//
// It starts when all have said that they are ready. Until then nothing of the task has run, so any
// trouble takes it back at no cost. It ends when all have ended, and the end of any stops the rest.
// Only then is it known whether a command that has failed did so because a machine was lost.
#include <algorithm>

#include "common/text/text.h"
#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {
namespace {

/// Which of the nodes' ends is the cause of the attempt's: the one that weighs most.
int weight_of(AttemptState state) {
  if (state == AttemptState::lost) return 3;
  if (state == AttemptState::returned) return 2;
  return state == AttemptState::killed ? 0 : 1;
}

bool ended_by_itself(AttemptState state) {
  return state == AttemptState::succeeded || state == AttemptState::failed;
}

std::string describe_end(const std::string& tracker, const AttemptResult& result) {
  if (!result.error.empty()) return fmt::format("on {}, {}", tracker, result.error);
  if (result.state == AttemptState::returned) return fmt::format("{} was stopped", tracker);
  return fmt::format("on {}, the process that serves its node was ended{}", tracker,
                     result.signal ? " by " + *result.signal : "");
}

/// Adds what the other nodes have reported to the report of the first.
void merge(const std::vector<NodeRecord>& others, AttemptReport& report, bool& excused) {
  AttemptResult& result = *report.result;
  const NodeRecord* cause = nullptr;
  int weight = weight_of(result.state) > 1 ? weight_of(result.state) : 0;
  for (const NodeRecord& node : others) {
    result.cpu_time += node.result->cpu_time;
    result.peak_memory = std::max(result.peak_memory, node.result->peak_memory);
    result.requeued |= node.result->requeued;
    if (!report.progress && !node.counters.empty()) report.progress.emplace();
    for (const auto& [name, count] : node.counters) {
      Counters& counters = report.progress->counters;
      if (counters.size() >= limits::counters_of_attempt && !counters.contains(name)) continue;
      std::int64_t& sum = counters[name];
      __builtin_add_overflow(sum, count, &sum);
    }
    if (weight_of(node.result->state) <= weight) continue;
    weight = weight_of(node.result->state);
    cause = &node;
  }
  if (cause == nullptr) {
    if (ended_by_itself(result.state) && std::ranges::any_of(others, &NodeRecord::stopped_early)) {
      result.state = AttemptState::killed;
      result.exit_code.reset();
      excused = false;
    }
    return;
  }
  result.state =
      ended_by_itself(cause->result->state) ? AttemptState::failed : cause->result->state;
  result.exit_code.reset();
  result.signal.reset();
  result.error = cause->result->error;
  result.fault = cause->result->fault;
  result.no_retry = cause->result->no_retry;
  result.past_memory_limit = cause->result->past_memory_limit;
  excused = cause->excused;
}

bool has_result(const NodeRecord& node) { return node.result.has_value(); }

}  // namespace

LiveAttempt JobTable::node_of(const LiveAttempt& any, std::uint32_t rank) const {
  const AttemptRecord& record = any.record();
  const SessionId session = rank == 0 ? record.session : record.other_nodes[rank - 1].session;
  return {any.job, any.task, trackers_.at(session), any.launch};
}

/// The tasktracker kills what still runs of it. One that is out of touch hears that when it is
/// back.
void JobTable::acknowledge(const LiveAttempt& node) {
  if (Actions* actions = trackers_.actions_for(node.tracker))
    actions->acknowledge.push_back(node.launch);
}

/// The attempt is about to go because of that node. Returns it on its first.
LiveAttempt JobTable::abandon_for(const LiveAttempt& node) {
  if (node.rank() == 0) return node;
  acknowledge(node_of(node, 0));
  return node_of(node, 0);
}

void JobTable::stop_node(const LiveAttempt& node) {
  std::optional<Duration>& grace = own(node.job).edit(node.task, node.launch).kill_grace;
  grace = grace.value_or(KillJobRequest{}.grace);
  if (Actions* actions = trackers_.actions_for(node.tracker))
    actions->kills.push_back({node.launch, *grace});
}

void JobTable::stop_other_nodes(const LiveAttempt& first) {
  for (std::uint32_t rank = 1; const NodeRecord& other : first.record().other_nodes) {
    if (!other.result) stop_node(node_of(first, rank));
    ++rank;
  }
}

void JobTable::on_out_of_touch(const Tracker& tracker) {
  for (const auto& [launch, held] : tracker.attempts) {
    const LiveAttempt node = attempt(tracker, launch);
    if (held.rank == 0 && node.record().kill_grace) stop_other_nodes(node);
  }
}

bool JobTable::has_ended_node(const AttemptRecord& attempt) const {
  const auto reports = node_reports_.find(attempt.launch);
  return (reports != node_reports_.end() && reports->second.end_of_first) ||
         std::ranges::any_of(attempt.other_nodes,
                             [](const NodeRecord& node) { return node.result.has_value(); });
}

void JobTable::end_other_node(const LiveAttempt& node, AttemptResult result, bool excused) {
  NodeRecord& record = own(node.job).edit(node.task, node.launch).other_nodes[node.rank() - 1];
  if (result.state != AttemptState::killed) result.error = describe_end(record.tracker, result);
  result.out = result.err = result.collected = {};
  result.stderr_tail.clear();
  result.missing.clear();
  result.served_at.clear();
  record.result = std::move(result);
  record.excused = excused;
  acknowledge(node);
  remove(node);
}

void JobTable::drop_other_nodes(const LiveAttempt& first) {
  node_reports_.erase(first.launch);
  for (std::uint32_t rank = 1; const NodeRecord& node : first.record().other_nodes) {
    if (!node.result) end_other_node(node_of(first, rank), {.state = AttemptState::killed}, false);
    ++rank;
  }
}

bool JobTable::awaits_node(LaunchId launch, std::uint32_t rank) const {
  const auto reports = node_reports_.find(launch);
  return reports == node_reports_.end() || !reports->second.contacts.contains(rank);
}

void JobTable::on_node_progress(const LiveAttempt& node, AttemptReport& report) {
  const AttemptRecord& record = node.record();
  if (record.started && node.rank() == 0) on_progress(node, report);
  if (!report.contact || record.kill_grace) return;

  NodeReports& reports = node_reports_[node.launch];
  NodeContact& contact = reports.contacts[node.rank()] = std::move(*report.contact);
  contact.tracker = node.tracker.name();
  contact.cpus = node.tracker.need_of(node.held().lane->shape).cpus;
  if (!report.has_met) reports.unmet.insert(node.rank());
  if (reports.unmet.empty() || reports.contacts.size() <= record.other_nodes.size()) return;
  if (!record.started && (node.job.options().hold || node.job.record().gave_up)) {
    acknowledge(node);
    return take_back(node);
  }

  mark_started(node_of(node, 0), {});
  Meeting meeting{node.launch};
  for (const auto& [rank, each] : reports.contacts) meeting.nodes.push_back(each);
  for (const std::uint32_t rank : std::exchange(reports.unmet, {})) {
    if (Actions* actions = trackers_.actions_for(node_of(node, rank).tracker))
      actions->meetings.push_back(meeting);
  }
}

void JobTable::on_node_result(const LiveAttempt& node, AttemptReport report, bool excused) {
  if (!node.record().started) return end_before_meeting(node, std::move(report), excused);
  const LiveAttempt first = node_of(node, 0);
  if (node.rank() == 0) {
    NodeReports& reports = node_reports_[node.launch];
    reports.end_of_first = std::move(report);
    reports.excused = excused;
    stop_other_nodes(first);
  } else {
    NodeRecord& record = own(node.job).edit(node.task, node.launch).other_nodes[node.rank() - 1];
    if (report.progress) record.counters = std::move(report.progress->counters);
    // Its tasktracker may have left by the time that the attempt ends.
    if (report.result->state == AttemptState::returned &&
        node.tracker.is_most_of_its_time(report.elapsed)) {
      record.had_most_of_tracker = true;
      report.result->error = describe_late_stop(node.tracker, report.elapsed);
    }
    end_other_node(node, std::move(*report.result), excused);
    if (!first.record().kill_grace) {
      stop_node(first);
      stop_other_nodes(first);
    }
  }
  conclude_nodes(first);
}

/// The node could not get ready.
void JobTable::end_before_meeting(const LiveAttempt& node, AttemptReport report, bool excused) {
  if (!ended_by_itself(report.result->state)) {
    acknowledge(node);
    return take_back(node);
  }
  const LiveAttempt first = node_of(node, 0);
  mark_started(first, {});
  if (node.rank() == 0) {
    drop_other_nodes(first);
    on_progress(first, report);
    return on_result(first, std::move(report), excused);
  }
  end_other_node(node, std::move(*report.result), excused);
  drop_other_nodes(first);
  acknowledge(first);
  AttemptReport end{.result = AttemptResult{.command_started = false}};
  merge(first.record().other_nodes, end, excused);
  end_attempt(first, std::move(*end.result), excused);
}

/// A first node whose tasktracker is stopping cannot wait for the others.
void JobTable::conclude_nodes(const LiveAttempt& first) {
  const auto reports = node_reports_.find(first.launch);
  if (reports == node_reports_.end() || !reports->second.end_of_first || !first.tracker.link)
    return;
  const std::vector<NodeRecord>& others = first.record().other_nodes;
  if (!first.tracker.stopping && !std::ranges::all_of(others, has_result)) return;

  AttemptReport report = std::move(*reports->second.end_of_first);
  bool excused = reports->second.excused;
  drop_other_nodes(first);
  merge(others, report, excused);
  on_progress(first, report);
  on_result(first, std::move(report), excused);
}

}  // namespace muster::jobtracker
