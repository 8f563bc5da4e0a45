#include "tests/sim/head_node.h"

#include <algorithm>

#include "tests/sim/trace.h"

namespace muster::sim {

using namespace std::chrono_literals;

void HeadNode::start(Witness& witness) {
  witness_ = &witness;
  settings.log = [this](auto /*severity*/, const std::string& line) {
    world_.trace("jobtracker", "logs: {}", line);
  };
  load();
}

Now HeadNode::now() const {
  return {world_.now(), Timestamp{world_.now().time_since_epoch() + wall_offset_}};
}

void HeadNode::load() {
  world_.trace("jobtracker", "starts on store {}", raw(store().id()));
  jobtracker::Snapshot snapshot = store().snapshot();
  snapshot.users = {
      {"admin", Role::admin}, {"ana", Role::user}, {"cy", Role::user}, {"bo", Role::user}};
  snapshot.users.back().limits = {.max_cpus = 6, .max_gpus = 3};  // One largest machine.
  core_ = std::make_unique<jobtracker::Core>(settings, std::move(snapshot), now());
  served_at_start_ = served();
  must_repeat_kills_ = true;
  note_kills();
  advance();
}

void HeadNode::with_core(const std::function<void(jobtracker::Core&)>& input) {
  if (!core_) return;
  core_->set_time(now());
  input(*core_);
  witness_->on_core_step(*core_);
  // Inputs that come close together make one batch.
  if (std::exchange(advance_due_, true)) return;
  world_.after(world_.random.up_to(50us), network.server, [this] { advance(); });
}

void HeadNode::kill(const jobtracker::User& user, const KillJobRequest& request,
                    jobtracker::Reply<Empty> reply) {
  const std::uint64_t number = ++kills_asked_;
  if (full()) unsaved_kills_.emplace(number, std::pair(user, request));
  core_->kill_job(user, request, [this, number, reply = std::move(reply)](auto outcome) {
    unsaved_kills_.erase(number);
    reply(std::move(outcome));
  });
  note_kills();
}

void HeadNode::note_kills() {
  for (auto& [session, kills] : core_->ordered_kills()) kills_[session] = std::move(kills);
}

void HeadNode::repeat_kills() {
  if (!core_ || !std::exchange(must_repeat_kills_, false)) return;
  with_core([this](jobtracker::Core& core) {
    for (const auto& [number, kill] : unsaved_kills_) {
      core.kill_job(kill.first, kill.second,
                    [this, id = number](const auto&) { unsaved_kills_.erase(id); });
    }
  });
}

GetKillsReply HeadNode::kills_for(const GetKillsRequest& request) const {
  const auto found = kills_.find(request.session);
  if (request.store != store().id() || found == kills_.end()) return {};
  return {found->second};
}

void HeadNode::advance() {
  advance_due_ = false;
  core_->set_time(now());
  core_->set_disk_full(full());
  if (auto round = core_->begin_round()) {
    round_ = std::move(round);
    world_.after(sync_time / 2, network.server, [this] { commit(); });
  }
  witness_->on_core_step(*core_);
  set_alarm();
}

void HeadNode::set_alarm() {
  const Instant deadline = core_->next_deadline();
  if (alarm_ && alarm_->first <= deadline) return;
  if (alarm_) world_.cancel(*alarm_);
  alarm_ = world_.after(deadline - world_.now(), network.server, [this] {
    alarm_.reset();
    with_core(&jobtracker::Core::on_deadline);
  });
}

void HeadNode::commit() {
  const jobtracker::Changes& changes = round_->changes;
  if (!changes.empty() && hog_ && !hog_->end && !has_reserve_) {
    world_.trace("jobtracker", "FAULT a commit finds no room");
    return drop_core(500ms);
  }
  const auto sabotage = changes.empty() ? std::nullopt : std::exchange(sabotage_, std::nullopt);
  if (!changes.empty() && (!sabotage || sabotage->after_sync)) {
    trace_commit(world_, changes);
    witness_->before_commit(changes);
    disk.store.commit(changes);
    witness_->after_commit(changes);
    last_commit_ = world_.now();
  }
  if (sabotage) {
    world_.count(sabotage->after_sync ? Fault::commit_doubtful : Fault::commit_failed);
    world_.trace("jobtracker", "FAULT a commit fails {} its sync",
                 sabotage->after_sync ? "after" : "before");
    return drop_core(sabotage->down_for);
  }
  for (const auto& read : round_->reads) read(disk.store);
  round_.reset();
  world_.after(world_.random.up_to(sync_time / 2), network.server,
               [this] { with_core(&jobtracker::Core::end_round); });
}

void HeadNode::crash(Duration down_for) {
  kills_.clear();
  unsaved_kills_.clear();
  drop_core(down_for);
}

void HeadNode::drop_core(Duration down_for) {
  ++network.server.life;
  network.server.paused_until = {};
  deaf_time_ -= std::max(deaf_until_ - world_.now(), Duration{});
  deaf_until_ = world_.now();
  round_.reset();
  core_.reset();
  alarm_.reset();
  world_.after(down_for, network.server, [this] { load(); });
}

void HeadNode::pause(Duration length) {
  if (network.server.paused_until > world_.now()) return;
  network.server.paused_until = world_.now() + length;
  stop_serving_for(length);
}

void HeadNode::fill_disk(Duration length) {
  if (full()) return;
  full_until_ = world_.now() + length;
  stop_serving_for(length);
}

void HeadNode::fill_disk(std::shared_ptr<const Run> hog, bool has_reserve) {
  hog_ = std::move(hog);
  has_reserve_ = has_reserve;
  core_->set_disk_full(true);
}

// The core may count an interval at either end. A stretch that overlaps another counts as served:
// an error in that direction only makes the check milder.
void HeadNode::stop_serving_for(Duration length) {
  const Duration deaf = length - 2 * settings.interval();
  if (deaf <= Duration{} || deaf_until_ > world_.now()) return;
  deaf_until_ = world_.now() + deaf;
  deaf_time_ += deaf;
}

Duration HeadNode::served() const {
  return std::max(world_.now(), deaf_until_).time_since_epoch() - deaf_time_;
}

}  // namespace muster::sim
