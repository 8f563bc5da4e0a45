#include "jobtracker/store/blobs/shipped_files.h"

#include <atomic>
#include <utility>

#include "common/job/shipping_check.h"
#include "common/os/random.h"
#include "common/os/sha256.h"
#include "common/text/text.h"
#include "jobtracker/base/request.h"

namespace muster::jobtracker {
namespace {

constexpr auto reservation_lifetime = std::chrono::hours{24};
/// Further clients share one reservation, which only expires.
constexpr std::size_t most_reservations_per_file = 64;
constexpr std::uint64_t further_clients = UINT64_MAX;

constexpr auto upload_timeout = std::chrono::minutes{2};
constexpr std::size_t most_uploads = 1000;
constexpr const char* incoming_folder = "files/incoming";

/// Well within a call's timeout. A file that cannot be checked by then is asked for again.
constexpr auto verify_timeout = std::chrono::minutes{2};
constexpr std::uint64_t verify_chunk_bytes = 1 << 20;

auto steady_now() { return std::chrono::steady_clock::now(); }

}  // namespace

struct ShippedFiles::Upload {
  explicit Upload(bool of_stored_file) : replaces(of_stored_file) {}

  const bool replaces;
  const std::string blob = fmt::format("{}/{}", incoming_folder, random_hex(16));
  std::atomic<Time> last_chunk = steady_now();

  std::mutex mutex;
  Sha256 hash;
  std::uint64_t size = 0;
  bool ended = false;
};

std::string shipped_blob(const std::string& hash) {
  if (!is_sha256(hash)) throw Refusal(errors::invalid_request, quote(hash) + " is not a SHA-256");
  return fmt::format("{}/{}", files_name, hash);
}

Refusal not_uploaded(const std::string& hash) {
  return {errors::not_found, fmt::format("the file {} has not been uploaded", hash)};
}

std::vector<std::string> ShippedFiles::hashes() const {
  std::vector<std::string> all;
  for (const Blobs::Walk next = blobs_.walk(files_name); const auto blob = next();) {
    std::string name = blob->name.substr(blob->name.find('/') + 1);
    if (is_sha256(name)) all.push_back(std::move(name));
  }
  return all;
}

/// A file is not reported before its name is synced.
std::vector<std::optional<std::uint64_t>> ShippedFiles::sizes_of(
    const std::vector<std::string>& hashes) {
  std::vector<std::string> names;
  names.reserve(hashes.size());
  for (const std::string& hash : hashes) names.push_back(shipped_blob(hash));
  auto sizes = blobs_.sizes(names);
  std::unique_lock lock(renaming_mutex_);
  for (const std::string& hash : hashes)
    renamed_.wait(lock, [&] { return !renaming_.contains(hash); });
  return sizes;
}

void ShippedFiles::give_name(const std::string& blob, const std::string& hash) {
  std::unique_lock lock(renaming_mutex_);
  const auto mark = renaming_.insert(hash);
  lock.unlock();
  const std::shared_ptr<void> unmark(nullptr, [&](void* /*nothing*/) {
    lock.lock();
    renaming_.erase(mark);
    renamed_.notify_all();
  });
  blobs_.rename(blob, shipped_blob(hash));
}

std::string ShippedFiles::read(const std::string& hash, std::uint64_t offset,
                               std::uint64_t limit) const {
  const auto refusal = [&](const char* type, std::string_view symptom) {
    return Refusal(type, fmt::format("the jobtracker's copy {} is damaged: {}; submit any job with "
                                     "the file to replace it, and then `jobclient retry` this one",
                                     describe(hash), symptom));
  };
  try {
    if (auto data = blobs_.read(shipped_blob(hash), offset, limit)) return std::move(*data);
  } catch (const DamageError& error) {
    throw refusal(errors::damaged, error.what());
  }
  throw refusal(errors::not_found, "it is missing");
}

std::string ShippedFiles::describe(const std::string& hash) const {
  return blobs_.describe(shipped_blob(hash));
}

bool ShippedFiles::is_intact(const std::string& hash, Time deadline) const {
  Sha256 found;
  try {
    for (std::uint64_t offset = 0; steady_now() < deadline; offset += verify_chunk_bytes) {
      const std::string data = read(hash, offset, verify_chunk_bytes);
      found.add(data);
      if (data.size() < verify_chunk_bytes) return found.finish() == hash;
    }
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): it is missing or unreadable.
  }
  return false;
}

