// An add to an open job is looked up by its keys, then checked, then made. The caller's key tells a
// repeated call. A task's add has a second key, of the task and the items, which tells what an
// earlier attempt has added.
#include <algorithm>

#include <fmt/format.h>

#include "common/job/job_check.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobtracker/core/operations/modules.h"
#include "jobtracker/records/open_job.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t most_failure_bytes = 1000;

/// What an add needs to know from the store.
struct AddLookup {
  Program program;
  std::vector<AddRecord> earlier;
};

std::string describe_fields(const std::vector<std::string>& fields) {
  if (fields.empty()) return "single words or lines";
  std::string names;
  for (const std::string& field : fields) {
    if (!field.empty()) names += fmt::format(" {{{}}}", printable(field));
  }
  return names.empty() ? "rows of a table" : "values for" + names;
}

Refusal attempt_not_running() {
  return {errors::not_found, "the jobtracker does not count this attempt as running"};
}

TrackerKind kind_that_runs(const Modules& core, const CallingTask& task) {
  const Tracker* tracker = core.trackers.find(task.session);
  if (tracker == nullptr || !tracker->attempts.contains(task.launch)) throw attempt_not_running();
  return TrackerKind(tracker->record());
}

void require_growing(const Job& job) {
  const JobRecord& record = job.record();
  const std::uint64_t id = raw(job.id());
  if (record.growth->closed) {
    throw Refusal(errors::conflict,
                  fmt::format("job {} is closed, and takes no more items; submit another job", id));
  }
  if (!record.stopped) return;
  throw Refusal(
      errors::conflict,
      fmt::format("job {0} takes no items, since {1}; `jobclient retry {0}` opens it again", id,
                  record.stopped == State::killed ? "it was killed" : record.reason));
}

class Addition {
 public:
  Addition(Modules& core, User user, std::optional<CallingTask> task, AddItemsRequest request)
      : core_(core), user_(std::move(user)), task_(std::move(task)), request_(std::move(request)) {
    if (request_.add_key.size() > limits::name_bytes) {
      throw UsageError(fmt::format("an add key has at most {} bytes", limits::name_bytes));
    }
    if (!request_.failure.empty() && !request_.close) {
      throw UsageError("an add with a failure must also close the job");
    }
    if (task_) relay_.emplace(kind_that_runs(core_, *task_));
    add_ = {.job = request_.job, .list = request_.item_list};
    if (!is_uploaded()) {
      add_.items = request_.items.size();
      add_.digest = digest_unordered(request_.items);
    } else if (!request_.items.empty()) {
      throw UsageError("an add has either items or an item list, not both");
    } else if (core_.uploads.has(add_.list)) {  // A repeated call's list has been claimed.
      const UploadRecord& upload = core_.uploads.find(user_, add_.list);
      add_.items = upload.items;
      add_.digest = upload.unordered_digest;
    }
  }

  bool has_items() const { return is_uploaded() || add_.items > 0; }

  /// Either is empty if it does not apply.
  std::string caller_key() const {
    return request_.add_key.empty() ? "" : "key " + request_.add_key;
  }
  std::string task_key() const {
    if (!task_) return {};
    return fmt::format("task {}.{} {} {:x}", raw(task_->job), task_->task, add_.items, add_.digest);
  }

  AddItemsReply conclude(AddLookup found) {
    if (task_) require_within_reach();
    const Job& job = job_to_steer(core_, user_, request_.job);
    require_added_by_users(*job.definition);
    AddItemsReply reply;
    if (has_items()) {
      earlier_ = std::move(found.earlier);
      reply.repeated = !add_once(job, std::move(found.program));
      reply.first_task = add_.first + 1;
      reply.tasks = add_.items;
    } else if (!request_.close) {
      // A task holds no lease. Its empty add only asks whether it may reach the job.
      if (task_) return {.pending = job.record().counts.pending};
      require_growing(job);
    }
    core_.growth.renew_lease(job);
    if (!request_.failure.empty()) {
      core_.growth.fail(job, printable(request_.failure.substr(0, most_failure_bytes)));
    }
    if (request_.close && !job.record().growth->closed) core_.jobs.edit_growth(job).closed = true;
    reply.pending = job.record().counts.pending;
    return reply;
  }

 private:
  bool is_uploaded() const { return add_.list != ItemListId{}; }

  /// A tasktracker can make up its tasks' calls, so they reach only what it could be given anyway.
  void require_within_reach() const {
    if (request_.job == task_->job) return;
    const Job* job = core_.jobs.find(request_.job);
    if (job != nullptr && user_.controls(job->definition->user) && job->definition->array.open &&
        job->definition->lines_from == JobId{} && relay_.value().suits(job->lane->shape)) {
      return;
    }
    throw Refusal(errors::forbidden,
                  fmt::format("job {} is out of this task's reach: it is no open job of the same "
                              "owner that this tasktracker could run; give --dir or --access to "
                              "call with your own key",
                              raw(request_.job)));
  }

