/// Blobs as the files of a folder: the jobtracker's own, or one that all jobtrackers share. Any
/// thread may use it.
#pragma once

#include <filesystem>
#include <mutex>
#include <set>

#include "jobtracker/store/blobs/blobs.h"

namespace muster::jobtracker {

class FolderBlobs final : public Blobs {
 public:
  /// A file system cannot check the lease. So `fence`, which throws if another jobtracker leads,
  /// runs just before every operation that destroys bytes.
  explicit FolderBlobs(
      std::filesystem::path root, std::function<void()> fence = [] {})
      : root_(std::move(root)), fence_(std::move(fence)) {}

  std::uint64_t write(const std::string& name, std::uint64_t offset, std::string_view data,
                      Sync sync) override;
  std::optional<std::uint64_t> write_and_swap_head(const std::string& name, std::uint64_t offset,
                                                   std::string_view data, const HeadSwap& head,
                                                   Sync sync) override;
  void clear(const std::string& name) override;
  void rename(const std::string& from, const std::string& to) override;
  void sync_all() override;

  std::vector<std::optional<std::uint64_t>> sizes(const std::vector<std::string>& names) override;
  std::optional<std::string> read(const std::string& name, std::uint64_t offset,
                                  std::uint64_t limit) override;
  bool has_any_in(const std::string& folder) override { return exists(root_ / folder); }
  Walk walk(const std::string& folder) override;

  void remove(const std::string& name) override;
  bool remove_folder(const std::string& folder, int& budget) override;
  bool free_a_little() override { return false; }

  std::string describe(const std::string& name) const override { return root_ / name; }

 private:
  void make_folders_above(const std::filesystem::path& name);
  void sync_folders_above(const std::filesystem::path& name);

  std::filesystem::path root_;
  std::function<void()> fence_;
  std::mutex heads_mutex_;  ///< Held from reading a head until writing it, never for a sync.
  std::mutex folders_mutex_;
  std::set<std::filesystem::path> synced_folders_;  ///< Their own names are on disk.
};

}  // namespace muster::jobtracker
