#include "tasktracker/attempts/uploader.h"

#include <algorithm>
#include <cerrno>

#include <spdlog/spdlog.h>

#include <muster/common/errors.h>

#include "common/os/file_io.h"
#include "tasktracker/process/attempt_files.h"

namespace muster::tasktracker {
namespace {

/// Of one stream. It leaves room in the window for the others.
constexpr std::size_t most_chunks_under_way = 6;
constexpr Duration pause_after_failure = std::chrono::milliseconds{250};

std::string read_chunk(const OutputOwner& owner, const OutputExtent& extent, std::uint64_t offset,
                       std::size_t size) {
  std::string chunk = extent.head.substr(std::min<std::uint64_t>(offset, extent.head.size()));
  if (chunk.size() >= size) return chunk;

  const std::filesystem::path path = stream_file(owner.file_prefix, extent.stream);
  const std::size_t from_head = chunk.size();
  chunk.resize(size);
  const std::span<char> rest = std::span{chunk}.subspan(from_head);
  if (read_at(owner.access.open(path).get(), offset + from_head - extent.head.size(), rest, path) <
      rest.size()) {
    errno = ENODATA;
    throw_errno("read", path);
  }
  return chunk;
}

PutOutputRequest request_for(const OutputOwner& owner, Stream stream) {
  return {.store = owner.store, .job = owner.job, .launch = owner.launch, .stream = stream};
}

bool is_of_type(const std::exception& error, std::string_view type) {
  const auto* remote = dynamic_cast<const ipc::RemoteError*>(&error);
  return remote && remote->type() == type;
}

}  // namespace

Uploader::Uploader(ipc::RpcService& service, Done done, Refused refused)
    : Endpoint(service, "uploader"), done_(std::move(done)), refused_(std::move(refused)) {}

void Uploader::connect(ipc::Target jobtracker) {
  // On a slow link a chunk takes as long as it takes; a dead peer is found by its silence.
  jobtracker.options = {.timeout = ipc::forever};
  run_async([this, target = std::move(jobtracker)] { jobtracker_ = {service(), target}; });
}

void Uploader::grow(OutputOwner owner, std::vector<OutputExtent> streams) {
  run_async([this, owner = std::move(owner), streams = std::move(streams)] {
    for (const OutputExtent& extent : streams) update(owner, extent, false);
  });
}

void Uploader::finish(OutputOwner owner, std::vector<OutputExtent> streams) {
  run_async([this, owner = std::move(owner), streams = std::move(streams)] {
    for (const OutputExtent& extent : streams) update(owner, extent, true);
    for (const Stream stream : all_streams) {
      const auto found = uploads_.find({owner.attempt, stream});
      if (found != uploads_.end() && !found->second->complete) uploads_.erase(found);
    }
    report_if_done(owner.attempt);
  });
}

void Uploader::abandon(AttemptId id) {
  run_async([this, id] { erase(id); });
}

void Uploader::discard(OutputOwner owner, Stream stream) {
  run_async([this, owner = std::move(owner), stream] {
    if (uploads_.erase({owner.attempt, stream}) == 0) return;
    // A chunk that arrives after this would leave a gap, and is not written.
    PutOutputRequest request = request_for(owner, stream);
    request.discard = true;
    static_cast<void>(jobtracker_.async<&TransferProtocol::put_output>(std::move(request)));
  });
}

void Uploader::erase(AttemptId id) {
  for (const Stream stream : all_streams) uploads_.erase({id, stream});
}

void Uploader::update(const OutputOwner& owner, OutputExtent extent, bool complete) {
  const Key key{owner.attempt, extent.stream};
  std::shared_ptr<Upload>& upload = uploads_[key];
  if (!upload) upload = std::make_shared<Upload>();
  upload->owner = owner;
  upload->extent = std::move(extent);
  upload->complete = complete;
  resume(key);
}

void Uploader::resume(const Key& key) {
  Upload& upload = *uploads_.at(key);
  if (upload.may_send() && !std::exchange(upload.queued, true)) queue_.push_back(key);
}

bool Uploader::Upload::may_send() const {
  if (!error.empty() || cursor.is_going_back() || cursor.offset() >= extent.size) return false;
  // Each chunk costs a sync, so a small one waits to see whether it grows.
  const bool is_full = complete || extent.size - cursor.offset() >= transfer_chunk_bytes;
  return cursor.chunks_under_way() < (is_full ? most_chunks_under_way : 1);
}

void Uploader::after_batch() {
  while (window_.has_room() && !queue_.empty()) {
    const Key key = queue_.front();
    queue_.pop_front();
    const auto found = uploads_.find(key);
    if (found == uploads_.end()) continue;
    const std::shared_ptr<Upload> upload = found->second;
    upload->queued = false;
    if (upload->may_send()) send_chunk(key, upload);
  }
}

void Uploader::send_chunk(const Key& key, const std::shared_ptr<Upload>& upload) {
  const std::uint64_t offset = upload->cursor.offset();
  const Chunk chunk{key, upload, offset,
                    std::min(transfer_chunk_bytes, upload->extent.size - offset)};
  upload->cursor.on_sent(chunk.size);
  window_.take(chunk.size);
  PutOutputRequest request = request_for(upload->owner, key.second);
  request.offset = offset;
  try {
    request.data = read_chunk(upload->owner, upload->extent, offset, chunk.size);
  } catch (const std::runtime_error& error) {
    upload->error = error.what();
    return end_chunk(chunk, offset);
  }
  jobtracker_.async<&TransferProtocol::put_output>(std::move(request))
      .on_complete(main_thread(), [this, chunk](const ipc::Future<PutOutputReply>& reply) {
        on_reply(chunk, reply);
      });
  resume(key);
}

void Uploader::on_reply(const Chunk& chunk, const ipc::Future<PutOutputReply>& reply) {
  const std::shared_ptr<Upload> upload = chunk.upload.lock();
  if (!upload || !upload->error.empty()) return end_chunk(chunk, chunk.offset);
  std::uint64_t next = chunk.offset;
  try {
    next = reply.get().next;
    last_failure_.clear();
  } catch (const std::exception& error) {
    upload->refused = is_of_type(error, errors::conflict);
    if (!upload->refused && !is_of_type(error, errors::not_found)) {
      if (std::exchange(last_failure_, error.what()) != error.what()) {
        spdlog::warn("cannot upload output, and will try again: {}", error.what());
      }
      // The chunk counts as under way during the pause, which bounds the rate of retries.
      schedule(pause_after_failure, [this, chunk] { end_chunk(chunk, chunk.offset); });
      return;
    }
    const auto [attempt, stream] = chunk.key;
    upload->error = fmt::format("the jobtracker refused its output: {}", error.what());
    // Free the space now: a full disk would keep the result from being acknowledged.
    upload->owner.access.remove({stream_file(upload->owner.file_prefix, stream)});
    if (upload->refused && !upload->complete) refused_(attempt, {stream, upload->error});
  }
  end_chunk(chunk, next);
}

void Uploader::end_chunk(const Chunk& chunk, std::uint64_t next) {
  window_.give_back(chunk.size);
  const std::shared_ptr<Upload> upload = chunk.upload.lock();
  if (!upload) return;
  upload->cursor.on_reply(chunk.offset + chunk.size, next);
  resume(chunk.key);
  if (upload->complete) report_if_done(chunk.key.first);
}

void Uploader::report_if_done(AttemptId id) {
  std::string error;
  bool refused = false;
  for (const Stream stream : all_streams) {
    const auto found = uploads_.find({id, stream});
    if (found == uploads_.end()) continue;
    const Upload& upload = *found->second;
    if (upload.cursor.chunks_under_way() > 0 || upload.may_send()) return;
    if (error.empty()) error = upload.error;
    refused |= upload.refused;
  }
  erase(id);
  done_(id, std::move(error), refused);
}

}  // namespace muster::tasktracker
