#include "jobclient/library/read_ahead.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace muster::jobclient {
namespace {

auto chunk_named_by(const GetOutputRequest& request) {
  return std::tie(request.job, request.task, request.attempt, request.stream, request.offset,
                  request.from_files);
}

}  // namespace

void ReadAhead::expect(GetOutputRequest first, std::uint64_t end) {
  if (first.offset < end) expected_.push_back({first, end});
}

void ReadAhead::ask_ahead() {
  while (!expected_.empty() && window_.has_room()) {
    auto& [next, end] = expected_.front();
    next.limit = std::min(transfer_chunk_bytes, end - next.offset);
    asked_.push_back({next, client_.begin_get_output(next)});
    window_.take(next.limit);
    next.offset += next.limit;
    if (next.offset == end) expected_.pop_front();
  }
}

GetOutputReply ReadAhead::read(GetOutputRequest request) {
  ask_ahead();
  const auto found = std::ranges::find_if(asked_, [&request](const Asked& asked) {
    return chunk_named_by(asked.request) == chunk_named_by(request);
  });
  if (found == asked_.end()) {
    request.limit = std::min(request.limit, transfer_chunk_bytes);
    return client_.get_output(request);
  }
  const JobClient::Pending<GetOutputReply> reply = std::move(found->reply);
  for (auto done = asked_.begin(); done <= found; ++done) window_.give_back(done->request.limit);
  asked_.erase(asked_.begin(), found + 1);
  return reply();
}

GetOutputReply ReadAhead::read_on(const GetOutputRequest& request) {
  if (request.offset == transfer_chunk_bytes) expect(request, INT64_MAX);
  return read(request);
}

void ReadAhead::clear() {
  expected_.clear();
  asked_.clear();
  window_ = {};
}

}  // namespace muster::jobclient
