#include "jobtracker/alloc/allocator.h"

#include <fmt/format.h>

#include "common/cluster/access_file.h"
#include "common/os/file_io.h"
#include "common/os/system_time.h"
#include "jobtracker/alloc/queue_spec.h"
#include "jobtracker/alloc/slurm.h"
#include "jobtracker/base/log.h"

namespace muster::jobtracker {
namespace {

constexpr auto planning_interval = std::chrono::milliseconds{250};
/// If an allocation starts so slowly that a task no longer fits its time, no other is requested for
/// such tasks for this long. The next start may be quicker.
constexpr Duration slow_start_counts_for = std::chrono::minutes{30};
/// Likewise for the users whom its tasktracker does not serve. The next node may be able to.
constexpr Duration refusal_counts_for = std::chrono::minutes{30};

std::string message_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  }
}

void log_queue(Severity severity, std::uint64_t queue, const std::string& message) {
  log(severity, fmt::format("alloc {}: {}", queue, message));
}

void note_failure(std::uint64_t queue, Planner& planner, const std::string& message) {
  log_queue(Severity::warning, queue, message);
  planner.on_failed(message, now().instant);
}

}  // namespace

Allocator::Allocator(ipc::RpcService& service, JobTracker& job_tracker, AllocatorChannel& channel,
                     StoreThread& store, Users& users, const std::filesystem::path& folder,
                     std::uint64_t descriptor_limit)
    : Endpoint(service, "allocator"),
      job_tracker_(job_tracker),
      channel_(channel),
      store_(store),
      users_(users),
      access_file_(folder / tracker_access_name),
      logs_(folder / "allocations"),
      tasktracker_(std::filesystem::read_symlink("/proc/self/exe").replace_filename("tasktracker")),
      programs_(logs_.folder(), descriptor_limit),
      manager_thread_(service, "manager-calls") {
  managers_["slurm"] = std::make_unique<Slurm>(programs_);
}

Allocator::~Allocator() {
  stop();
  programs_.interrupt();
  manager_thread_.stop();
}

void Allocator::on_start() {
  manager_thread_.start().get();
  tick();
}

void Allocator::tick() {
  plan();
  schedule(planning_interval, [this] { tick(); });
}

Allocator::View Allocator::look() {
  std::vector<std::string> newcomers;
  for (const auto& [id, queue] : queues_) {
    if (!queue.newcomer.empty()) newcomers.push_back(queue.newcomer);
  }
  const auto read = [newcomers](CoreDriver& driver) {
    const Core& core = driver.core();
    View seen{core.backlog(), core.count_trackers_by(queue_label)};
    for (const std::string& name : newcomers) {
      if (const auto left = core.time_left(name))
        seen.time_left[name] = std::chrono::floor<std::chrono::seconds>(*left);
    }
    return seen;
  };
  return job_tracker_.with_driver(read).get();
}

void Allocator::plan() try {
  if (queues_stale_) load();
  note_arrivals();
  save_offers();
  if (queues_.empty()) return;
  View view = look();

  // A queue gets the tasks that the older ones leave.
  std::vector<std::uint64_t> finished;
  const Instant time = now().instant;
  for (auto& [id, queue] : queues_) {
    if (const auto seen = view.time_left.extract(std::exchange(queue.newcomer, {}))) {
      queue.time_left = seen.mapped();
      queue.time_left_seen = time;
    }
    if (time >= queue.time_left_seen + slow_start_counts_for) queue.time_left.reset();
    if (time >= queue.sharing_seen + refusal_counts_for) queue.sharing.reset();
    const ExpectedTracker expected_tracker = queue.expected_tracker();
    const Planner::Situation situation{.wanted = expected_tracker.allocations_for(view.backlog),
                                       .trackers = view.trackers[std::to_string(id)],
                                       .removed = queue.record.removed};
    if (!queue.busy) {
      const Planner::Step step = queue.planner.next(situation, time);
      using enum Planner::Step::Kind;
      if (step.kind == forget) finished.push_back(id);
      if (step.kind == list) list_allocations(queue);
      if (step.kind == submit) submit_allocation(queue);
      if (step.kind == withdraw || step.kind == cancel) cancel_allocations(queue, step);
    }
    if (situation.removed) continue;
    expected_tracker.serve(view.backlog, queue.planner.expected(situation.wanted, time));
  }
  publish_summaries();
  for (const std::uint64_t id : finished) {
    change([id](ClusterRecord& cluster) {
      std::erase_if(cluster.queues, [id](const QueueRecord& each) { return each.id == id; });
    });
  }
} catch (const ipc::Error&) {  // NOLINT(bugprone-empty-catch)
  // The core or the store is unavailable, and has logged why. The next tick tries again.
}

