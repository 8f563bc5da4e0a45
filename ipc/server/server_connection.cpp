#include "ipc/server/server_connection.h"

#include <algorithm>

#include "ipc/server/reader.h"
#include "ipc/service/service_core.h"

namespace muster::ipc {
namespace {

constexpr std::size_t unsent_bytes_that_pause_reading = 4 << 20;

}  // namespace

ServerConnection::ServerConnection(Reader& reader, Address peer)
    : Channel(reader.reactor(), {reader.settings().dispatcher->service().options.max_frame_bytes,
                                 unsent_bytes_that_pause_reading,
                                 reader.settings().limits.unsent_bytes_per_connection}),
      reader_(reader) {
  dispatcher = reader.settings().dispatcher;
  caller.address = std::move(peer);
}

void ServerConnection::start(Descriptor socket) {
  std::unique_ptr<TlsSession> tls;
  if (caller.address.is_unix()) {
    const bool is_owner = peer_has_our_uid(socket);
    if (is_owner) caller.identity = reader_.settings().owner_identity;
    is_stranger_ = !is_owner && !caller.address.any_uid;
  } else {
    send_without_delay(socket);
    if (reader_.settings().tls) tls = std::make_unique<TlsSession>(reader_.settings().tls);
  }
  open(std::move(socket), std::move(tls));
}

void ServerConnection::on_established() {
  if (!caller.address.is_unix()) caller.identity = tls_identity();
}

void ServerConnection::on_preamble(Engine chosen) {
  engine = chosen;
  greeted_ = true;
  silence_ = {};
  enqueue_preamble(engine);
  transmit();
  if (is_stranger_) {
    const Failure refusal{ErrorCode::access_denied, "the socket admits only its owner's uid"};
    reply(0, refusal);
    close(refusal);
  }
}

void ServerConnection::on_frame(const Frame& frame) {
  switch (frame.kind) {
    case FrameKind::call:
    case FrameKind::one_way:
      return on_call(frame);
    case FrameKind::cancel:
      return on_cancel(frame.id);
    case FrameKind::ping:
      return send({FrameKind::pong, frame.id});
    default:
      throw WireError("a frame that only a server may send");
  }
}

void ServerConnection::on_call(Frame frame) {
  const CallHeader header = take_call_header(frame.payload);
  frame.owner = take_owner_of_frame();
  std::shared_ptr<EncodedCall> call;
  bool has_room = true;
  {
    const std::lock_guard lock(calls_mutex_);
    const bool wants_answer = frame.kind == FrameKind::call;
    if (wants_answer && (frame.id == 0 || unanswered_.contains(frame.id))) {
      throw WireError("a call's id is 0 or in use");
    }
    call =
        std::make_shared<EncodedCall>(shared_as<ServerConnection>(), frame, header, last_heard());
    if (wants_answer) {
      has_room = unanswered_.size() < reader_.settings().limits.calls_per_connection;
      unanswered_.emplace(frame.id, call);
    }
  }
  if (!has_room) {
    call->refuse({ErrorCode::busy, "too many calls are in flight on this connection"});
    return;
  }
  auto queue = dispatcher->dispatch(call, header);
  if (queue && queue != queue_to_wake_) {
    on_read_done();
    queue_to_wake_ = std::move(queue);
  }
}

void ServerConnection::on_read_done() {
  if (const auto queue = std::exchange(queue_to_wake_, nullptr)) queue->wake();
}

void ServerConnection::on_cancel(std::uint64_t id) {
  std::unique_lock lock(calls_mutex_);
  const auto found = unanswered_.find(id);
  if (found == unanswered_.end()) return;
  const auto call = found->second;
  lock.unlock();
  call->cancel();
}

void ServerConnection::on_oversized(const FrameTooLarge& error) {
  // Id 0 would tell the client that none of its calls has run.
  if (error.id() != 0) reply(error.id(), Failure{ErrorCode::bad_request, error.what()});
}

void ServerConnection::reply(std::uint64_t id, const Body& result) {
  answer(result.in_frame(FrameKind::reply, id));
}

void ServerConnection::reply(std::uint64_t id, const Failure& failure) {
  answer({FrameKind::error, id, detail::encode(engine, failure)});
}

void ServerConnection::answer(const Frame& frame) {
  {
    // One step, or a goodbye could overtake the answer of a call that has run.
    const std::lock_guard lock(calls_mutex_);
    if (unanswered_.erase(frame.id) == 0 && made_way_) return;
    enqueue(frame);
  }
  transmit();
}

bool ServerConnection::say_goodbye() {
  const std::lock_guard lock(calls_mutex_);
  if (!unanswered_.empty()) return false;
  if (!greeted_) enqueue_preamble(engine);
  enqueue({FrameKind::goodbye});
  return true;
}

void ServerConnection::drain() {
  say_goodbye();
  greeted_ ? finish() : close({ErrorCode::connection_lost, "the server is stopping"});
}

bool ServerConnection::idle() const {
  const std::lock_guard lock(calls_mutex_);
  return unanswered_.empty() && unsent_bytes() == 0;
}

bool ServerConnection::can_make_way() const {
  const std::lock_guard lock(calls_mutex_);
  return unsent_bytes() == 0 && std::ranges::all_of(unanswered_, [](const auto& entry) {
           return entry.second->is_long_poll();
         });
}

void ServerConnection::make_way() {
  decltype(unanswered_) polls;
  {
    const std::lock_guard lock(calls_mutex_);
    polls.swap(unanswered_);
    made_way_ = true;
    const Failure busy{ErrorCode::busy, "the server has too many connections; ask again soon"};
    for (const auto& [id, call] : polls) {
      enqueue({FrameKind::error, id, detail::encode(engine, busy)});
    }
  }
  say_goodbye();
  close({ErrorCode::connection_lost, "the server needs its room"});
  for (const auto& [id, call] : polls) call->cancel();
}

bool ServerConnection::belongs_to(std::string_view identity) const {
  return (caller.address.is_unix() ? caller.identity : tls_identity()) == identity;
}

void ServerConnection::tick(Duration period) {
  const ServerLimits& limits = reader_.settings().limits;
  silence_ = take_progress() && greeted_ ? Duration{} : silence_ + period;
  if (silence_ <= (greeted_ ? limits.idle_timeout : limits.handshake_timeout)) return;
  if (!greeted_) {
    close({ErrorCode::timeout, "the handshake took too long"});
  } else if (buffered_bytes() == 0 && say_goodbye()) {
    close({ErrorCode::connection_lost, "idle"});
  } else {
    close({ErrorCode::timeout, "the peer is silent or too slow"});
  }
}

void ServerConnection::on_close(const Failure& reason) {
  decltype(unanswered_) orphans;
  {
    const std::lock_guard lock(calls_mutex_);
    orphans.swap(unanswered_);
  }
  for (const auto& [id, call] : orphans) call->cancel();
  reader_.forget(*this, reason);
}

}  // namespace muster::ipc