// Claims.

void ShippedFiles::reserve(const std::string& hash, std::uint64_t client) {
  const std::lock_guard lock(claims_->mutex);
  claims_->marked_unused.erase(hash);
  auto& clients = claims_->reservations[hash];
  clients[clients.size() < most_reservations_per_file ? client : further_clients] = steady_now();
}

std::vector<bool> ShippedFiles::reserve_if_present(const std::vector<std::string>& hashes,
                                                   std::uint64_t client) {
  const std::shared_lock names(names_mutex_);
  std::vector<bool> here;
  for (const auto& size : sizes_of(hashes)) {
    if (size) reserve(hashes[here.size()], client);
    here.push_back(size.has_value());
  }
  return here;
}

std::vector<std::string> ShippedFiles::find(const std::vector<std::string>& hashes,
                                            std::uint64_t client) {
  const std::vector<bool> here = reserve_if_present(hashes, client);
  const Time deadline = steady_now() + verify_timeout;
  std::vector<std::string> missing;
  for (std::size_t place = 0; place < hashes.size(); ++place) {
    if (!here[place] || !is_intact(hashes[place], deadline)) missing.push_back(hashes[place]);
  }
  return missing;
}

std::shared_ptr<void> ShippedFiles::hold(std::vector<std::string> hashes, std::uint64_t client) {
  const std::shared_lock names(names_mutex_);
  const auto sizes = sizes_of(hashes);
  for (std::size_t place = 0; place < hashes.size(); ++place) {
    if (!sizes[place]) throw not_uploaded(hashes[place]);
  }
  const std::lock_guard lock(claims_->mutex);
  for (const std::string& hash : hashes) {
    claims_->marked_unused.erase(hash);
    claims_->held.insert(hash);
    auto& clients = claims_->reservations[hash];
    clients.erase(client);
    if (clients.empty()) claims_->reservations.erase(hash);
  }
  return {nullptr, [claims = claims_, hashes = std::move(hashes)](void* /*nothing*/) {
            const std::lock_guard claims_lock(claims->mutex);
            for (const std::string& hash : hashes) claims->held.erase(claims->held.find(hash));
          }};
}

bool ShippedFiles::mark_unused(const std::string& hash) {
  const std::lock_guard lock(claims_->mutex);
  if (claims_->reservations.contains(hash) || claims_->held.contains(hash)) return false;
  claims_->marked_unused.insert(hash);
  return true;
}

void ShippedFiles::remove_if_unused(const std::string& hash) {
  const std::lock_guard names(names_mutex_);
  if (const std::lock_guard lock(claims_->mutex); claims_->marked_unused.erase(hash) == 0) return;
  blobs_.remove(shipped_blob(hash));
}

void ShippedFiles::expire() {
  const Time now = steady_now();
  {
    const std::scoped_lock lock(claims_->mutex, uploads_mutex_);
    for (auto& entry : claims_->reservations) {
      std::erase_if(entry.second, [now](const auto& client) {
        return now - client.second > reservation_lifetime;
      });
    }
    std::erase_if(claims_->reservations, [](const auto& entry) { return entry.second.empty(); });
    std::erase_if(uploads_, [now](const auto& entry) {
      return now - entry.second->last_chunk.load() > upload_timeout;
    });
  }
  remove_stray_uploads();
}

// Uploads.

