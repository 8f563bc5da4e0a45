#include "tests/sim/faults.h"

#include <boost/describe/enum_to_string.hpp>

namespace muster::sim {

using namespace std::chrono_literals;

Faults::Faults(Cluster& cluster, Oracle& oracle, Clients& clients, Duration length)
    : cluster_(cluster), oracle_(oracle), clients_(clients) {
  World& world = cluster_.world;
  Random& random = world.random;
  const auto chance = [&random] { return random.one_of<std::uint32_t>({0, 0, 0, 3, 15, 60}); };
  cluster_.head.network.weather = {chance(), chance(), chance(), chance()};
  world.after(length, [this] { cluster_.head.network.weather = {}; });

  for (const Fault fault :
       {Fault::partition, Fault::jobtracker_paused, Fault::tasktracker_paused,
        Fault::wall_clock_stepped, Fault::jobtracker_crashed, Fault::tasktracker_crashed,
        Fault::commit_failed, Fault::commit_doubtful, Fault::disk_full, Fault::polite_stop,
        Fault::drain, Fault::frozen_before_rename}) {
    for (int times = random.one_of({0, 0, 0, 1, 2, 6}); times > 0; --times) {
      world.after(random.up_to(length), [this, fault] { strike(fault); });
    }
  }
  if (!random.percent(10)) {
    // Not with a restore, after which nobody could name the task to kill it.
    for (int times = random.one_of({0, 0, 3}); times > 0; --times) {
      world.after(random.up_to(length), [this] { strike(Fault::disk_filled_by_task); });
    }
    return;
  }
  const Duration backed_up = random.up_to(length);
  world.after(backed_up, [this] {
    cluster_.world.trace("admin", "makes a backup");
    backup_ = {cluster_.head.disk, oracle_.ledger};
  });
  world.after(backed_up + random.up_to(length - backed_up),
              [this] { strike(Fault::store_restored); });
}

void Faults::strike(Fault fault) {
  World& world = cluster_.world;
  Random& random = world.random;
  HeadNode& head = cluster_.head;
  // Such a machine is rare, and the one on which most can go wrong.
  const auto further_node = std::ranges::find_if(cluster_.machines, [](const Machine& one) {
    return std::ranges::any_of(one.running(), [](const Run* run) { return run->rank() > 0; });
  });
  const bool aims = further_node != cluster_.machines.end() && random.percent(70);
  Machine& machine = aims ? *further_node : random.pick(cluster_.machines);
  const Duration length = random.spread(20ms, longest);
  const auto announce = [&](std::string_view victim) {
    world.count(fault);
    world.trace(victim, "FAULT {} ({} ms)", boost::describe::enum_to_string(fault, ""),
                length / 1ms);
  };

  switch (fault) {
    case Fault::partition: {
      Peer& peer = random.pick(head.network.peers());
      announce(peer.name);
      const std::uint32_t directions = random.between(1, 3);
      if (directions != 1) peer.outward.cut_until = world.now() + length;
      if (directions != 2) peer.inward.cut_until = world.now() + length;
      return;
    }
    case Fault::tasktracker_paused:
      announce(machine.name());
      return machine.pause(length);
    case Fault::tasktracker_crashed:
      announce(machine.name());
      return machine.crash();
    case Fault::polite_stop:
      announce(machine.name());
      return machine.stop();
    case Fault::frozen_before_rename:
      return machine.freeze_before_rename(longest - length / 2);
    case Fault::disk_filled_by_task:
      return fill_disk_by_task(machine);
    case Fault::drain:
      announce(machine.name());
      clients_.drain({machine.options.info.name, true});
      world.after(length, [this, &machine] { clients_.drain({machine.options.info.name, false}); });
      return;
    case Fault::commit_failed:
    case Fault::commit_doubtful:
      return head.sabotage_commit(HeadNode::Sabotage{fault == Fault::commit_doubtful, length / 10});
    default:
      announce("jobtracker");
  }
  if (fault == Fault::jobtracker_paused) head.pause(length);
  if (fault == Fault::wall_clock_stepped)
    head.step_wall_clock(length * random.one_of({-200, -1, 200}));
  if (fault == Fault::disk_full) head.fill_disk(length);
  if (fault == Fault::jobtracker_crashed || fault == Fault::store_restored) head.crash(length);
  if (fault == Fault::store_restored) restore();
}

void Faults::fill_disk_by_task(Machine& machine) {
  World& world = cluster_.world;
  HeadNode& head = cluster_.head;
  const std::vector<const Run*> runs = machine.running();
  if (runs.empty() || head.full() || head.core() == nullptr) return;
  const tasktracker::StartAttempt& order = world.random.pick(runs)->order;
  const auto* tracker = head.core()->modules().trackers.find(machine.core()->session());
  if (tracker == nullptr || !tracker->attempts.contains(order.launch.id)) return;
  const std::shared_ptr<const Run> hog = machine.make_endless(order.id);
  if (!hog) return;

  world.count(Fault::disk_filled_by_task);
  world.trace(machine.name(), "FAULT #{} fills the jobtracker's disk", raw(order.launch.id));
  head.fill_disk(hog, world.random.percent(50));
  KillJobRequest request{.job = order.launch.job, .grace = world.random.up_to(3s)};
  if (world.random.percent(50)) request.task = order.launch.task;
  world.after(world.random.spread(10ms, 20s), [this, request] { clients_.kill(request); });
  world.after(longest_full_disk, [hog] {
    require(hog->end.has_value(), "a kill reaches its task on a full disk", "not #{}",
            raw(hog->order.launch.id));
  });
}

void Faults::restore() {
  restored_ = true;
  HeadNode::Disk& disk = cluster_.head.disk;
  disk = {backup_.disk.store.restored_as(StoreId{raw(disk.store.id()) + 1})};
  oracle_.ledger = backup_.ledger;
}

}  // namespace muster::sim
