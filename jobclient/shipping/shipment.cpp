#include "jobclient/shipping/shipment.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include <fcntl.h>

#include "common/os/file_io.h"
#include "common/os/random.h"
#include "common/os/sha256.h"
#include "common/protocol/transfer_window.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/cli/interrupt.h"
#include "jobclient/display/progress_bar.h"

namespace muster::jobclient {
namespace {

/// Small enough to be hashed while it is still in the processor's cache.
constexpr std::uint64_t hashed_at_once = 256 << 10;
constexpr std::uint64_t hashed_between_displays = 64 << 20;

}  // namespace

LocalFile::LocalFile(std::filesystem::path path) : path_(std::move(path)) {
  if (::stat(path_.c_str(), &status_) != 0) throw_errno("read", path_);
  if (!S_ISREG(status_.st_mode)) {
    throw UsageError(quote(path_.native()) + " is not a regular file, so it cannot be shipped");
  }
}

void LocalFile::read(std::uint64_t offset, std::string& bytes) const {
  const Descriptor file = open_file(path_, O_RDONLY | O_NONBLOCK);
  if (read_at(file.get(), offset, bytes, path_) < bytes.size()) throw_changed();
  struct stat now{};
  if (::fstat(file.get(), &now) != 0) throw_errno("read", path_);
  if (now.st_ino != status_.st_ino || now.st_size != status_.st_size ||
      now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec) {
    throw_changed();
  }
}

void LocalFile::throw_changed() const {
  throw UsageError(quote(path_.native()) +
                   " changed while it was being shipped, so no job was made; "
                   "submit again once nothing writes to it");
}

/// Sends the contents that the jobtracker lacks, without waiting for each chunk's reply.
class Shipment::Upload {
 public:
  Upload(const Shipment& shipment, JobClient& client, const std::vector<std::string>& hashes)
      : console_(shipment.console_), client_(client) {
    for (const std::string& hash : hashes) {
      const Content& content = shipment.contents_.at(hash);
      unsent_.push_back(&files_.emplace_back(File{hash, &content}));
      total_ += content.size;
    }
  }

  void run() {
    while (!unsent_.empty() || !sent_.empty()) {
      if (!unsent_.empty() && window_.has_room()) {
        send_chunk();
      } else {
        await_oldest();
      }
    }
    console_.clear_progress();
  }

 private:
  struct File {
    std::string hash;
    const Content* content;
    std::uint64_t upload = random_number();
    UploadCursor cursor;
    std::uint64_t confirmed = 0;
    bool is_unsent = true;  ///< It stands in `unsent_`.
    bool is_stored = false;
  };
  struct Chunk {
    File* file;
    std::uint64_t size;
    std::uint64_t end;
    JobClient::Pending<PutFileReply> reply;
  };

  void send_chunk() {
    File& file = *unsent_.front();
    const Content& content = *file.content;
    const std::uint64_t offset = file.cursor.offset();
    const std::uint64_t size = std::min(transfer_chunk_bytes, content.size - offset);
    const bool waits = file.is_stored || file.cursor.is_going_back();
    if (waits || offset + size == content.size) {
      file.is_unsent = false;
      unsent_.pop_front();
    }
    if (waits) return;
    PutFileRequest chunk{file.upload, file.hash, content.size, offset, std::string(size, '\0')};
    content.file.read(content.offset + offset, chunk.data);
    sent_.push_back({&file, size, offset + size, client_.begin_put_file(std::move(chunk))});
    file.cursor.on_sent(size);
    window_.take(size);
  }

  void await_oldest() {
    const Chunk chunk = std::move(sent_.front());
    sent_.pop_front();
    File& file = *chunk.file;
    const std::uint64_t next = chunk.reply().next;
    window_.give_back(chunk.size);
    file.cursor.on_reply(chunk.end, next);
    if (file.is_stored) return;
    file.is_stored = next >= file.content->size;
    // Goes down, by wrapping, if the jobtracker has restarted.
    confirmed_ += next - std::exchange(file.confirmed, next);
    show_transfer(console_, "shipping", confirmed_, total_);
    if (!file.is_stored && file.cursor.chunks_under_way() == 0 &&
        !std::exchange(file.is_unsent, true)) {
      unsent_.push_back(&file);
    }
  }

  Console& console_;
  JobClient& client_;
  std::deque<File> files_;
  std::deque<File*> unsent_;
  std::deque<Chunk> sent_;
  TransferWindow window_;
  std::uint64_t total_ = 0;
  std::uint64_t confirmed_ = 0;
};

ShippedFile Shipment::add(const std::filesystem::path& path, std::uint64_t offset,
                          std::uint64_t length) {
  const LocalFile& file = files_.try_emplace(path, path).first->second;
  if (offset > file.size()) file.throw_changed();
  const std::uint64_t size = std::min(length, file.size() - offset);
  std::string& hash = hashes_[{path, offset, size}];
  if (hash.empty()) {
    Sha256 hasher;
    std::string bytes;
    for (std::uint64_t done = 0; done < size;) {
      bytes.resize(std::min(hashed_at_once, size - done));
      file.read(offset + done, bytes);
      hasher.add(bytes);
      done += bytes.size();
      if (done % hashed_between_displays == 0) show_transfer(console_, "reading", done, size);
    }
    console_.clear_progress();
    hash = hasher.finish();
    contents_.try_emplace(hash, Content{file, offset, size});
  }
  return {.sha256 = hash, .size = size, .executable = file.is_executable()};
}

void Shipment::send(JobClient& client) const {
  if (contents_.empty()) return;
  const Interrupt interrupt(
      [this] { console_.warn_now("interrupted while shipping files; no job was made"); });
  std::vector<std::string> hashes;
  hashes.reserve(contents_.size());
  for (const auto& entry : contents_) hashes.push_back(entry.first);
  Upload(*this, client, client.find_missing_files(hashes)).run();
}

}  // namespace muster::jobclient