void ShippedFiles::remove_stray_uploads() {
  std::set<std::string> stray;
  for (const Blobs::Walk next = blobs_.walk(incoming_folder); const auto blob = next();) {
    stray.insert(blob->name);
  }
  {
    const std::lock_guard lock(uploads_mutex_);
    for (const auto& entry : uploads_) stray.erase(entry.second->blob);
  }
  for (const std::string& name : stray) blobs_.remove(name);
}

std::shared_ptr<ShippedFiles::Upload> ShippedFiles::upload_under_way(const UploadId& id) {
  const std::lock_guard lock(uploads_mutex_);
  const auto found = uploads_.find(id);
  return found == uploads_.end() ? nullptr : found->second;
}

std::shared_ptr<ShippedFiles::Upload> ShippedFiles::begin_upload(const UploadId& id,
                                                                 bool replaces) {
  const std::lock_guard lock(uploads_mutex_);
  if (const auto found = uploads_.find(id); found != uploads_.end()) return found->second;
  if (uploads_.size() >= most_uploads) {
    throw Refusal(errors::conflict,
                  fmt::format("{} uploads are under way, which is the most", most_uploads));
  }
  return uploads_[id] = std::make_shared<Upload>(replaces);
}

void ShippedFiles::abandon(const UploadId& id) {
  std::unique_lock uploads(uploads_mutex_);
  const auto entry = uploads_.extract(id);
  uploads.unlock();
  if (!entry) return;
  Upload& upload = *entry.mapped();
  const std::lock_guard lock(upload.mutex);
  upload.ended = true;
  try {
    blobs_.remove(upload.blob);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): expire() tries again.
  }
}

ShippedFiles::Progress ShippedFiles::append(Upload& upload, const PutFileRequest& chunk,
                                            const Sender& sender) {
  const std::lock_guard lock(upload.mutex);
  if (upload.ended) return {};
  if (chunk.offset != upload.size) return {upload.size};
  upload.ended = true;  // Unless all goes well, and more is to come.
  upload.last_chunk = steady_now();
  upload.size += chunk.data.size();
  if (blobs_.write(upload.blob, chunk.offset, chunk.data, Blobs::Sync::later) != upload.size) {
    throw Refusal(errors::conflict, "the start of the upload has been lost; send the file again");
  }
  upload.hash.add(chunk.data);
  if (upload.size < chunk.size) {
    upload.ended = false;
    return {upload.size};
  }

  if (upload.hash.finish() != chunk.sha256) {
    throw Refusal(
        errors::invalid_request,
        "the file's bytes do not have the hash that was announced; did it change meanwhile?");
  }
  const std::shared_lock names(names_mutex_);
  give_name(upload.blob, chunk.sha256);
  reserve(chunk.sha256, sender.client);
  const std::lock_guard uploads(uploads_mutex_);
  uploads_.erase({sender.user, chunk.upload});
  return {chunk.size, true};
}

ShippedFiles::Progress ShippedFiles::put(const PutFileRequest& chunk, const Sender& sender) {
  if (chunk.offset > chunk.size || chunk.data.size() > chunk.size - chunk.offset) {
    throw Refusal(errors::invalid_request, "the chunk reaches past the file's end");
  }
  const UploadId id{sender.user, chunk.upload};
  auto upload = upload_under_way(id);
  const bool here =
      !sender.must_send_all && reserve_if_present({chunk.sha256}, sender.client).front();
  // A file that has come since this upload began was checked on its way in.
  if (here &&
      (upload ? !upload->replaces : is_intact(chunk.sha256, steady_now() + verify_timeout))) {
    abandon(id);
    return {chunk.size, true};
  }
  if (!upload && chunk.offset == 0) upload = begin_upload(id, here);
  try {
    return upload ? append(*upload, chunk, sender) : Progress{};
  } catch (...) {
    abandon(id);
    throw;
  }
}

}  // namespace muster::jobtracker
