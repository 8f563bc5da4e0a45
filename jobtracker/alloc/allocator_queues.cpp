// The Allocator's queues: adding, removing and showing them, and keeping them in the store.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "common/cluster/access_file.h"
#include "common/os/system_time.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobtracker/access/audit.h"
#include "jobtracker/access/cluster_change.h"
#include "jobtracker/access/user_records.h"
#include "jobtracker/alloc/allocator.h"
#include "jobtracker/alloc/queue_spec.h"
#include "jobtracker/base/remote_errors.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t most_queues = 100;

std::uint64_t add_queue_record(ClusterRecord& cluster, const AddQueueRequest& request) {
  for (const QueueRecord& queue : cluster.queues) {
    if (!request.request_id.empty() && queue.request_id == request.request_id) return queue.id;
  }
  if (cluster.queues.size() >= most_queues) {
    throw Refusal(errors::conflict,
                  fmt::format("a cluster has at most {} queues; remove one first", most_queues));
  }
  cluster.queues.push_back({++cluster.last_queue, request.spec, request.request_id});
  return cluster.last_queue;
}

/// Raises each amount to what `seen` has. Returns whether any was lower.
bool raise_offer(std::optional<Resources>& offer, const Resources& seen) {
  bool raised = !offer;
  if (!offer) offer = seen;
  const auto raise = [&raised](auto& amount, auto other) {
    raised = raised || amount < other;
    amount = std::max(amount, other);
  };
  raise(offer->cpus, seen.cpus);
  raise(offer->memory, seen.memory);
  for (const auto& [name, count] : seen.named) raise(offer->named[name], count);
  return raised;
}

std::string describe_queue(const QueueSpec& spec, const Planner& planner) {
  if (!planner.error().empty()) return "is failing, and will try again: " + planner.error();
  const std::vector<AllocationStatus> all = planner.allocations();
  if (all.empty()) return fmt::format("is about to ask {} for a tasktracker", spec.manager);
  const auto count = [&all](AllocationState state) {
    return std::ranges::count(all, state, &AllocationStatus::state);
  };
  const auto waiting = std::ranges::find(all, AllocationState::pending, &AllocationStatus::state);
  const bool has_reason = waiting != all.end() && !waiting->reason.empty();
  return fmt::format("has {} running and {} pending in {}{}, of at most {}",
                     count(AllocationState::running), count(AllocationState::pending), spec.manager,
                     has_reason ? fmt::format(" ({})", waiting->reason) : "", spec.max);
}

}  // namespace

ListQueuesReply Allocator::get_queues(Empty /*request*/) {
  const bool is_admin = users_.caller().role == Role::admin;
  if (queues_stale_) load();
  ListQueuesReply reply;
  for (const auto& [id, queue] : queues_) {
    const std::string& error = queue.planner.error();
    const QueueState state = queue.record.removed ? QueueState::removing
                             : error.empty()      ? QueueState::active
                                                  : QueueState::failing;
    reply.queues.push_back(
        {id, state, queue.record.spec, queue.planner.allocations(), error, queue.record.offer});
    if (!is_admin) reply.queues.back().spec.setup.clear();
  }
  return reply;
}

ipc::Future<AddQueueReply> Allocator::add_queue(AddQueueRequest request) {
  const std::string action =
      fmt::format("alloc add {} --max {}", quote(request.spec.manager), request.spec.max);
  return audited<AddQueueReply>(users_, action, [&](const User& /*caller*/) {
    AddQueueReply reply;
    try {
      const Manager& manager = manager_named(request.spec.manager);
      request.spec = checked_queue(request.spec, manager.read_arguments(request.spec.arguments));
      for_caller([&] { check_request_id(request.request_id); });
      manager.check_installed();
      reply.warning = check_reachable();
    } catch (const UsageError& error) {
      throw ipc::RemoteError(errors::invalid_request, error.what());
    }
    change([&](ClusterRecord& cluster) { reply.id = add_queue_record(cluster, request); });
    return reply;
  });
}

