#include "jobtracker/service/input_relay.h"

#include <muster/common/errors.h>

#include "common/protocol/limits.h"

namespace muster::jobtracker {
namespace {

constexpr std::chrono::seconds longest_hold{5};
constexpr std::ptrdiff_t most_held_of_user = 1024;

}  // namespace

ipc::Future<OfferInputReply> InputRelay::offer(const std::string& user, InputPiece piece) {
  if (piece.data.size() > limits::input_piece_bytes) {
    throw ipc::RemoteError(errors::invalid_request, "a piece of input has at most 64 KiB");
  }
  return hold(offers_, user, std::move(piece));
}

ipc::Future<TaskCallReply> InputRelay::take(const std::string& owner, JobId job,
                                            std::uint64_t offset) {
  return hold(takers_, owner, {job, offset});
}

template <class Reply>
ipc::Future<Reply> InputRelay::hold(HeldCalls<Reply>& calls, const std::string& user,
                                    InputPiece piece) {
  const Key key{user, piece.job};
  answer(calls, key, {});
  const auto hers = std::distance(calls.lower_bound({user, JobId{}}),
                                  calls.upper_bound({user, JobId{UINT64_MAX}}));
  if (hers >= most_held_of_user) throw ipc::Unavailable("over 1,024 of your jobs wait for input");
  HeldCall<Reply>& call = calls[key];
  call.piece = std::move(piece);
  call.timer = timers_.schedule(longest_hold, [this, &calls, key] { answer(calls, key, {}); });
  ipc::Future<Reply> reply = call.reply.future();
  match(key);
  return reply;
}

template <class Reply>
void InputRelay::answer(HeldCalls<Reply>& calls, const Key& key, Reply reply) {
  const auto call = calls.extract(key);
  if (!call) return;
  timers_.cancel(call.mapped().timer);
  call.mapped().reply.set_value(std::move(reply));
}

/// The offer stays until the task asks for more, since the reply with the piece may get lost.
void InputRelay::match(const Key& key) {
  if (!offers_.contains(key) || !takers_.contains(key)) return;
  const InputPiece& piece = offers_.at(key).piece;
  const std::uint64_t wanted = takers_.at(key).piece.offset;
  if (wanted == piece.offset) answer(takers_, key, {.take_input = piece});
  if (wanted > piece.offset) answer(offers_, key, {.taken = true});
}

}  // namespace muster::jobtracker
