#include "jobtracker/service/job_tracker.h"

#include "common/cluster/access_file.h"
#include "common/os/random.h"
#include "common/protocol/limits.h"
#include "common/protocol/version.h"
#include "common/text/text.h"
#include "jobtracker/access/audit.h"
#include "jobtracker/base/remote_errors.h"
#include "jobtracker/listings/listings.h"

namespace muster::jobtracker {
namespace {

/// If the core is dropped with the Reply, the caller learns that the outcome is unknown.
template <class T>
Reply<T> reply_to(ipc::Promise<T> promise) {
  return [promise = std::move(promise)](Outcome<T> outcome) {
    if (const auto* refusal = std::get_if<Refusal>(&outcome)) {
      promise.set_error(to_remote(*refusal));
    } else {
      promise.set_value(std::get<T>(std::move(outcome)));
    }
  };
}

/// A Future of what an operation of the core replies. Its last parameter is the Reply.
template <class T, class Operation, class... Arguments>
ipc::Future<T> ask(Operation operation, Core& core, Arguments&&... arguments) {
  const ipc::Promise<T> promise;
  (core.*operation)(std::forward<Arguments>(arguments)..., reply_to(promise));
  return promise.future();
}

/// Pages of jobs and of tasks are long, and so share one line. A look-up by name has another.
constexpr JobId pages_line{0};
constexpr JobId names_line{~std::uint64_t{0}};

void add_hashes(std::vector<std::string>& hashes, const std::vector<ShippedFile>& files) {
  for (const ShippedFile& file : files) hashes.push_back(file.sha256);
}

}  // namespace

JobTracker::JobTracker(ipc::RpcService& service, StoreThread& store, const Users& users,
                       Options options)
    : Endpoint(service, "jobtracker", options.queue),
      store_(store),
      users_(users),
      driver_(*this, store, users, std::move(options.core), std::move(options.on_damage)),
      on_shutdown_(std::move(options.on_shutdown)) {}

void JobTracker::on_start() {
  driver_.start();
  identity_ = driver_.core().store();
  set_fencing_token(raw(identity_));
}

void JobTracker::after_batch() {
  if (!store_.has_room() && driver_.has_core()) urgent_kills_.collect(driver_.core());
  driver_.advance();
}

Core& JobTracker::core_with_room() {
  if (!store_.has_room()) throw ipc::Unavailable(store_.no_room_message());
  Core& core = driver_.core();
  urgent_kills_.hand_over(core);
  return core;
}

template <class Change>
std::invoke_result_t<Change> JobTracker::with_files(const User& user,
                                                    std::vector<std::string> hashes,
                                                    Change change) {
  if (hashes.empty()) return change();
  return store_.files()
      .hold(user, std::move(hashes), ipc::current_call().client_id)
      .then(main_thread(), [change = std::move(change)](std::shared_ptr<void> held) mutable {
        auto answered = change();
        answered.on_complete([held](const auto& /*done*/) {});
        return answered;
      });
}

// Looking.

ClusterStatus JobTracker::get_cluster_status(Empty /*request*/) {
  const User user = users_.caller();
  return {.store = identity_,
          .version = std::string(version()),
          .user = user.name,
          .role = user.role,
          .feature_level = current_feature_level};
}

ListTrackersReply JobTracker::get_trackers(ListTrackersRequest request) {
  return driver_.core().list_trackers(users_.caller(), request);
}

ipc::Future<TrackerTasksReply> JobTracker::get_tracker_tasks(TrackerTasksRequest request) {
  const User user = users_.caller();
  TrackerLoad load = for_caller([&] { return driver_.core().tracker_load(user, request); });
  return store_.list(pages_line, [user, load = std::move(load)](StoreReader& store) {
    return list_tracker_tasks(store, user, load);
  });
}

ipc::Future<FindJobReply> JobTracker::find_job(FindJobRequest request) {
  return find_job_of(users_.caller(), std::move(request));
}

ipc::Future<FindJobReply> JobTracker::find_job_of(User user, FindJobRequest request) {
  return store_.list(names_line,
                     [user = std::move(user), request = std::move(request)](StoreReader& store) {
                       return find_jobs(store, user, request);
                     });
}

ipc::Future<JobStatus> JobTracker::get_job_status(JobRequest request) {
  return store_.list(request.job, [user = users_.caller(), request](StoreReader& store) {
    return detailed_job_status(store, user, request.job);
  });
}

ipc::Future<ListJobsReply> JobTracker::get_all_jobs(ListJobsRequest request) {
  return store_.list(
      pages_line, [user = users_.caller(), request, names = names_](StoreReader& store) {
        return request.filter == JobFilter{} ? list_jobs(store, user, request)
                                             : search_jobs(store, *names, user, request);
      });
}

ipc::Future<JobStatus> JobTracker::wait_for_job(WaitForJobRequest request) {
  const ipc::Promise<JobStatus> promise;
  const auto status = [user = users_.caller(), job = request.job](StoreReader& store) {
    return job_status(store, user, job);
  };
  driver_.core().wait_for_job(request, [this, promise, status, job = request.job] {
    promise.set_from([&] { return store_.list(job, status); });
  });
  return promise.future();
}

ipc::Future<ListTasksReply> JobTracker::get_tasks(ListTasksRequest request) {
  return store_.list(pages_line, [user = users_.caller(), request](StoreReader& store) {
    return list_tasks(store, user, request);
  });
}

ipc::Future<GetResultsReply> JobTracker::get_results(GetResultsRequest request) {
  return store_.list(request.job, [user = users_.caller(), request](StoreReader& store) {
    return list_results(store, user, request);
  });
}

ipc::Future<Explanation> JobTracker::explain(ExplainRequest request) {
  return store_.list(
      request.job,
      [user = users_.caller(), request,
       while_open = driver_.core().explain_open(users_.caller(), request.job, request.task)](
          StoreReader& store) { return explain_outcome(store, user, request, while_open); });
}

ipc::Future<UsageReply> JobTracker::get_usage(UsageRequest request) {
  const Core& core = driver_.core();
  if (!request.since) return ipc::make_ready_future(UsageReply{.users = core.total_usage()});
  if (*request.since < Duration{} || *request.since > limits::duration) {
    throw ipc::RemoteError(errors::invalid_request, "`since` must be from 0 to 10 years");
  }
  return store_.list(pages_line,
                     [totals = core.total_usage(), since = core.now().wall - *request.since](
                         StoreReader& store) { return usage_since(store, totals, since); });
}

// Changing. On a full disk, only what frees space or stops work is let through.

ipc::Future<UploadItemsReply> JobTracker::upload_items(UploadItemsRequest request) {
  return upload_items_of(users_.caller(), std::move(request));
}

ipc::Future<UploadItemsReply> JobTracker::upload_items_of(const User& user,
                                                          UploadItemsRequest request) {
  std::vector<std::string> hashes;
  for (const Item& item : request.items) add_hashes(hashes, item.files);
  return with_files(user, std::move(hashes), [this, user, request = std::move(request)]() mutable {
    return ask<UploadItemsReply>(&Core::upload_items, core_with_room(), user, std::move(request));
  });
}

ipc::Future<SubmittedJob> JobTracker::submit_job(SubmitJobRequest request) {
  SubmitWorkflowRequest of_one{.submit_key = std::move(request.submit_key)};
  of_one.jobs.push_back(std::move(request.job));
  return submit_workflow(std::move(of_one)).then([](SubmitWorkflowReply reply) {
    return reply.jobs.at(0);
  });
}

ipc::Future<SubmitWorkflowReply> JobTracker::submit_workflow(SubmitWorkflowRequest request) {
  std::vector<std::string> hashes;
  for (NewJob& job : request.jobs) {
    Program& program = job.spec.program;
    if (program.map_reduce) program.map_reduce->shuffle_key = random_bytes(key_bytes);
    add_hashes(hashes, program.files);
    for (const Item& item : job.items) add_hashes(hashes, item.files);
  }
  return audited<SubmitWorkflowReply>(users_, action_of(request), [&](const User& user) {
    return with_files(user, std::move(hashes),
                      [this, user, request = std::move(request)]() mutable {
                        return ask<SubmitWorkflowReply>(&Core::submit, core_with_room(), user,
                                                        std::move(request));
                      });
  });
}

ipc::Future<Empty> JobTracker::kill_job(KillJobRequest request) {
  return audited<Empty>(users_, action_of(request), [&](const User& user) {
    auto stored = ask<Empty>(&Core::kill_job, driver_.core(), user, request);
    if (!store_.has_room()) urgent_kills_.note(driver_.core(), user, request);
    return stored;
  });
}

ipc::Future<SignalJobReply> JobTracker::signal_job(SignalJobRequest request) {
  return audited<SignalJobReply>(users_, action_of(request), [&](const User& user) {
    return ask<SignalJobReply>(&Core::signal_job, driver_.core(), user, request);
  });
}

ipc::Future<RetryJobReply> JobTracker::retry_job(RetryJobRequest request) {
  return audited<RetryJobReply>(users_, action_of(request), [&](const User& user) {
    return ask<RetryJobReply>(&Core::retry_job, core_with_room(), user, request);
  });
}

ipc::Future<Empty> JobTracker::update_job(UpdateJobRequest request) {
  return audited<Empty>(users_, action_of(request), [&](const User& user) {
    return ask<Empty>(&Core::update_job, driver_.core(), user, request);
  });
}

ipc::Future<ForgetJobsReply> JobTracker::forget_jobs(ForgetJobsRequest request) {
  return audited<ForgetJobsReply>(users_, action_of(request), [&](const User& user) {
    return ask<ForgetJobsReply>(&Core::forget_jobs, driver_.core(), user, std::move(request));
  });
}

ipc::Future<OfferInputReply> JobTracker::offer_input(InputPiece piece) {
  return inputs_.offer(users_.caller().name, std::move(piece));
}

// Open jobs.

ipc::Future<JobTemplate> JobTracker::get_job_template(JobRequest request) {
  return get_job_template_for(users_.caller(), request.job);
}

ipc::Future<JobTemplate> JobTracker::get_job_template_for(User user, JobId job) {
  return store_.list(job, [user = std::move(user), job](StoreReader& store) {
    return job_template(store, user, job);
  });
}

ipc::Future<AddItemsReply> JobTracker::add_items(AddItemsRequest request) {
  return add_items_of(users_.caller(), std::nullopt, std::move(request));
}

ipc::Future<AddItemsReply> JobTracker::add_items_of(const User& user,
                                                    std::optional<CallingTask> task,
                                                    AddItemsRequest request) {
  const bool has_items = !request.items.empty() || request.item_list != ItemListId{};
  if (!has_items && !request.close) {  // It only renews a lease.
    return ask<AddItemsReply>(&Core::add_items, driver_.core(), user, task, std::move(request));
  }
  std::vector<std::string> hashes;
  for (const Item& item : request.items) add_hashes(hashes, item.files);
  std::string action = action_of(request);
  if (task) action += fmt::format(" for task {}.{}", raw(task->job), task->task);
  return audited<AddItemsReply>(users_, action, [&](const User& /*caller*/) {
    return with_files(user, std::move(hashes),
                      [this, user, task, request = std::move(request)]() mutable {
                        return ask<AddItemsReply>(&Core::add_items, core_with_room(), user, task,
                                                  std::move(request));
                      });
  });
}

ipc::Future<TaskCallReply> JobTracker::relay_task_call(RelayedCall request) {
  if (request.store != identity_) {
    throw ipc::RemoteError(errors::not_found, "the attempt belongs to another store");
  }
  const CallingTask task = for_caller([&] {
    return driver_.core().calling_task(users_.calling_tracker(), request.session, request.launch);
  });
  const User& owner = task.owner;
  if (const auto offset = request.call.take_input)
    return inputs_.take(owner.name, task.job, *offset);
  if (const auto grace = request.call.requeue) {
    const KillJobRequest stop{.job = task.job, .task = task.task, .grace = *grace, .requeue = true};
    return ask<Empty>(&Core::kill_job, driver_.core(), owner, stop).then([](Empty /*done*/) {
      return TaskCallReply{};
    });
  }
  try {
    users_.authorize(owner.name, JobSubmissionProtocol::id.name, "add_items");
  } catch (const ipc::AccessDenied& refusal) {
    throw ipc::RemoteError(errors::forbidden, refusal.what());
  }
  TaskCall& call = request.call;
  if (call.find_job) {
    return find_job_of(owner, std::move(*call.find_job)).then([](FindJobReply reply) {
      return TaskCallReply{.find_job = std::move(reply)};
    });
  }
  if (call.get_job_template) {
    // An empty add is refused if the job is out of the task's reach.
    const JobId job = call.get_job_template->job;
    return add_items_of(owner, task, {.job = job})
        .then([this, owner, job](AddItemsReply /*empty*/) {
          return get_job_template_for(owner, job);
        })
        .then(
            [](JobTemplate reply) { return TaskCallReply{.get_job_template = std::move(reply)}; });
  }
  if (call.upload_items) {
    return upload_items_of(owner, std::move(*call.upload_items)).then([](UploadItemsReply reply) {
      return TaskCallReply{.upload_items = reply};
    });
  }
  if (!call.add_items) throw ipc::RemoteError(errors::invalid_request, "the call is empty");
  return add_items_of(owner, task, std::move(*call.add_items)).then([](AddItemsReply reply) {
    return TaskCallReply{.add_items = reply};
  });
}

// Tasktrackers. Turned away on a full disk, they keep their results until there is room.

ipc::Future<RegisterReply> JobTracker::register_tracker(RegisterRequest request) {
  return ask<RegisterReply>(&Core::register_tracker, core_with_room(), users_.calling_tracker(),
                            std::move(request));
}

ipc::Future<HeartbeatReply> JobTracker::heartbeat(Heartbeat request) {
  Core& core = core_with_room();
  const User caller = users_.calling_tracker();
  const ipc::Promise<HeartbeatReply> promise;
  promise.on_cancel(main_thread(), [this, caller, session = request.session, link = request.link] {
    if (driver_.has_core()) driver_.core().link_broke(caller, session, link);
  });
  core.heartbeat(caller, std::move(request), reply_to(promise));
  return promise.future();
}

GetKillsReply JobTracker::get_kills(GetKillsRequest request) {
  if (request.store != identity_) return {};
  return {urgent_kills_.for_tracker(users_.calling_tracker(), request.session)};
}

ipc::Future<Empty> JobTracker::allow_get_file(User caller, std::string sha256) {
  return with_driver([caller = std::move(caller), sha256 = std::move(sha256)](CoreDriver& driver) {
    return ask<Empty>(&Core::allow_get_file, driver.core(), caller, sha256);
  });
}

// Admins.

ipc::Future<Empty> JobTracker::shutdown(ShutdownRequest request) {
  return audited<Empty>(users_, action_of(request), [&](const User& /*user*/) {
    const auto ready = request.trackers ? ask<Empty>(&Core::stop_trackers, driver_.core())
                                        : ipc::make_ready_future(Empty{});
    return ready.then([this](Empty done) {
      on_shutdown_();
      return done;
    });
  });
}

ipc::Future<Empty> JobTracker::drain(DrainRequest request) {
  return audited<Empty>(users_, action_of(request), [&](const User& user) {
    if (user.role != Role::admin &&
        driver_.core().registrant_of(request.tracker) != Registrant::of(user)) {
      throw ipc::RemoteError(
          errors::forbidden,
          fmt::format("{} has no tasktracker {} of their own, and only admins drain others",
                      user.name, quote(request.tracker)));
    }
    return ask<Empty>(&Core::drain, driver_.core(), request);
  });
}

}  // namespace muster::jobtracker
