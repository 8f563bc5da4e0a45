#include "tests/sim/clients.h"

#include <algorithm>

#include <muster/ipc/json_archive.h>

#include "jobtracker/core/core.h"

namespace muster::sim {

using namespace std::chrono_literals;
using jobtracker::Reply;

namespace {

NeedsUpdate other_needs(Random& random, const JobOptions& options) {
  NeedsUpdate needs;
  if (random.percent(50)) needs.cpus = random.between(1, 4);
  if (random.percent(70)) needs.resources["gpu"] = random.one_of({0.0, 0.25, 0.6, 1.0});
  if (options.nodes > 0 && random.percent(50)) needs.nodes = random.between(1, 3);
  return needs;
}

}  // namespace

Clients::Clients(Cluster& cluster, Oracle& oracle, Workload& workload)
    : world_(cluster.world), head_(cluster.head), oracle_(oracle), workload_(workload) {
  for (const char* name : {"admin", "ana", "bo"}) {
    const Role role = clients_.empty() ? Role::admin : Role::user;
    clients_.push_back({{name, role}, &head_.network.add_peer(name)});
  }
}

template <class T>
void Clients::ask(const Client& client, StoreId store, Room room, HeadNode::Operation<T> operation,
                  std::function<void(const T*)> then) {
  ++under_way_;
  auto fenced = [store, operation](jobtracker::Core& core, Reply<T> reply) {
    if (core.store() == store) return operation(core, std::move(reply));
    reply(jobtracker::Refusal(errors::not_found, "the store has been replaced"));
  };
  auto done = [this, &client, store, room, operation, then](const Answer<T>& answer) {
    if (!answer) {
      world_.after(world_.random.spread(20ms, 1s), [=, this, &client] {
        --under_way_;
        ask(client, store, room, operation, then);
      });
      return;
    }
    --under_way_;
    if (const auto* refusal = std::get_if<jobtracker::Refusal>(&*answer)) {
      world_.trace(client.user.name, "is refused: {}", refusal->what());
      require(std::string_view(refusal->type()) != errors::invalid_request,
              "good requests are served", "{}", refusal->what());
    }
    if (then) then(std::get_if<T>(&*answer));
  };
  head_.call<T>(*client.peer, 15s, room, fenced, done);
}

void Clients::submit_something() {
  const Client& client = world_.random.pick(clients_);
  SubmitWorkflowRequest request = workload_.next_submit();
  world_.trace(client.user.name, "submits {} with {}", request.jobs[0].spec.name,
               request.submit_key);
  if (!request.jobs[0].items.empty() && world_.random.percent(50)) {
    world_.count(Feature::uploaded_items);
    return upload_and_submit(client, head_.store().id(), std::move(request), 0);
  }
  submit(client, head_.store().id(), request);
}

void Clients::upload_and_submit(const Client& client, StoreId store, SubmitWorkflowRequest request,
                                std::uint64_t uploaded) {
  NewJob& job = request.jobs[0];
  if (job.items.empty()) return submit(client, store, request);

  const auto end = job.items.begin() + world_.random.between(1, job.items.size());
  const UploadItemsRequest chunk{job.item_list, uploaded, {job.items.begin(), end}};
  job.items.erase(job.items.begin(), end);
  uploaded += chunk.items.size();
  ask<UploadItemsReply>(
      client, store, Room::needed,
      [&client, chunk](jobtracker::Core& core, Reply<UploadItemsReply> reply) {
        core.upload_items(client.user, chunk, std::move(reply));
      },
      [this, &client, store, request, uploaded](const UploadItemsReply* reply) mutable {
        if (reply == nullptr) return;
        request.jobs[0].item_list = reply->list;
        upload_and_submit(client, store, request, uploaded);
      });
}

void Clients::submit(const Client& client, StoreId store, const SubmitWorkflowRequest& request) {
  ask<SubmitWorkflowReply>(
      client, store, Room::needed,
      [this, &client, request](jobtracker::Core& core, const Reply<SubmitWorkflowReply>& reply) {
        world_.count(Feature::repeated_submit,
                     oracle_.ledger.jobs_by_name.contains(request.jobs[0].spec.name));
        core.submit(client.user, request, [this, reply](auto outcome) {
          if (const auto* accepted = std::get_if<SubmitWorkflowReply>(&outcome)) {
            for (const SubmittedJob& job : accepted->jobs) oracle_.on_acknowledged(job);
          }
          reply(std::move(outcome));
        });
      },
      [this, &client, store](const SubmitWorkflowReply* reply) {
        if (reply == nullptr || !world_.random.percent(30)) return;
        ++waits_;
        wait(client, store, reply->jobs.back().id);
      });
}

void Clients::add_something() {
  Random& random = world_.random;
  std::vector<const jobtracker::JobDefinition*> open;
  for (const auto& [id, job] : head_.store().jobs()) {
    if (job.record.growth && job.definition->lines_from == JobId{})
      open.push_back(job.definition.get());
  }
  if (open.empty()) return;
  const jobtracker::JobDefinition& job = *random.pick(open);
  const Client& client =
      *std::ranges::find(clients_, job.user, [](const Client& one) { return one.user.name; });
  if (random.percent(40)) return add_by_tasks(client, job.id);

  AddItemsRequest request{
      .job = job.id, .add_key = fmt::format("add{}", ++adds_), .close = random.percent(5)};
  std::vector<Item> items;
  for (std::uint32_t left = random.between(1, 10); left > 0; --left) {
    items.push_back({fmt::format("{}-{}", request.add_key, left)});
  }
  const StoreId store = head_.store().id();
  if (random.percent(70)) {
    request.items = items;
    return add(client, store, request, items);
  }
  ask<UploadItemsReply>(
      client, store, Room::needed,
      [&client, items](jobtracker::Core& core, Reply<UploadItemsReply> reply) {
        core.upload_items(client.user, {.items = items}, std::move(reply));
      },
      [this, &client, store, request, items](const UploadItemsReply* reply) mutable {
        if (reply == nullptr) return;
        world_.count(Feature::uploaded_add);
        request.item_list = reply->list;
        add(client, store, request, items);
      });
}

void Clients::add(const Client& client, StoreId store, const AddItemsRequest& request,
                  const std::vector<Item>& items) {
  world_.trace(client.user.name, "adds to job {} with {}", raw(request.job), request.add_key);
  oracle_.on_adding(request.job, items);
  ask<AddItemsReply>(
      client, store, Room::needed,
      [this, &client, request, items](jobtracker::Core& core, const Reply<AddItemsReply>& reply) {
        core.add_items(client.user, std::nullopt, request, [=, this](auto outcome) {
          if (const auto* added = std::get_if<AddItemsReply>(&outcome)) {
            world_.count(added->repeated ? Feature::repeated_add : Feature::add);
            oracle_.on_added(request.job, items, *added);
          }
          reply(std::move(outcome));
        });
      });
}

/// Some of the owner's live attempts add to the job. All attempts of a task add the same item.
void Clients::add_by_tasks(const Client& owner, JobId job) {
  const auto add_by = [&](const jobtracker::TaskRecord& task,
                          const jobtracker::AttemptRecord& attempt) {
    const AddItemsRequest request{.job = job,
                                  .add_key = fmt::format("launch{}", raw(attempt.launch)),
                                  .items = {{fmt::format("by-{}.{}", raw(task.job), task.index)}}};
    oracle_.on_adding(job, request.items);
    ask<AddItemsReply>(
        owner, head_.store().id(), Room::needed,
        [this, request, attempt, is_rerun = task.attempts.size() > 1](
            jobtracker::Core& core, const Reply<AddItemsReply>& reply) {
          const jobtracker::Tracker* tracker = core.modules().trackers.find(attempt.session);
          if (tracker == nullptr || !tracker->attempts.contains(attempt.launch))
            return reply(AddItemsReply{});
          const jobtracker::User key{tracker->record().registrant.name, Role::tasktracker};
          const auto caller = core.calling_task(key, attempt.session, attempt.launch);
          core.add_items(caller.owner, caller, request, [=, this](auto outcome) {
            if (const auto* added = std::get_if<AddItemsReply>(&outcome)) {
              world_.count(is_rerun && added->repeated ? Feature::add_by_rerun
                                                       : Feature::add_by_task);
              oracle_.on_added(request.job, request.items, *added);
            }
            reply(std::move(outcome));
          });
        });
  };
  int left = 3;
  for (const auto& [id, stored] : head_.store().jobs()) {
    if (stored.definition->user != owner.user.name) continue;
    for (const auto& [index, task] : stored.tasks) {
      for (const jobtracker::AttemptRecord& attempt : task.attempts) {
        if (attempt.live() && left-- > 0) add_by(task, attempt);
      }
    }
  }
}

void Clients::close(JobId job) {
  world_.trace("admin", "closes job {}", raw(job));
  ask<AddItemsReply>(clients_.front(), head_.store().id(), Room::needed,
                     [this, job](jobtracker::Core& core, Reply<AddItemsReply> reply) {
                       core.add_items(clients_.front().user, std::nullopt,
                                      {.job = job, .close = true}, std::move(reply));
                     });
}

void Clients::wait(const Client& client, StoreId store, JobId job) {
  auto serve = [this, store, job](jobtracker::Core& core, const Reply<bool>& reply) {
    if (core.store() != store) return reply(true);
    core.wait_for_job({.job = job}, [this, job, reply] {
      const auto& stored = head_.store().jobs();
      reply(!stored.contains(job) || has_ended(stored.at(job).record.state));
    });
  };
  auto done = [this, &client, store, job](const Answer<bool>& over) {
    if (over && std::get<bool>(*over)) {
      --waits_;
    } else {
      world_.after(200ms, [this, &client, store, job] { wait(client, store, job); });
    }
  };
  head_.call<bool>(*client.peer, 15s, Room::not_needed, serve, done);
}

void Clients::steer_something() {
  Random& random = world_.random;
  const auto& stored = head_.store().jobs();
  if (stored.empty()) return;
  const auto& [id, job] = random.pick(stored);
  const auto owner = std::ranges::find(clients_, job.definition->user,
                                       [](const Client& one) { return one.user.name; });
  const Client& client = random.percent(80) ? *owner : random.pick(clients_);
  const jobtracker::TaskNumbering numbering(current_array(*job.definition, job.record));
  std::optional<TaskNumber> task;
  if (numbering.size() > 0 && random.percent(40))
    task = numbering.number(random.below(numbering.size()));

  switch (random.below(11)) {
    case 0:
      return kill(client, {id, task, random.up_to(3s)});
    case 1:
      // In quick succession, so that the second finds the first half done.
      kill(client, {id, task, random.up_to(3s)});
      world_.after(random.spread(100us, 1s), [this, &client, id = id] { retry(client, {id}); });
      return;
    case 2:
      return retry(client, {id, task});
    case 3:
      return retry(client,
                   {id, task, random.between(1, 4) * memory_unit, random.spread(1s, 30s),
                    job.record.options.nodes > 0 ? 0 : random.one_of({0U, 5U}) * memory_unit});
    case 4:
      return update(client, {id, !job.record.options.hold});
    case 5:
      return update(client, {id, {}, random.one_of({-1, 0, 3}), random.below(4)});
    case 6:
      return forget(client, {id, random.pick(stored).first});
    case 7:
      return update(
          client,
          {.job = id, .time_limit = random.percent(20) ? Duration{} : random.spread(1s, 30s)});
    case 8:
      return update(client, {.job = id, .needs = other_needs(random, job.record.options)});
    case 9:
      return ask<SignalJobReply>(client, head_.store().id(), Room::not_needed,
                                 [&client, request = SignalJobRequest{id, task, "USR1"}](
                                     jobtracker::Core& core, Reply<SignalJobReply> reply) {
                                   core.signal_job(client.user, request, std::move(reply));
                                 });
    default:
      return explain(client, id, task);
  }
}

void Clients::kill(const Client& client, KillJobRequest request) {
  world_.trace(client.user.name, "kills job {}{}", raw(request.job),
               request.task ? fmt::format(", task {}", *request.task) : "");
  world_.count(Feature::kill);
  ask<Empty>(client, head_.store().id(), Room::not_needed,
             [this, &client, request](jobtracker::Core& /*core*/, const Reply<Empty>& reply) {
               if (auto* facts = oracle_.facts_of(request.job)) facts->kill_asked = true;
               head_.kill(client.user, request, [this, request, reply](auto outcome) {
                 if (outcome.index() == 0) oracle_.on_killed(request);
                 reply(std::move(outcome));
               });
             });
}

void Clients::retry(const Client& client, RetryJobRequest request) {
  world_.trace(client.user.name, "retries job {}{}", raw(request.job),
               request.task ? fmt::format(", task {}", *request.task) : "");
  ask<RetryJobReply>(
      client, head_.store().id(), Room::needed,
      [this, &client, request](jobtracker::Core& core, Reply<RetryJobReply> reply) {
        ++oracle_.ledger.retries_asked;
        if (auto* facts = oracle_.facts_of(request.job)) ++facts->retries_asked;
        core.retry_job(client.user, request, std::move(reply));
      },
      [this](const RetryJobReply* reply) {
        world_.count(Feature::retry, reply != nullptr && reply->tasks > 0);
      });
}

void Clients::update(const Client& client, UpdateJobRequest request) {
  const char* verb = !request.hold ? "sets" : *request.hold ? "holds" : "releases";
  world_.trace(client.user.name, "{} job {}{}", verb, raw(request.job),
               request.needs ? " to " + ipc::to_json(*request.needs) : "");
  world_.count(Holding::changed_needs, request.needs.has_value());
  world_.count(Feature::hold, request.hold.value_or(false));
  ask<Empty>(client, head_.store().id(), Room::not_needed,
             [this, &client, request](jobtracker::Core& core, Reply<Empty> reply) {
               if (auto* facts = oracle_.facts_of(request.job))
                 facts->change_asked |= request.needs || request.time_limit;
               core.update_job(client.user, request, std::move(reply));
             });
}

void Clients::forget(const Client& client, std::vector<JobId> jobs) {
  for (const JobId job : jobs) world_.trace(client.user.name, "forgets job {}", raw(job));
  ask<ForgetJobsReply>(client, head_.store().id(), Room::not_needed,
                       [this, &client, jobs](jobtracker::Core& core, Reply<ForgetJobsReply> reply) {
                         for (const JobId job : jobs) {
                           if (auto* facts = oracle_.facts_of(job)) facts->forget_asked = true;
                         }
                         core.forget_jobs(client.user, {jobs}, std::move(reply));
                       });
}

void Clients::explain(const Client& client, JobId job, std::optional<TaskNumber> task) {
  ask<Empty>(client, head_.store().id(), Room::not_needed,
             [this, &client, job, task](jobtracker::Core& core, const Reply<Empty>& reply) {
               const std::string reason = core.explain_open(client.user, job, task);
               world_.trace(client.user.name, "asks why of job {}: {}", raw(job), reason);
               const jobtracker::Job* found = core.modules().jobs.find(job);
               require(task || found == nullptr ||
                           (found->open_tasks() == 0 && !found->expects_more()) || !reason.empty(),
                       "every wait has a reason", "not that of job {}", raw(job));
               reply(Empty{});
             });
}

void Clients::drain(const DrainRequest& request) {
  world_.trace("admin", "{} {}", request.drain ? "drains" : "undrains", request.tracker);
  ask<Empty>(clients_.front(), head_.store().id(), Room::not_needed,
             [this, request](jobtracker::Core& core, Reply<Empty> reply) {
               if (!request.drain) ++oracle_.ledger.undrains_asked;
               core.drain(request, std::move(reply));
             });
}

void Clients::stop_trackers() {
  world_.trace("admin", "stops the tasktrackers");
  head_.with_core([](jobtracker::Core& core) { core.stop_trackers([](auto) {}); });
}

}  // namespace muster::sim
