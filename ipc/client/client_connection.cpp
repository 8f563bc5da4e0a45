#include "ipc/client/client_connection.h"

#include <muster/ipc/detail/method.h>
#include <muster/ipc/write_batch.h>

namespace muster::ipc {

ClientConnection::ClientConnection(Client& client, ConnectionKey key)
    : Channel(*client.reactor(), {client.options().max_frame_bytes}),
      client_(client),
      key_(std::move(key)) {}

void ClientConnection::connect() {
  if (phase_ == Phase::ended) return;
  dialer_ =
      std::make_shared<Dialer>(client_.reactor(), client_.options().connect_timeout,
                               [this](Dialer::Outcome outcome) { on_dialed(std::move(outcome)); });
  dialer_->dial(key_.address);
}

void ClientConnection::on_dialed(Dialer::Outcome outcome) {
  const auto keep_alive = shared_from_this();
  if (const auto* const failure = std::get_if<Failure>(&outcome)) {
    close(*failure);
    return;
  }
  std::unique_ptr<TlsSession> tls;
  try {
    if (!key_.identity.empty()) {
      tls = std::make_unique<TlsSession>(client_.tls(), Credentials{key_.identity, key_.key});
    }
  } catch (const std::runtime_error& error) {
    close({ErrorCode::unreachable, error.what()});
    return;
  }
  open(std::get<Descriptor>(std::move(outcome)), std::move(tls));
}

void ClientConnection::on_established() {
  std::vector<std::shared_ptr<OutgoingCall>> one_way;
  {
    const std::lock_guard lock(calls_mutex_);
    phase_ = Phase::open;
    enqueue_preamble(key_.engine);
    for (const auto& [id, pending] : pending_) {
      enqueue_call(id, *pending.call, pending.deadline);
      if (pending.call->is_one_way()) one_way.push_back(pending.call);
    }
    std::erase_if(pending_, [](const auto& entry) { return entry.second.call->is_one_way(); });
  }
  flush();
  for (const auto& call : one_way) call->on_sent_one_way();
}

bool ClientConnection::start(const std::shared_ptr<OutgoingCall>& call,
                             Clock::time_point deadline) {
  const RpcService::Options& options = client_.options();
  std::unique_lock lock(calls_mutex_);
  if (phase_ == Phase::ended) return false;
  if (pending_.size() >= options.max_calls_in_flight ||
      unsent_bytes() >= options.max_unsent_bytes) {
    lock.unlock();
    call->on_failure({ErrorCode::busy, "too much is in flight to " + key_.address.to_string()});
    return true;
  }

  const std::uint64_t id = ++last_id_;
  const bool is_open = phase_ == Phase::open;
  const bool is_done = is_open && call->is_one_way();
  call->on_started(shared_as<ClientConnection>(), id);
  if (!is_done) {
    pending_.emplace_hint(pending_.end(), id, Pending{call, deadline});
    watch_deadline(deadline);
  }
  if (is_open) enqueue_call(id, *call, deadline);
  // Not sooner, or a refusal could come before the call, which would then dial a second time.
  if (id == 1) reactor().post([self = shared_as<ClientConnection>()] { self->connect(); });
  lock.unlock();

  if (is_open) transmit();
  if (is_done) call->on_sent_one_way();
  return true;
}

void ClientConnection::enqueue_call(std::uint64_t id, const OutgoingCall& call,
                                    Clock::time_point deadline) {
  CallHeader header = call.header();
  if (deadline != never) header.milliseconds_left = wire_milliseconds(deadline - Clock::now());
  enqueue(call.arguments().in_frame(call.is_one_way() ? FrameKind::one_way : FrameKind::call, id),
          &header);
}

void ClientConnection::cancel(std::uint64_t id) {
  std::unique_lock lock(calls_mutex_);
  const auto dropped = pending_.extract(id);
  const bool was_sent = dropped && phase_ == Phase::open;
  lock.unlock();
  if (was_sent) send({FrameKind::cancel, id});
}

std::shared_ptr<OutgoingCall> ClientConnection::take_call(std::uint64_t id) {
  const std::lock_guard lock(calls_mutex_);
  const auto entry = pending_.extract(id);
  return entry ? std::move(entry.mapped().call) : nullptr;
}

void ClientConnection::on_frame(const Frame& frame) {
  switch (frame.kind) {
    case FrameKind::reply:
      if (const auto call = take_call(frame.id)) call->on_reply(frame.payload);
      return;
    case FrameKind::error:
      return on_error_frame(frame);
    case FrameKind::pong:
      return;
    case FrameKind::goodbye:
      for (const auto& [id, pending] : end()) pending.call->on_goodbye();
      return close({ErrorCode::connection_lost, "the server said goodbye"});
    default:
      throw WireError("a frame that only a client may send");
  }
}

void ClientConnection::on_error_frame(const Frame& frame) {
  Failure failure;
  try {
    failure = detail::decode<Failure>(key_.engine, frame.payload);
  } catch (const DecodeError& error) {
    failure = {ErrorCode::bad_reply, std::string("an unreadable error came: ") + error.what()};
  }
  if (frame.id == 0) {
    close(failure);
  } else if (const auto call = take_call(frame.id)) {
    call->on_failure(failure);
  }
}

void ClientConnection::on_oversized(const FrameTooLarge& error) {
  if (const auto call = take_call(error.id()))
    call->on_failure({ErrorCode::bad_reply, error.what()});
}

void ClientConnection::watch_deadline(Clock::time_point deadline) {
  if (deadline >= deadline_timer_.due) return;
  reactor().cancel(deadline_timer_);
  deadline_timer_ =
      reactor().schedule(deadline, [weak = std::weak_ptr(shared_as<ClientConnection>())] {
        if (const auto self = weak.lock()) self->expire_calls();
      });
}

void ClientConnection::expire_calls() {
  PendingCalls expired;
  {
    const std::lock_guard lock(calls_mutex_);
    const auto now = Clock::now();
    auto earliest = never;
    for (auto next = pending_.begin(); next != pending_.end();) {
      const auto entry = next++;
      if (entry->second.deadline <= now) {
        expired.insert(pending_.extract(entry));
      } else {
        earliest = std::min(earliest, entry->second.deadline);
      }
    }
    reactor().cancel(std::exchange(deadline_timer_, {never}));
    watch_deadline(earliest);
  }
  const WriteBatch batch;
  const std::string server = key_.address.to_string();
  for (const auto& [id, pending] : expired) {
    if (phase_ == Phase::open) {
      send({FrameKind::cancel, id});
      pending.call->on_failure({ErrorCode::timeout, "no answer from " + server + " in time"});
    } else {
      pending.call->on_failure(
          {ErrorCode::unreachable, "cannot connect to " + server + " in time"});
    }
  }
}

void ClientConnection::tick(Duration period) {
  const RpcService::Options& options = client_.options();
  const bool heard = take_progress();
  std::unique_lock lock(calls_mutex_);
  const bool waiting = !pending_.empty() || unsent_bytes() > 0;
  const bool used = std::exchange(last_id_at_tick_, last_id_) != last_id_;
  unused_for_ = waiting || used ? Duration{} : unused_for_ + period;
  const bool idle = unused_for_ >= options.idle_timeout;
  if (idle) phase_ = Phase::ended;  // In the same step, so that no call starts on it and is lost.
  lock.unlock();

  // A handshake counts even with no call waiting, or short calls could keep a dead one for ever.
  const bool silent =
      !heard && (waiting || silent_for_ > Duration{} || phase_ == Phase::connecting);
  silent_for_ = silent ? silent_for_ + period : Duration{};
  // The server must hear from a client that waits, too, or it gives the client up.
  since_ping_ = silent || (waiting && !used) ? since_ping_ + period : Duration{};
  if (idle) {
    close({ErrorCode::connection_lost, "idle"});
  } else if (silent_for_ > options.dead_after) {
    close({ErrorCode::connection_lost, "the server is silent"});
  } else if (since_ping_ >= options.ping_interval && phase_ == Phase::open) {
    since_ping_ = {};
    send({FrameKind::ping});
  }
}

ClientConnection::PendingCalls ClientConnection::end() {
  client_.forget(*this);
  const std::lock_guard lock(calls_mutex_);
  phase_ = Phase::ended;
  reactor().cancel(deadline_timer_);
  return std::exchange(pending_, {});
}

void ClientConnection::on_close(const Failure& reason) {
  if (dialer_) dialer_->abort();
  const bool was_open = phase_ != Phase::connecting;
  Failure failure = reason;
  if (reason.code == ErrorCode::connection_lost || reason.code == ErrorCode::bad_reply) {
    failure.code = was_open ? ErrorCode::connection_lost : ErrorCode::unreachable;
  }
  failure.message = (was_open ? "lost the connection to " : "cannot connect to ") +
                    key_.address.to_string() + ": " + reason.message;
  if (failure.code == ErrorCode::connection_lost && !greeted_ && key_.identity.empty() &&
      !key_.address.is_unix()) {
    failure.message += " (it never greeted; if that port has TLS, the target needs credentials)";
  }
  const PendingCalls unanswered = end();
  if (client_.log().tracing()) {
    client_.log().write(LogLevel::trace, was_open && unanswered.empty()
                                             ? "client: closed the connection to " +
                                                   key_.address.to_string() + ": " + reason.message
                                             : "client: " + failure.message);
  }
  for (const auto& [id, pending] : unanswered) pending.call->on_failure(failure);
}

}  // namespace muster::ipc
