/// The files that jobs ship: the blobs `files/SHA256`. A file gets that name only once it is
/// complete, checked and synced. The store knows which jobs use a file; this class protects it from
/// deletion between its upload and the commit of its job. The BlobThread owns it. Any thread may
/// use it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>

#include <muster/common/transfer_messages.h>

#include "jobtracker/base/file_names.h"
#include "jobtracker/base/request.h"
#include "jobtracker/store/blobs/blobs.h"

namespace muster::jobtracker {

/// The blob's name. Throws Refusal if `hash` is not a SHA-256.
std::string shipped_blob(const std::string& hash);
Refusal not_uploaded(const std::string& hash);

/// It throws Refusal for a bad request, and what Blobs throws. `client` is the id that calls carry.
class ShippedFiles {
 public:
  struct Sender {
    std::uint64_t client = 0;
    std::string user;            ///< Each user's uploads have ids of their own.
    bool must_send_all = false;  ///< Even if the file is here already.
  };
  struct Progress {
    std::uint64_t next = 0;  ///< Where the next chunk starts.
    bool is_stored = false;  ///< Which `next` cannot tell, since the sender chooses the size.
  };

  explicit ShippedFiles(Blobs& blobs) : blobs_(blobs) {}

  /// Returns the hashes whose files are missing or damaged, for which it reads every file. The
  /// files that exist are reserved for the client for a day.
  std::vector<std::string> find(const std::vector<std::string>& hashes, std::uint64_t client);

  /// A complete file replaces the stored one, and is reserved as by find().
  Progress put(const PutFileRequest& chunk, const Sender& sender);

  /// The caller must check the hash. Throws Refusal if the file is missing or unreadable.
  std::string read(const std::string& hash, std::uint64_t offset, std::uint64_t limit) const;
  std::string describe(const std::string& hash) const;

  /// Protects a job's files while the token lives, and ends this client's reservations of them.
  /// Throws Refusal if one is missing.
  std::shared_ptr<void> hold(std::vector<std::string> hashes, std::uint64_t client);

  // A file is deleted in two steps. The first does not block, so the store's thread can take it
  // before any other job is committed.

  /// For a file that no job uses. A reservation or a hold, now or before the second step, keeps it.
  /// Returns whether it is marked.
  bool mark_unused(const std::string& hash);
  void remove_if_unused(const std::string& hash);

  /// Drops expired reservations, stalled uploads, and uploads left by an earlier start.
  void expire();

  /// The hashes of all stored files.
  std::vector<std::string> hashes() const;

 private:
  using Time = std::chrono::steady_clock::time_point;
  using UploadId = std::pair<std::string, std::uint64_t>;
  struct Upload;

  /// Shared with the tokens, which may outlive this object.
  struct Claims {
    std::mutex mutex;  ///< Never held while waiting for the blobs.
    std::map<std::string, std::map<std::uint64_t, Time>> reservations;  ///< By client: since when.
    std::multiset<std::string> held;
    std::set<std::string> marked_unused;
  };

  std::vector<std::optional<std::uint64_t>> sizes_of(const std::vector<std::string>& hashes);
  void give_name(const std::string& blob, const std::string& hash);
  std::vector<bool> reserve_if_present(const std::vector<std::string>& hashes,
                                       std::uint64_t client);
  bool is_intact(const std::string& hash, Time deadline) const;
  void reserve(const std::string& hash, std::uint64_t client);
  std::shared_ptr<Upload> upload_under_way(const UploadId& id);
  std::shared_ptr<Upload> begin_upload(const UploadId& id, bool replaces);
  Progress append(Upload& upload, const PutFileRequest& chunk, const Sender& sender);
  void abandon(const UploadId& id);
  void remove_stray_uploads();

  Blobs& blobs_;
  /// Shared from finding or naming a file until claiming it; exclusive while a file is removed.
  std::shared_mutex names_mutex_;
  std::mutex renaming_mutex_;
  std::condition_variable renamed_;
  std::multiset<std::string> renaming_;  ///< Their names may not be on disk yet.
  std::shared_ptr<Claims> claims_ = std::make_shared<Claims>();

  std::mutex uploads_mutex_;
  std::map<UploadId, std::shared_ptr<Upload>> uploads_;
};

}  // namespace muster::jobtracker