ipc::Future<Empty> Allocator::remove_queue(RemoveQueueRequest request) {
  return audited<Empty>(users_, fmt::format("alloc remove {}", request.id), [&](const User&) {
    change([&](ClusterRecord& cluster) {
      if (request.id == 0 || request.id > cluster.last_queue) {
        throw Refusal(errors::not_found,
                      fmt::format("there is no alloc {}; see `jobclient alloc list`", request.id));
      }
      for (QueueRecord& queue : cluster.queues) {
        if (queue.id == request.id) queue.removed = true;
      }
    });
    return Empty{};
  });
}

Manager& Allocator::manager_named(const std::string& name) const {
  if (managers_.contains(name)) return *managers_.at(name);
  const auto names = std::views::keys(managers_);
  throw UsageError(
      fmt::format("{} is not a known manager; write {}", quote(name), fmt::join(names, " or ")));
}

/// Returns a warning, or an empty string.
std::string Allocator::check_reachable() const {
  if (!exists(access_file_)) {
    throw UsageError("the jobtracker runs with `--listen off`, so no allocation could join it");
  }
  const auto is_loopback = [](const std::string& address) {
    return address.starts_with("127.") || address.starts_with("[::1]") ||
           address.starts_with("localhost:");
  };
  if (!std::ranges::all_of(read_access_file(access_file_).addresses, is_loopback)) return {};
  return "only allocations on the jobtracker's own machine can join it; for others, restart it "
         "with `--listen 0.0.0.0`";
}

void Allocator::change(std::function<void(ClusterRecord&)> edit) {
  queues_stale_ = true;
  adopt(for_caller([&] { return change_cluster(store_, users_, std::move(edit)).get(); }));
}

void Allocator::load() {
  adopt(store_.read([](StoreReader& store) { return store.cluster().value(); }).get());
}

void Allocator::adopt(const ClusterRecord& cluster) {
  std::map<std::uint64_t, Queue> queues;
  for (const QueueRecord& record : cluster.queues) {
    if (auto known = queues_.extract(record.id)) {
      known.mapped().record = record;
      queues.insert(std::move(known));
      continue;
    }
    const QueueSpec& spec = record.spec;
    Manager& manager = manager_named(spec.manager);
    queues.emplace(record.id, Queue{record, &manager, manager.read_arguments(spec.arguments),
                                    Planner(spec.max, spec.idle_timeout)});
  }
  queues_ = std::move(queues);
  cluster_ = cluster.store;
  queues_stale_ = false;
  publish_summaries();
}

void Allocator::note_arrivals() {
  for (const auto& [name, tracker] : channel_.take_arrivals()) {
    for (auto& [id, queue] : queues_) {
      const std::string prefix = tracker_prefix(queue.record.spec);
      if (tracker.labels.at(queue_label) != std::to_string(id)) continue;
      if (!name.starts_with(prefix)) continue;
      if (queue.planner.on_joined(name.substr(prefix.size()))) queue.newcomer = name;
      queue.sharing = tracker.sharing;
      queue.sharing_seen = now().instant;
      if (raise_offer(queue.record.offer, tracker.capacity)) offers_unsaved_ = true;
    }
  }
}

void Allocator::save_offers() {
  if (!std::exchange(offers_unsaved_, false)) return;
  change([this](ClusterRecord& cluster) {
    for (QueueRecord& record : cluster.queues) {
      if (queues_.contains(record.id)) record.offer = queues_.at(record.id).record.offer;
    }
  });
}

void Allocator::publish_summaries() {
  std::vector<AllocatorChannel::QueueSummary> summaries;
  for (const auto& [id, queue] : queues_) {
    if (queue.record.removed) continue;
    summaries.push_back({id, queue.expected_tracker(),
                         describe_queue(queue.record.spec, queue.planner),
                         !queue.planner.error().empty()});
  }
  channel_.publish(std::move(summaries));
}

}  // namespace muster::jobtracker
