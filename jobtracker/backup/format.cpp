#include "jobtracker/backup/format.h"

#include <fmt/core.h>

#include "common/os/file_io.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobtracker/base/checksum.h"
#include "jobtracker/store/sql/record_codec.h"

namespace muster::jobtracker {
namespace {

constexpr std::string_view backup_magic = "Muster backup\n";
constexpr std::size_t sealed_number_bytes = 8;
/// A MiB of records, and then one job that filled the largest call.
constexpr std::uint32_t longest_entry = 512 << 20;

std::string sealed_number(std::uint32_t number) {
  std::string bytes = to_little_endian(number);
  append_checksum(bytes);
  return bytes;
}

}  // namespace

std::string backup_preamble(std::uint32_t version) {
  return std::string(backup_magic) + sealed_number(version);
}

std::string encode_entry(const BackupEntry& entry) {
  const std::string record = encode_record(entry);
  return sealed_number(static_cast<std::uint32_t>(record.size())) + record;
}

BackupReader::BackupReader(std::filesystem::path path)
    : path_(std::move(path)), file_(path_, std::ios::binary) {
  if (!file_) throw_errno("read", path_);
  if (take_up_to(backup_magic.size()) != backup_magic) {
    refuse("is not a backup of Muster; `jobclient admin backup FILE` makes one");
  }
  version_ = take_number();
  if (version_ > backup_version) {
    refuse(fmt::format("has version {}, from a newer release; this one reads up to version {}",
                       version_, backup_version));
  }
  auto first = next();
  if (!first->head) refuse_as_damaged();
  head_ = std::move(*first->head);
}

std::optional<BackupEntry> BackupReader::next() {
  if (ended_) return std::nullopt;
  const std::uint32_t length = take_number();
  if (length > longest_entry) refuse_as_damaged();
  auto entry = decode_record<BackupEntry>(take(length));
  if (!entry || entry->number != entries_++) refuse_as_damaged();
  ended_ = entry->last;
  if (ended_ && !take_up_to(1).empty()) refuse_as_damaged();
  return entry;
}

std::string BackupReader::take_up_to(std::size_t count) {
  std::string bytes(count, '\0');
  file_.read(bytes.data(), static_cast<std::streamsize>(count));
  if (file_.bad()) throw_errno("read", path_);
  bytes.resize(static_cast<std::size_t>(file_.gcount()));
  position_ += bytes.size();
  return bytes;
}

std::string BackupReader::take(std::size_t count) {
  std::string bytes = take_up_to(count);
  if (bytes.size() < count) {
    refuse(fmt::format("is cut short after {}; use a whole copy, or another backup",
                       plural(position_, "byte")));
  }
  return bytes;
}

std::uint32_t BackupReader::take_number() {
  const std::string sealed = take(sealed_number_bytes);
  if (!strip_checksum(sealed)) refuse_as_damaged();
  return from_little_endian<std::uint32_t>(sealed.data());
}

void BackupReader::refuse(std::string_view fault) const {
  throw UsageError(fmt::format("{} {}", printable(path_.native()), fault));
}

void BackupReader::refuse_as_damaged() const {
  refuse(fmt::format("is damaged before byte {}; use another copy, or another backup", position_));
}

}  // namespace muster::jobtracker
