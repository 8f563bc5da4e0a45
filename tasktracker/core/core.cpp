/// The tasktracker's session: registering, losing the link, and stopping.
#include "tasktracker/core/core.h"

#include <algorithm>
#include <utility>

namespace muster::tasktracker {

Core::Core(CoreOptions options, Instant now)
    : options_(std::move(options)),
      random_(options_.seed),
      session_(SessionId{random_() | 1}),
      link_(random_(), now),
      ledger_(options_.info.capacity, options_.info.units),
      started_(now) {}

Effects Core::advance(Instant now) {
  check_limits(now);
  end_holds(now);
  expire_waiting(now);
  start_waiting(now);
  tend_queues();
  if (stopping_) advance_shutdown(now);
  if (!effects_.exit) {
    if (link_.state() == Link::State::down && now >= link_.redial_at()) register_now(now);
    send_heartbeats(now);
    effects_.deadline = next_deadline(now);
  }
  return std::exchange(effects_, {});
}

void Core::register_now(Instant now) {
  RegisterRequest request{.session = session_,
                          .link = link_.dial(),
                          .store = store_,
                          .previous_session = options_.previous_session,
                          .info = options_.info,
                          .kept = {kept_.begin(), kept_.end()}};
  if (options_.time_limit) {
    request.time_left = std::max(Duration{}, started_ + *options_.time_limit - now);
  }
  programs_.clear();
  map_sources_.clear();
  histories_.clear();
  given_back_.clear();  // A launch that is not listed counts as given back.
  for (const auto& [id, attempt] : attempts_) {
    if (attempt.interruption == Interruption::disowned) continue;
    request.launches.push_back(attempt.launch.id);
    if (attempt.stage >= Stage::running) report(attempt, now);
  }
  effects_.registration = std::move(request);
}

void Core::on_registered(std::uint64_t link, const RegisterReply& reply, Instant now) {
  if (!link_.is_current(link) || link_.up()) return;
  name_taken_since_.reset();
  if (store_ != StoreId{} && store_ != reply.store) {
    start_new_session(now);
    return;
  }
  store_ = reply.store;
  link_.on_registered(reply.interval);
  if (stopping_) stopping_->unreachable = false;
}

void Core::start_new_session(Instant now) {
  for (auto next = attempts_.begin(); next != attempts_.end();) disown((next++)->second);
  for (const JobId job : std::exchange(kept_, {})) effects_.release.push_back(job);
  with_map_output_.clear();
  options_.previous_session = std::exchange(session_, SessionId{random_() | 1});
  store_ = {};
  lose_link(now);
  link_.redial_now(now);
}

void Core::on_name_taken(std::uint64_t link, Instant now) {
  if (!link_.is_current(link)) return;
  const Instant since = name_taken_since_.value_or(now);
  if (now - since >= name_taken_timeout && !stopping_) stop(StopReason::name_taken, now);
  on_call_failed(link, now);
  name_taken_since_ = since;
}

void Core::on_heartbeat_reply(std::uint64_t link, std::uint64_t sequence, HeartbeatReply reply,
                              Instant now) {
  if (!link_.is_current(link) || !link_.up()) return;
  if (reply.register_again) {
    lose_link(now);
    return;
  }
  link_.on_answered(sequence);
  for (Actions& actions : reply.actions) {
    if (link_.accept_actions(actions.number)) apply(std::move(actions), now);
  }
  if (stopping_ && sequence == stopping_->leaving_sequence) stopping_->left = true;
}

void Core::on_call_failed(std::uint64_t link, Instant now) {
  if (!link_.is_current(link)) return;
  if (stopping_ && !link_.up()) stopping_->unreachable = true;
  name_taken_since_.reset();
  lose_link(now);
}

void Core::lose_link(Instant now) {
  link_.on_failed(now);
  if (!stopping_) return;
  // After the `leaving` heartbeat, registering again would only bring the tasktracker back.
  if (stopping_->leaving_sequence != 0) stopping_->unreachable = true;
  stopping_->leaving_sequence = 0;
}

void Core::check_limits(Instant now) {
  if (stopping_) return;
  if (!attempts_.empty() || !with_map_output_.empty()) {
    idle_since_.reset();
  } else if (!idle_since_) {
    idle_since_ = now;
  }
  if (options_.time_limit && now >= started_ + *options_.time_limit) {
    stop(StopReason::time_limit, now);
  } else if (options_.idle_timeout && idle_since_ && now >= *idle_since_ + *options_.idle_timeout) {
    stop(StopReason::idle, now);
  }
}

void Core::stop(StopReason reason, Instant now) {
  const Duration grace = stopping_ ? Duration{} : stop_grace;
  if (!stopping_) {
    // If it never registered, there is no jobtracker to tell.
    const bool alone = store_ == StoreId{} && link_.state() == Link::State::down;
    stopping_ = Stopping{.reason = reason, .unreachable = alone};
    link_.redial_now(now);
    report_by(now);
  }
  stopping_->signalled |= reason == StopReason::signal;
  stopping_->grace_ends = now + grace;
  for (auto next = attempts_.begin(); next != attempts_.end();) {
    Attempt& attempt = (next++)->second;
    if (attempt.stage == Stage::waiting) {
      give_back(attempt, now);
    } else if (attempt.stage <= Stage::running) {
      interrupt(attempt, Interruption::returned, grace);
    }
  }
}

void Core::advance_shutdown(Instant now) {
  bool uploading = false;
  for (auto& [id, attempt] : attempts_) {
    if (attempt.stage != Stage::uploading) continue;
    if (now < stopping_->grace_ends) {
      uploading = true;
    } else {
      drop_output(attempt, AttemptState::returned,
                  "the tasktracker stopped before the output was stored");
      finish(attempt, now);
    }
  }
  if (running_ > 0) return;
  if (!uploading && !stopping_->exit_by) stopping_->exit_by = now + shutdown_timeout;
  effects_.exit = stopping_->left || stopping_->unreachable ||
                  (stopping_->exit_by && now >= *stopping_->exit_by);
}

std::optional<StopReason> Core::stop_reason() const {
  return stopping_ ? std::optional{stopping_->reason} : std::nullopt;
}

std::optional<Instant> Core::next_deadline(Instant now) const {
  std::optional<Instant> earliest;
  const auto consider = [&](Instant instant) {
    if (!earliest || instant < *earliest) earliest = instant;
  };
  if (link_.state() == Link::State::down) consider(link_.redial_at());
  if (reports_due_ && *reports_due_ > now) consider(*reports_due_);
  if (!holds_.empty()) consider(holds_.begin()->first);
  if (!progress_due_.empty()) consider(progress_due_.begin()->first);
  for (const auto* queue : {&waiting_, &spares_}) {
    if (!queue->empty()) consider(attempts_.at(*queue->begin()).arrived + launch_wait_timeout);
  }
  if (stopping_) {
    if (stopping_->grace_ends > now) consider(stopping_->grace_ends);
    if (stopping_->exit_by) consider(*stopping_->exit_by);
  } else {
    if (options_.time_limit) consider(started_ + *options_.time_limit);
    if (options_.idle_timeout && idle_since_) consider(*idle_since_ + *options_.idle_timeout);
  }
  return earliest;
}

}  // namespace muster::tasktracker
