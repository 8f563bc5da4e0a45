#include "tasktracker/shipping/file_source.h"

#include <chrono>
#include <thread>

#include <spdlog/spdlog.h>

#include "common/protocol/transfer_window.h"
#include "tasktracker/shipping/interruption.h"

namespace muster::tasktracker {
namespace {

/// Between two tries, and the longest that a stop goes unnoticed.
constexpr std::chrono::milliseconds fetch_pause{100};

}  // namespace

void FileSource::connect(ipc::Target jobtracker) {
  // On a slow link a chunk takes as long as it takes; a dead peer is found by its silence.
  jobtracker.options = {.timeout = ipc::forever, .retry = ipc::RetryPolicy::never()};
  const std::scoped_lock lock{mutex_};
  jobtracker_ = {service_, jobtracker};
}

ipc::Proxy<TransferProtocol> FileSource::jobtracker() {
  const std::scoped_lock lock{mutex_};
  return jobtracker_;
}

std::string FileSource::read(const std::string& sha256, std::uint64_t offset,
                             const std::stop_token& stop) {
  for (bool warned = false;; warned = true) {
    const ipc::Proxy<TransferProtocol> proxy = jobtracker();
    auto reply = proxy.async<&TransferProtocol::get_file>({sha256, offset, transfer_chunk_bytes});
    while (!reply.wait_for(fetch_pause)) throw_if_stopped(stop);
    try {
      return std::move(reply).get().data;
    } catch (const ipc::RemoteError&) {
      throw;
    } catch (const ipc::Error& error) {
      if (!warned) spdlog::warn("cannot fetch a file, and will try again: {}", error.what());
    }
    std::this_thread::sleep_for(fetch_pause);
    throw_if_stopped(stop);
  }
}

}  // namespace muster::tasktracker
