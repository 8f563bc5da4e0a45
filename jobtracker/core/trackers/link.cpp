#include "jobtracker/core/trackers/link.h"

#include <algorithm>
#include <utility>

#include "common/protocol/message_size.h"

namespace muster::jobtracker {
namespace {

/// A reply holds about this much, or one program or item if that is larger.
constexpr std::size_t reply_bytes = 4 << 20;

}  // namespace

void Link::accept(const Heartbeat& heartbeat) {
  sequence = heartbeat.sequence;
  if (held) std::exchange(held, nullptr)(HeartbeatReply{});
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

void Link::answer() {
  if (!held) return;
  HeartbeatReply reply;
  std::size_t bytes = 0;
  for (const Piece& piece : unapplied) {
    if (!reply.actions.empty() && bytes + piece.bytes > reply_bytes) break;
    bytes += piece.bytes;
    reply.actions.push_back(piece.actions);
    last_sent = std::max(last_sent, piece.actions.number);
  }
  std::exchange(held, nullptr)(std::move(reply));
}

void Link::send_news() {
  if (last_sent < last_numbered) answer();
}

}  // namespace muster::jobtracker
