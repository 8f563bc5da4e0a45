#include "tests/jobtracker/core/core_fixture.h"

#include <algorithm>

namespace muster::jobtracker {
namespace {

template <class Into, class From>
void append(Into& into, const From& from) {
  into.insert(into.end(), from.begin(), from.end());
}

void hear(Node& node, const HeartbeatReply& reply) {
  node.must_register |= reply.register_again;
  for (const Actions& actions : reply.actions) {
    if (actions.number != node.applied + 1) continue;
    node.applied = actions.number;
    append(node.programs, actions.programs);
    append(node.launches, actions.launches);
    append(node.commits, actions.commit);
    append(node.released, actions.release);
    append(node.meetings, actions.meetings);
    append(node.adjustments, actions.adjustments);
    append(node.recalled, actions.give_back);
    append(node.acknowledged, actions.acknowledge);
    for (const Kill& kill : actions.kills) node.kills.push_back(kill.launch);
  }
}

}  // namespace

JobSpec array_of(std::uint64_t tasks, JobOptions options) {
  return {.program = {.command = {"work"}},
          .array = {.ranges = {{1, tasks}}},
          .options = std::move(options)};
}

JobSpec depending(DependencyKind kind, JobId parent, std::uint64_t tasks) {
  JobSpec spec = array_of(tasks);
  spec.dependencies = {{kind, parent}};
  return spec;
}

CoreTest::CoreTest() { restart(); }

void CoreTest::restart() {
  Snapshot snapshot = store.snapshot();
  snapshot.users = users;
  core = std::make_unique<Core>(settings, std::move(snapshot), now);
  for (Node& node : nodes_) node.must_register = true;
}

void CoreTest::settle() {
  for (bool busy = true; std::exchange(busy, false);) {
    std::uint64_t launches = core->modules().journal.issued().launch;
    while (const auto round = core->begin_round()) {
      const std::uint64_t before = std::exchange(launches, core->modules().journal.issued().launch);
      most_launches_of_a_round = std::max(most_launches_of_a_round, launches - before);
      store.carry_out(*round);
      core->end_round();
    }
    for (Node& node : nodes_) {
      if (node.silent || node.must_register || node.unanswered > 0) continue;
      send_heartbeat(node, {}, Presence::serving);
      busy = true;
    }
  }
}

void CoreTest::pass(Duration time) {
  for (const Instant end = now.instant + time; now.instant < end;) {
    const Duration step = std::clamp(core->next_deadline(), now.instant, end) - now.instant;
    core->set_time(now = {now.instant + step, now.wall + step});
    core->on_deadline();
    settle();
  }
}

SubmittedJob CoreTest::submitted(const JobSpec& spec, const User& user, const std::string& key) {
  return ask<SubmitWorkflowReply>(&Core::submit, user, SubmitWorkflowRequest{{{spec}}, key})
      .jobs.at(0);
}

void CoreTest::kill(JobId job, std::optional<TaskNumber> task) {
  ask<Empty>(&Core::kill_job, ana, KillJobRequest{job, task});
}

RetryJobReply CoreTest::retry(JobId job, std::optional<TaskNumber> task) {
  return ask<RetryJobReply>(&Core::retry_job, ana, RetryJobRequest{job, task});
}

ForgetJobsReply CoreTest::forget(JobId job) {
  return ask<ForgetJobsReply>(&Core::forget_jobs, ana, ForgetJobsRequest{{job}});
}

Node& CoreTest::join(const std::string& name, Resources capacity) {
  return join_as({.name = name, .capacity = std::move(capacity)});
}

Node& CoreTest::join_as(TrackerInfo info, std::optional<Duration> time_left) {
  if (info.sharing == Sharing{}) info.sharing.confines = true;
  return join_with_key(tracker_key, std::move(info), time_left);
}

Node& CoreTest::join_with_key(const User& key, TrackerInfo info,
                              std::optional<Duration> time_left) {
  Node& node = nodes_.emplace_back(SessionId{nodes_.size() + 1}, std::move(info));
  node.time_left = time_left;
  node.key = key;
  register_again(node);
  return node;
}

void CoreTest::register_again(Node& node, std::vector<LaunchId> launches) {
  node.must_register = true;
  node.info.name = ask<RegisterReply>(&Core::register_tracker, node.key,
                                      RegisterRequest{.session = node.session,
                                                      .link = ++node.link,
                                                      .info = node.info,
                                                      .time_left = node.time_left,
                                                      .launches = std::move(launches)})
                       .name;
  node.sequence = node.applied = 0;
  node.unanswered = 0;
  node.silent = node.must_register = false;
  settle();
}

void CoreTest::send_heartbeat(Node& node, std::vector<AttemptReport> reports, Presence presence) {
  ++node.unanswered;
  core->heartbeat(
      node.key,
      {node.session, node.link, ++node.sequence, node.applied, presence, std::move(reports)},
      [&node, link = node.link](Outcome<HeartbeatReply> reply) {
        if (link != node.link || node.silent) return;
        --node.unanswered;
        hear(node, std::get<HeartbeatReply>(reply));
      });
}

void CoreTest::report(Node& node, std::vector<AttemptReport> reports, Presence presence) {
  send_heartbeat(node, std::move(reports), presence);
  settle();
}

Launch CoreTest::start(Node& node) {
  Launch launch = node.launches.at(0);
  node.launches.pop_front();
  report(node, {{launch.id, Phase::running}});
  return launch;
}

void CoreTest::finish(Node& node, const Launch& launch, AttemptState state, Duration elapsed) {
  report(node, {{.launch = launch.id,
                 .phase = Phase::ended,
                 .elapsed = elapsed,
                 .age = elapsed,
                 .result = AttemptResult{.state = state}}});
}

Launch CoreTest::run(Node& node, AttemptState state) {
  Launch launch = node.launches.at(0);
  node.launches.pop_front();
  finish(node, launch, state);
  return launch;
}

TrackerState CoreTest::state_of(const Node& node) const {
  return core->list_trackers(root, {node.info.name}).trackers.at(0).state;
}

}  // namespace muster::jobtracker
