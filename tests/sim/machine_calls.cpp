// A machine's calls to the jobtracker. None is repeated, but for an upload.
#include <algorithm>

#include "jobtracker/core/core.h"
#include "tests/sim/machine.h"
#include "tests/sim/trace.h"

namespace muster::sim {

using namespace std::chrono_literals;

namespace {

constexpr Duration tracker_timeout = 11s;

jobtracker::User tracker_key() { return {"tasktracker", Role::tasktracker}; }

}  // namespace

void Machine::send(RegisterRequest request) {
  trace_registration(world_, name(), request);
  link_ = request.link;
  auto serve = [this, request, sent = head_.served()](jobtracker::Core& core,
                                                      jobtracker::Reply<RegisterReply> reply) {
    witness_.on_registration(*this, request);
    const bool same_store = request.store == StoreId{} || request.store == core.store();
    core.register_tracker(tracker_key(), request,
                          [this, session = request.session, same_store, sent, reply](auto outcome) {
                            if (same_store && outcome.index() == 0)
                              witness_.on_heard(session, sent);
                            reply(std::move(outcome));
                          });
  };
  auto done = [this, link = request.link](const Answer<RegisterReply>& answer) {
    if (!answer) {
      core_->on_call_failed(link, now());
      ask_for_kills();
    } else if (const auto* refusal = std::get_if<jobtracker::Refusal>(&*answer)) {
      world_.trace(name(), "is refused: {}", refusal->what());
      require(std::string_view(refusal->type()) == errors::conflict, "good requests are served",
              "{}", refusal->what());
      core_->on_name_taken(link, now());
    } else {
      on_registered(link, std::get<RegisterReply>(*answer));
    }
    advance_soon();
  };
  head_.call<RegisterReply>(peer_, tracker_timeout, Room::needed, serve, done);
}

void Machine::on_registered(std::uint64_t link, const RegisterReply& reply) {
  const SessionId session = core_->session();
  core_->on_registered(link, reply, now());
  if (core_->session() != session) {
    world_.trace(name(), "meets another store");
    witness_.on_session_over(session, false);
  }
  if (core_->connected()) options.previous_session = session;
}

void Machine::send(Heartbeat heartbeat) {
  trace_heartbeat(world_, name(), heartbeat);
  const SessionId session = heartbeat.session;
  const std::uint64_t link = heartbeat.link;
  auto done = [this, session, link, sequence = heartbeat.sequence](Answer<HeartbeatReply> answer) {
    if (answer) {
      auto& reply = std::get<HeartbeatReply>(*answer);
      trace_reply(world_, name(), reply);
      core_->on_heartbeat_reply(link, sequence, std::move(reply), now());
    } else {
      world_.trace(name(), "heartbeat {}.{} fails", link, sequence);
      hang_up(session, link);
      core_->on_call_failed(link, now());
    }
    advance_soon();
  };
  auto serve = [this, session, heartbeat = std::move(heartbeat), sent = head_.served()](
                   jobtracker::Core& core, jobtracker::Reply<HeartbeatReply> reply) {
    core.heartbeat(tracker_key(), heartbeat, [this, session, sent, reply](auto outcome) {
      if (!std::get<HeartbeatReply>(outcome).register_again) witness_.on_heard(session, sent);
      reply(std::move(outcome));
    });
  };
  head_.call<HeartbeatReply>(peer_, tracker_timeout, Room::needed, std::move(serve), done);
}

void Machine::hang_up(SessionId session, std::uint64_t link) {
  head_.network.send(peer_, [this, session, link] {
    head_.with_core([&](jobtracker::Core& core) { core.link_broke(tracker_key(), session, link); });
  });
}

void Machine::ask_for_kills() {
  if (!head_.full()) return;
  auto serve = [this, store = core_->store(),
                session = core_->session()](const jobtracker::Reply<GetKillsReply>& reply) {
    reply(head_.kills_for({store, session}));
  };
  auto done = [this, session = core_->session()](const Answer<GetKillsReply>& answer) {
    if (!answer || core_->session() != session) return;
    const std::vector<Kill>& kills = std::get<GetKillsReply>(*answer).kills;
    for (auto& [id, slot] : slots_) {
      if (std::ranges::count(kills, slot.run->order.launch.id, &Kill::launch) == 0) continue;
      world_.count(Feature::kill_on_full_disk, !std::exchange(slot.run->killed_on_full_disk, true));
    }
    core_->on_kills(kills, now());
    advance_soon();
  };
  head_.network.call<GetKillsReply>(peer_, tracker_timeout, serve, done);
}

void Machine::upload(std::shared_ptr<Run> run) {
  auto serve = [this, run](const jobtracker::Core& core, const jobtracker::Reply<Empty>& reply) {
    if (core.store() != run->order.store) {
      return reply(jobtracker::Refusal(errors::not_found, "the store has been replaced"));
    }
    if (run->flooded) return reply(jobtracker::Refusal(errors::conflict, "it does not fit"));
    head_.disk.store.outputs[run->order.launch.id] = run->output;
    reply(Empty{});
  };
  auto done = [this, run](const Answer<Empty>& answer) {
    if (!slots_.contains(run->order.id)) return;
    if (!answer) {
      world_.after(500ms, peer_.process, [this, run] { upload(run); });
      return;
    }
    const auto* refusal = std::get_if<jobtracker::Refusal>(&*answer);
    world_.count(Feature::uploaded_output, refusal == nullptr);
    core_->on_uploaded(run->order.id, refusal != nullptr ? refusal->what() : "", now(),
                       run->flooded ? AttemptState::failed : AttemptState::lost);
    world_.count(Fault::output_flood, run->flooded);
    advance_soon();
  };
  head_.call<Empty>(peer_, tracker_timeout, Room::needed, serve, done);
}

}  // namespace muster::sim