  std::optional<AddRecord> earlier_with(const std::string& key) const {
    if (key.empty()) return std::nullopt;
    // Those that came in the same round are not stored yet.
    const std::vector<AddRecord>& unsaved = core_.journal.changes().adds;
    const auto newest = std::find_if(unsaved.rbegin(), unsaved.rend(), [&](const AddRecord& add) {
      return add.job == add_.job && add.key == key;
    });
    if (newest != unsaved.rend()) return *newest;
    const auto stored = std::ranges::find(earlier_, key, &AddRecord::key);
    return stored == earlier_.end() ? std::nullopt : std::optional(*stored);
  }

  void save(std::string key, AddRecord add) {
    add.key = std::move(key);
    if (!add.key.empty()) core_.journal.changes().adds.push_back(std::move(add));
  }

  /// Returns whether this call has added the items.
  bool add_once(const Job& job, Program program) {
    if (const auto same = earlier_with(caller_key())) {
      const bool same_list = is_uploaded() && same->list == add_.list;
      if (!same_list && (same->items != add_.items || same->digest != add_.digest)) {
        throw Refusal(errors::conflict,
                      fmt::format("the add key {} has added other items to job {}; choose another",
                                  quote(request_.add_key), raw(job.id())));
      }
      add_ = *same;
      return false;
    }

    // The same items are added as often as the attempt that asks for them most often does.
    AddRecord of_task = earlier_with(task_key()).value_or(add_);
    std::uint64_t times_added = 0;
    for (const auto& [launch, times] : of_task.requests) times_added = std::max(times_added, times);
    const bool is_new =
        !task_ || ++of_task.requests[std::to_string(raw(task_->launch))] > times_added;
    if (is_new) {
      of_task.first = job.numbering.size();
      append(job, std::move(program));
    }
    add_.first = of_task.first;
    save(caller_key(), add_);
    save(task_key(), std::move(of_task));
    return is_new;
  }

  void append(const Job& job, Program program) {
    require_growing(job);
    JobSpec spec{.program = std::move(program),
                 .array = current_array(*job.definition, job.record())};
    const bool has_other_fields = request_.fields && *request_.fields != spec.array.fields;
    if (has_other_fields && spec.array.items > 0) {
      throw UsageError(fmt::format("the items of job {} are {}, and these are {}", raw(job.id()),
                                   describe_fields(spec.array.fields),
                                   describe_fields(*request_.fields)));
    }
    if (has_other_fields) {
      spec.array.fields = *request_.fields;
      check_job(spec);
    }
    check_items(spec, request_.items);

    if (is_uploaded()) {
      const UploadRecord& upload = core_.uploads.find(user_, add_.list);
      if (upload.items != add_.items) throw UsageError("the item list changed during the add");
      if (upload.items > limits::added_items || upload.stored_bytes > limits::added_bytes) {
        throw UsageError(fmt::format("one add has at most {} items, of {} in all; split it",
                                     limits::added_items, format_size(limits::added_bytes)));
      }
      core_.growth.append(job, upload);
      core_.uploads.claim(add_.list);
    } else {
      core_.growth.append(job, std::move(request_.items));
    }
    if (has_other_fields) core_.jobs.edit_growth(job).fields = std::move(spec.array.fields);
  }

  Modules& core_;
  User user_;
  std::optional<CallingTask> task_;
  std::optional<TrackerKind> relay_;  ///< The kind of the task's tasktracker.
  AddItemsRequest request_;
  AddRecord add_;
  std::vector<AddRecord> earlier_;
};

}  // namespace

void Core::add_items(User user, std::optional<CallingTask> task, AddItemsRequest request,
                     Reply<AddItemsReply> reply) {
  Modules& core = *modules_;
  const JobId id = request.job;
  core.journal.unless_refused(reply, [&] {
    const auto add =
        std::make_shared<Addition>(core, std::move(user), std::move(task), std::move(request));
    const auto conclude = [&core, add, reply](AddLookup found = {}) {
      core.journal.answer(reply, [&] { return add->conclude(std::move(found)); });
    };
    if (!add->has_items()) return core.jobs.with_jobs({id}, conclude);
    core.jobs.prefetch({id});
    core.journal.read(
        [id, keys = std::array{add->caller_key(), add->task_key()}](RecordReader& reader) {
          if (!reader.job(id)) return AddLookup{};
          AddLookup found{reader.program(id)};
          for (const std::string& key : keys) {
            if (key.empty()) continue;
            if (auto earlier = reader.add_with_key(id, key))
              found.earlier.push_back(std::move(*earlier));
          }
          return found;
        },
        conclude);
  });
}

CallingTask Core::calling_task(const User& caller, SessionId session, LaunchId launch) const {
  const Tracker* tracker = modules_->trackers.find(session);
  if (tracker == nullptr || !tracker->record().registrant.is(caller) ||
      !tracker->attempts.contains(launch)) {
    throw attempt_not_running();
  }
  const LiveAttempt attempt = modules_->jobs.attempt(*tracker, launch);
  return {.owner = {attempt.job.definition->user, Role::user},
          .job = attempt.job.id(),
          .task = attempt.job.numbering.number(attempt.task.record().index),
          .launch = launch,
          .session = session};
}

}  // namespace muster::jobtracker