template <class Call, class Done>
void Allocator::ask_manager(Queue& queue, Call call, Done done) {
  queue.busy = true;
  manager_thread_.call_async([manager = queue.manager, call] { return call(*manager); })
      .on_complete(main_thread(), [this, id = queue.record.id, done](const auto& answer) {
        if (!queues_.contains(id)) return;
        queues_.at(id).busy = false;
        done(id, queues_.at(id).planner, answer);
        plan();
      });
}

void Allocator::list_allocations(Queue& queue) {
  ask_manager(
      queue, [tag = tag_of(queue)](Manager& manager) { return manager.list(tag); },
      [this](std::uint64_t id, Planner& planner,
             const ipc::Future<std::vector<AllocationStatus>>& listing) {
        if (listing.error()) {
          const std::string message = message_of(listing.error());
          if (message != planner.error()) log_queue(Severity::warning, id, message);
          return planner.on_list_failed(message, now().instant);
        }
        note_arrivals();
        on_ended(id, planner, planner.on_listed(listing.get(), now().instant));
      });
}

void Allocator::on_ended(std::uint64_t queue, Planner& planner,
                         const std::vector<Planner::Ended>& ended) {
  if (ended.empty()) return;
  bool failed = false;  // Allocations that fail together count as one failure.
  for (const Planner::Ended& allocation : ended) {
    if (allocation.failed && !std::exchange(failed, true)) {
      note_failure(queue, planner, logs_.describe_failure_to_join(allocation.id));
    } else {
      logs_.remove(allocation.id);
    }
  }
  std::set<std::string> active;
  for (const auto& [id, each] : queues_) {
    for (const AllocationStatus& allocation : each.planner.allocations())
      active.insert(allocation.id);
  }
  logs_.prune(active);
}

void Allocator::submit_allocation(Queue& queue) {
  ask_manager(
      queue,
      [this, record = queue.record, tag = tag_of(queue)](Manager& manager) {
        const ScriptSetting setting{.id_variable = manager.id_variable(),
                                    .tasktracker = tasktracker_,
                                    .access_file = read_file(access_file_),
                                    .log_folder = logs_.folder()};
        return manager.submit({tag, record.spec.arguments, *record.spec.time_limit,
                               allocation_script(record, setting)});
      },
      [](std::uint64_t id, Planner& planner, const ipc::Future<std::string>& allocation) {
        if (allocation.error()) return note_failure(id, planner, message_of(allocation.error()));
        log_queue(Severity::info, id, "submitted allocation " + allocation.get());
        planner.on_submitted(allocation.get(), now().instant);
      });
}

void Allocator::cancel_allocations(Queue& queue, const Planner::Step& step) {
  const bool only_pending = step.kind == Planner::Step::Kind::withdraw;
  ask_manager(
      queue,
      [ids = step.allocations, only_pending](Manager& manager) {
        manager.cancel(ids, only_pending);
      },
      [ids = step.allocations](std::uint64_t id, Planner& planner, const ipc::Future<void>& done) {
        if (done.error()) return note_failure(id, planner, message_of(done.error()));
        log_queue(Severity::info, id, fmt::format("cancelled {}", fmt::join(ids, ", ")));
        planner.on_cancelled(ids, now().instant);
      });
}

std::string Allocator::tag_of(const Queue& queue) const {
  return fmt::format("muster-{}-{:016x}", queue.record.id, raw(cluster_));
}

}  // namespace muster::jobtracker
