/// The backup file. It belongs to no kind of store, and is written and read in one pass.
///
///     file  = "Muster backup\n", sealed version, entry...
///     entry = sealed length, a BackupEntry as encode_record() has it
///
/// A sealed number is four bytes, little-endian, and their CRC-32. The first entry has the
/// cluster; then come all the records, then the files. A file without a last entry was cut short.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/transfer_messages.h>

#include "jobtracker/store/read/frozen_store.h"

namespace muster::jobtracker {

/// Raised along with the store's, since an older release would drop the fields that it lacks.
inline constexpr std::uint32_t backup_version = 2;

struct OutputPiece {
  JobId job{};
  LaunchId launch{};
  Stream stream = Stream::out;
  std::string data;  ///< It follows the file's earlier pieces.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(launch) & BOOST_NVP(stream) & BOOST_NVP(data);
  }
};

struct ShippedPiece {
  std::string sha256;
  std::string data;  ///< It follows the file's earlier pieces.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(sha256) & BOOST_NVP(data);
  }
};

struct BackupHead {
  Timestamp taken;
  ClusterRecord cluster;
  IssuedIds issued;
  /// The policy file that was in force; empty if there was none. Version 1 does not tell.
  std::optional<std::string> policy;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(taken) & BOOST_NVP(cluster) & BOOST_NVP(issued) & BOOST_NVP(policy);
  }
};

struct BackupEntry {
  std::uint64_t number = 0;  ///< From 0.
  bool last = false;
  std::optional<BackupHead> head;
  std::optional<Extract> records;
  std::vector<OutputPiece> outputs;
  std::vector<ShippedPiece> shipped;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(number) & BOOST_NVP(last) & BOOST_NVP(head) & BOOST_NVP(records) &
        BOOST_NVP(outputs) & BOOST_NVP(shipped);
  }
};

std::string backup_preamble(std::uint32_t version = backup_version);
std::string encode_entry(const BackupEntry& entry);

/// Throws UsageError, which names the file, for one that is cut short, damaged or no backup.
class BackupReader {
 public:
  explicit BackupReader(std::filesystem::path path);

  std::uint32_t version() const { return version_; }
  const BackupHead& head() const { return head_; }
  /// Nothing after the last.
  std::optional<BackupEntry> next();

 private:
  std::string take_up_to(std::size_t count);
  std::string take(std::size_t count);
  std::uint32_t take_number();
  [[noreturn]] void refuse(std::string_view fault) const;
  [[noreturn]] void refuse_as_damaged() const;

  std::filesystem::path path_;
  std::ifstream file_;
  std::uint64_t position_ = 0;
  std::uint64_t entries_ = 0;
  bool ended_ = false;
  std::uint32_t version_ = 0;
  BackupHead head_;
};

}  // namespace muster::jobtracker
