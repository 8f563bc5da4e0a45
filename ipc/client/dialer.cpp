#include "ipc/client/dialer.h"

#include <system_error>
#include <thread>

#include "ipc/base/time.h"

namespace muster::ipc {

Dialer::Dialer(const std::shared_ptr<Reactor>& reactor, Duration timeout_for_each,
               std::function<void(Outcome)> done)
    : reactor_(*reactor),
      reactor_if_alive_(reactor),
      timeout_for_each_(timeout_for_each),
      done_(std::move(done)) {}

void Dialer::dial(const Address& address) {
  if (address.is_unix()) {
    dial_unix(address);
  } else if (const auto ip = parse_ip(address)) {
    dial(std::vector{*ip});
  } else {
    resolve_in_background(address);
  }
}

void Dialer::dial_unix(const Address& address) {
  Descriptor socket;
  try {
    socket = connect_unix(address.path);
  } catch (const std::system_error& error) {
    const int code = error.code().value();
    finish(Failure{code == EAGAIN   ? ErrorCode::busy  // The backlog is full.
                   : code == EACCES ? ErrorCode::access_denied
                                    : ErrorCode::unreachable,
                   error.what()});
    return;
  }
  if (address.any_uid || peer_has_our_uid(socket)) {
    finish(std::move(socket));
  } else {
    finish(Failure{ErrorCode::access_denied, "another user's process listens there"});
  }
}

void Dialer::resolve_in_background(const Address& address) {
  // A lookup cannot be interrupted, and a silent name server must hold up neither other lookups nor
  // the end of the program. So each has a thread that nobody waits for.
  auto look_up_name = [address, reactor = reactor_if_alive_, weak = weak_from_this()] {
    std::vector<IpAddress> found;
    std::string error;
    try {
      found = resolve(address);
    } catch (const std::runtime_error& failure) {
      error = failure.what();
    }
    const auto alive = reactor.lock();
    if (!alive) return;
    alive->post([weak, found, error] {
      const auto self = weak.lock();
      if (!self || !self->done_) return;
      self->last_error_ = error;
      self->dial(found);
    });
  };
  try {
    std::thread(std::move(look_up_name)).detach();
  } catch (const std::system_error& error) {
    finish(Failure{ErrorCode::unreachable, error.what()});
  }
}

void Dialer::dial(std::vector<IpAddress> candidates) {
  candidates_ = std::move(candidates);
  try_next();
}

void Dialer::try_next() {
  while (tried_ < candidates_.size()) {
    try {
      socket_.emplace(reactor_, start_connect(candidates_[tried_++]));
    } catch (const std::runtime_error& error) {
      last_error_ = error.what();
      continue;
    }
    // The socket and the timer race, and the loser finds that the dialer has moved on.
    const auto end = [weak = weak_from_this(), attempt = tried_](bool timed_out) {
      const auto self = weak.lock();
      if (self && self->socket_ && self->tried_ == attempt) self->end_attempt(timed_out);
    };
    socket_->await_writable([end] { end(false); });
    timer_ = reactor_.schedule(time_after(timeout_for_each_), [end] { end(true); });
    return;
  }
  finish(Failure{ErrorCode::unreachable, last_error_});
}

void Dialer::end_attempt(bool timed_out) {
  reactor_.cancel(timer_);
  Descriptor socket = socket_->release();
  socket_.reset();
  // A busy reactor may come to the timer first, although the connection was made in time.
  const int error = timed_out && !is_connected(socket) ? ETIMEDOUT : connect_error(socket);
  if (error == 0) {
    finish(std::move(socket));
  } else {
    last_error_ = std::generic_category().message(error);
    try_next();
  }
}

void Dialer::finish(Outcome outcome) {
  if (const auto done = std::exchange(done_, nullptr)) done(std::move(outcome));
}

void Dialer::abort() {
  done_ = nullptr;
  socket_.reset();
  reactor_.cancel(timer_);
}

}  // namespace muster::ipc
