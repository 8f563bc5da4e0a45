#include "tasktracker/attempts/uploader.h"

#include <algorithm>
#include <cerrno>

#include <spdlog/spdlog.h>

#include <muster/common/errors.h>

#include "common/os/file_io.h"
#include "tasktracker/process/attempt_files.h"

namespace muster::tasktracker {
namespace {

constexpr std::uint64_t chunk_bytes = max_chunk_bytes / 2;
constexpr std::size_t chunks_under_way = 4;
constexpr Duration pause_after_failure = std::chrono::milliseconds{250};

std::string read_chunk(const OutputOwner& owner, const OutputExtent& extent, std::uint64_t offset) {
  const std::size_t size = std::min(chunk_bytes, extent.size - offset);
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
      if (found != uploads_.end() && !found->second.complete) uploads_.erase(found);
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
  Upload& upload = uploads_[key];
  upload.owner = owner;
  upload.extent = std::move(extent);
  upload.complete = complete;
  resume(key);
}

void Uploader::resume(const Key& key) {
  Upload& upload = uploads_.at(key);
  if (upload.active || !upload.error.empty() || upload.stored == upload.extent.size) return;
  upload.active = true;
  queue_.push_back(key);
}

void Uploader::after_batch() {
  while (under_way_ < chunks_under_way && !queue_.empty()) {
    const Key key = queue_.front();
    queue_.pop_front();
    if (const auto found = uploads_.find(key); found != uploads_.end()) {
      send_chunk(key, found->second);
    }
  }
}

void Uploader::send_chunk(const Key& key, Upload& upload) {
  PutOutputRequest request = request_for(upload.owner, key.second);
  request.offset = upload.stored;
  ++under_way_;
  try {
    request.data = read_chunk(upload.owner, upload.extent, upload.stored);
  } catch (const std::runtime_error& error) {
    upload.error = error.what();
    end_turn(key);
    return;
  }
  jobtracker_.async<&TransferProtocol::put_output>(std::move(request))
      .on_complete(main_thread(),
                   [this, key](const ipc::Future<PutOutputReply>& reply) { on_reply(key, reply); });
}

void Uploader::on_reply(const Key& key, const ipc::Future<PutOutputReply>& reply) {
  if (const auto found = uploads_.find(key); found != uploads_.end()) {
    Upload& upload = found->second;
    try {
      upload.stored = std::min(reply.get().next, upload.extent.size);
      last_failure_.clear();
    } catch (const std::exception& error) {
      upload.refused = is_of_type(error, errors::conflict);
      if (!upload.refused && !is_of_type(error, errors::not_found)) {
        if (std::exchange(last_failure_, error.what()) != error.what()) {
          spdlog::warn("cannot upload output, and will try again: {}", error.what());
        }
        // The upload counts as under way during the pause, which bounds the rate of retries.
        schedule(pause_after_failure, [this, key] { end_turn(key); });
        return;
      }
      upload.error = fmt::format("the jobtracker refused its output: {}", error.what());
      // Free the space now: a full disk would keep the result from being acknowledged.
      upload.owner.access.remove({stream_file(upload.owner.file_prefix, key.second)});
      if (upload.refused && !upload.complete) refused_(key.first, {key.second, upload.error});
    }
  }
  end_turn(key);
}

void Uploader::end_turn(const Key& key) {
  --under_way_;
  const auto found = uploads_.find(key);
  if (found == uploads_.end()) return;
  found->second.active = false;
  resume(key);
  if (found->second.complete) report_if_done(key.first);
}

void Uploader::report_if_done(AttemptId id) {
  std::string error;
  bool refused = false;
  for (const Stream stream : all_streams) {
    const auto found = uploads_.find({id, stream});
    if (found == uploads_.end()) continue;
    if (found->second.active) return;
    if (error.empty()) error = found->second.error;
    refused |= found->second.refused;
  }
  erase(id);
  done_(id, std::move(error), refused);
}

}  // namespace muster::tasktracker
