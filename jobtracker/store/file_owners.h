/// The shipped files as one user may see them. Equal files are stored once, but a user finds and
/// names only those whose every byte she has sent: the store's table `file_owners` lists them.
/// Admins see all. The BlobThread owns it. Any thread but the store's may call it, and blocks.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "jobtracker/base/request.h"
#include "jobtracker/store/blobs/shipped_files.h"

namespace muster::jobtracker {

class StoreThread;

/// Each method is that of ShippedFiles, to which another user's file seems not to be there.
class FileOwners {
 public:
  FileOwners(StoreThread& store, ShippedFiles& files) : store_(store), files_(files) {}

  std::vector<std::string> find(const User& user, const std::vector<std::string>& hashes,
                                std::uint64_t client);
  std::uint64_t put(const User& user, const PutFileRequest& chunk, std::uint64_t client);
  std::shared_ptr<void> hold(const User& user, std::vector<std::string> hashes,
                             std::uint64_t client);

 private:
  std::set<std::string> owned_of(const User& user, const std::vector<std::string>& hashes);

  StoreThread& store_;
  ShippedFiles& files_;
};

}  // namespace muster::jobtracker
