#include "jobtracker/store/file_owners.h"

#include <algorithm>
#include <iterator>

#include "jobtracker/store/store_thread.h"

namespace muster::jobtracker {
namespace {

/// So that a commit never waits long for the store's thread.
constexpr std::size_t hashes_per_read = 200;

}  // namespace

std::set<std::string> FileOwners::owned_of(const User& user,
                                           const std::vector<std::string>& hashes) {
  for (const std::string& hash : hashes) shipped_blob(hash);  // Refuses what is no hash.
  std::set<std::string> owned(hashes.begin(), hashes.end());
  for (auto next = owned.begin(); next != owned.end();) {
    const auto drop_others = [&](Store& store) {
      for (std::size_t count = 0; count < hashes_per_read && next != owned.end(); ++count)
        next = store.owns_file(user.name, *next) ? std::next(next) : owned.erase(next);
    };
    store_.with_store(drop_others).get();
  }
  return owned;
}

std::vector<std::string> FileOwners::find(const User& user, const std::vector<std::string>& hashes,
                                          std::uint64_t client) {
  if (user.role == Role::admin) return files_.find(hashes, client);
  std::set<std::string> present = owned_of(user, hashes);
  for (const std::string& hash : files_.find({present.begin(), present.end()}, client))
    present.erase(hash);
  // Until it was reserved, a file that no job uses could lose its owners.
  present = owned_of(user, {present.begin(), present.end()});
  std::vector<std::string> missing = hashes;
  std::erase_if(missing, [&](const std::string& hash) { return present.contains(hash); });
  return missing;
}

std::uint64_t FileOwners::put(const User& user, const PutFileRequest& chunk, std::uint64_t client) {
  const bool is_admin = user.role == Role::admin;
  const bool must_send_all = !is_admin && owned_of(user, {chunk.sha256}).empty();
  const auto [next, is_stored] = files_.put(chunk, {client, user.name, must_send_all});
  if (is_stored && !is_admin) {
    store_.with_store([&](Store& store) { store.add_file_owner(user.name, chunk.sha256); }).get();
  }
  return next;
}

std::shared_ptr<void> FileOwners::hold(const User& user, std::vector<std::string> hashes,
                                       std::uint64_t client) {
  if (user.role != Role::admin) {
    const std::set<std::string> owned = owned_of(user, hashes);
    for (const std::string& hash : hashes) {
      if (!owned.contains(hash)) throw not_uploaded(hash);
    }
  }
  return files_.hold(std::move(hashes), client);
}

}  // namespace muster::jobtracker
