#include "jobtracker/core/trackers/link.h"

#include <algorithm>
#include <utility>

#include "common/protocol/message_size.h"

namespace muster::jobtracker {
namespace {

/// A reply holds about this much, or one program or item if that is larger.
constexpr std::size_t reply_bytes = 4 << 20;

void answer_if_held(Reply<HeartbeatReply>& heartbeat, HeartbeatReply reply = {}) {
  if (heartbeat) std::exchange(heartbeat, nullptr)(std::move(reply));
}

}  // namespace

void Link::accept(const Heartbeat& heartbeat) {
  sequence = heartbeat.sequence;
  answer_if_held(earlier);
  earlier = std::exchange(held, nullptr);
  if (heartbeat.presence == Presence::leaving) answer_if_held(earlier);
  while (!unapplied.empty() &&
         unapplied.front().actions.number <= std::min(heartbeat.applied, last_sent)) {
    unapplied.pop_front();
  }
}

void Link::enqueue(Actions all) {
  const auto begin_piece = [this]() -> Actions& {
    return unapplied.emplace_back(Actions{.number = ++last_numbered}).actions;
  };
  const auto append = [&]<class T>(std::vector<T> Actions::* list) {
    for (T& element : all.*list) {
      const std::size_t bytes = estimated_size(element);
      if (unapplied.back().bytes > 0 && unapplied.back().bytes + bytes > reply_bytes) begin_piece();
      unapplied.back().bytes += bytes;
      (unapplied.back().actions.*list).push_back(std::move(element));
    }
  };

  Actions& first = begin_piece();
  first.release = std::move(all.release);
  first.forget_programs = all.forget_programs;
  append(&Actions::programs);
  append(&Actions::launches);
  Actions& last = unapplied.back().actions;
  last.give_back = std::move(all.give_back);
  last.kills = std::move(all.kills);
  last.commit = std::move(all.commit);
  last.acknowledge = std::move(all.acknowledge);
  last.shut_down = all.shut_down;
  last.reads = std::move(all.reads);
  append(&Actions::meetings);
  append(&Actions::adjustments);
}

HeartbeatReply Link::take_reply() {
  HeartbeatReply reply;
  std::size_t bytes = 0;
  for (const Piece& piece : unapplied) {
    if (!reply.actions.empty() && bytes + piece.bytes > reply_bytes) break;
    bytes += piece.bytes;
    reply.actions.push_back(piece.actions);
    last_sent = std::max(last_sent, piece.actions.number);
  }
  return reply;
}

void Link::answer() {
  answer_if_held(earlier);
  if (held) answer_if_held(held, take_reply());
}

void Link::tell_to_register_again() {
  answer_if_held(earlier, {.register_again = true});
  answer_if_held(held, {.register_again = true});
}

void Link::send_news() {
  if (last_sent == last_numbered) return;
  if (!earlier) return answer();
  answer_if_held(earlier, take_reply());
  // What did not fit follows once a new heartbeat has reported this much as applied.
  if (last_sent < last_numbered) answer_if_held(held);
}

}  // namespace muster::jobtracker
