/// The jobtracker's core on a store in memory, with a clock that the test moves and tasktrackers
/// that do only what the test tells them to.
#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "jobtracker/core/operations/modules.h"
#include "tests/sim/memory_store.h"

namespace muster::jobtracker {

struct Node {
  SessionId session{};
  TrackerInfo info;
  std::uint64_t link = 0;
  std::uint64_t sequence = 0;
  std::uint64_t applied = 0;
  bool silent = false;
  bool must_register = false;
  int unanswered = 0;
  std::optional<Duration> time_left;
  User key;

  // What it has been told, and the test has not yet taken.
  std::deque<Launch> launches;
  std::vector<JobProgram> programs;
  std::vector<LaunchId> kills;
  std::vector<LaunchId> commits;
  std::vector<LaunchId> recalled;
  std::vector<LaunchId> acknowledged;
  std::vector<JobId> released;
  std::vector<Meeting> meetings;
  std::vector<Adjustment> adjustments;
};

JobSpec array_of(std::uint64_t tasks, JobOptions options = {});
JobSpec depending(DependencyKind kind, JobId parent, std::uint64_t tasks = 1);

class CoreTest : public testing::Test {
 protected:
  template <class T>
  using Answer = std::shared_ptr<std::optional<Outcome<T>>>;

  CoreTest();

  /// Lets the store work, and the nodes keep a heartbeat under way, until nothing more happens.
  void settle();
  void pass(Duration time);
  /// Whatever has not been committed is lost. The nodes have yet to register again.
  void restart();

  /// Gives the core a request, and does not let the store work.
  template <class T, class Operation, class... Arguments>
  Answer<T> send(Operation operation, Arguments... arguments) {
    auto answer = std::make_shared<std::optional<Outcome<T>>>();
    (*core.*operation)(arguments...,
                       [answer](Outcome<T> outcome) { answer->emplace(std::move(outcome)); });
    return answer;
  }

  /// Sends and settles. Throws the Refusal, if that is the answer.
  template <class T, class Operation, class... Arguments>
  T ask(Operation operation, Arguments... arguments) {
    const Answer<T> answer = send<T>(operation, arguments...);
    settle();
    if (const auto* refusal = std::get_if<Refusal>(&answer->value())) throw Refusal(*refusal);
    return std::get<T>(**answer);
  }

  SubmittedJob submitted(const JobSpec& spec, const User& user, const std::string& key = {});
  JobId submit_job(const JobSpec& spec) { return submitted(spec, ana).id; }
  void kill(JobId job, std::optional<TaskNumber> task = {});
  RetryJobReply retry(JobId job, std::optional<TaskNumber> task = {});
  ForgetJobsReply forget(JobId job);
  void update(const UpdateJobRequest& request) { ask<Empty>(&Core::update_job, ana, request); }

  Node& join(const std::string& name, Resources capacity = {});
  /// Unless `info` says how it shares, it confines.
  Node& join_as(TrackerInfo info, std::optional<Duration> time_left = {});
  Node& join_with_key(const User& key, TrackerInfo info, std::optional<Duration> time_left = {});
  void register_again(Node& node, std::vector<LaunchId> launches = {});
  void report(Node& node, std::vector<AttemptReport> reports,
              Presence presence = Presence::serving);

  /// Takes the node's next launch, and reports that it runs.
  Launch start(Node& node);
  void finish(Node& node, const Launch& launch, AttemptState state = AttemptState::succeeded,
              Duration elapsed = std::chrono::seconds{1});
  /// Starts and ends the node's next launch.
  Launch run(Node& node, AttemptState state = AttemptState::succeeded);

  const JobRecord& stored(JobId job) const { return store.jobs().at(job).record; }
  const TaskRecord& stored(JobId job, TaskIndex index) const {
    return store.jobs().at(job).tasks.at(index);
  }
  TrackerState state_of(const Node& node) const;
  std::string why(JobId job, std::optional<TaskNumber> task = {}) {
    return core->explain_open(root, job, task);
  }

  const User ana{"ana", Role::user};
  const User ben{"ben", Role::user};
  const User root{"root", Role::admin};
  const User tracker_key{"tasktracker", Role::tasktracker};

  sim::MemoryStore store{StoreId{77}};
  Now now{Instant{} + std::chrono::hours{1}, Timestamp{} + std::chrono::days{20000}};
  /// For the next restart(), or for Core::set_users().
  std::vector<UserStatus> users{{"ana", Role::user}, {"ben", Role::user}, {"root", Role::admin}};
  Settings settings;  ///< For the next restart().
  std::unique_ptr<Core> core;
  std::uint64_t most_launches_of_a_round = 0;

 private:
  void send_heartbeat(Node& node, std::vector<AttemptReport> reports, Presence presence);

  std::list<Node> nodes_;
};

MATCHER_P(IsRefusedWith, words, "") {
  return testing::ExplainMatchResult(testing::ThrowsMessage<Refusal>(testing::HasSubstr(words)),
                                     arg, result_listener);
}

}  // namespace muster::jobtracker
