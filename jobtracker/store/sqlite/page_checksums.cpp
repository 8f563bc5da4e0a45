#include "jobtracker/store/sqlite/page_checksums.h"

#include <array>
#include <cstring>

#include <boost/endian/conversion.hpp>
#include <sqlite3.h>
#include <zlib.h>

namespace muster::jobtracker {
namespace {

constexpr int page_content_bytes = store_page_bytes - page_checksum_bytes;

// SQLite's callbacks take no context pointer, so these are global. They are set once.
sqlite3_vfs* plain_vfs = nullptr;
const sqlite3_io_methods* plain_methods = nullptr;

/// The first page is left alone. It says whose file this is and of which version, which must be
/// readable in a store of any release, and SQLite does notice damage to it.
bool has_checksum(int amount, sqlite3_int64 offset) {
  return amount == store_page_bytes && offset > 0 && offset % store_page_bytes == 0;
}

/// It starts from the page's number, so that a sound page in the wrong place fails too.
std::uint32_t page_checksum(const unsigned char* page, sqlite3_int64 offset) {
  return static_cast<std::uint32_t>(
      crc32(static_cast<uLong>(offset / store_page_bytes), page, page_content_bytes));
}

int read_page(sqlite3_file* file, void* buffer, int amount, sqlite3_int64 offset) {
  const int code = plain_methods->xRead(file, buffer, amount, offset);
  if (code != SQLITE_OK || !has_checksum(amount, offset)) return code;
  const auto* page = static_cast<const unsigned char*>(buffer);
  const std::uint32_t stored = boost::endian::load_little_u32(page + page_content_bytes);
  return stored == page_checksum(page, offset) ? SQLITE_OK : SQLITE_CORRUPT;
}

int write_page(sqlite3_file* file, const void* buffer, int amount, sqlite3_int64 offset) {
  if (!has_checksum(amount, offset)) return plain_methods->xWrite(file, buffer, amount, offset);
  std::array<unsigned char, store_page_bytes> page;
  std::memcpy(page.data(), buffer, page_content_bytes);
  boost::endian::store_little_u32(&page[page_content_bytes], page_checksum(page.data(), offset));
  return plain_methods->xWrite(file, page.data(), amount, offset);
}

int open_checked(sqlite3_vfs* /*self*/, const char* name, sqlite3_file* file, int flags,
                 int* out_flags) {
  const int code = plain_vfs->xOpen(plain_vfs, name, file, flags, out_flags);
  if (code != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0) return code;
  static const sqlite3_io_methods checking = [file] {
    plain_methods = file->pMethods;
    sqlite3_io_methods methods = *plain_methods;
    methods.iVersion = 2;  // Without the memory mapping of version 3, which would go round xRead.
    methods.xRead = read_page;
    methods.xWrite = write_page;
    return methods;
  }();
  file->pMethods = &checking;
  return SQLITE_OK;
}

}  // namespace

const char* page_checking_vfs() {
  static const char* const name = [] {
    // It locks out other processes, so the write-ahead log needs no shared memory and works on NFS
    // too. Connections of this process can still read beside the one that writes.
    plain_vfs = sqlite3_vfs_find("unix-excl");
    static sqlite3_vfs vfs = *plain_vfs;
    vfs.zName = "muster-page-checksums";
    vfs.xOpen = open_checked;
    sqlite3_vfs_register(&vfs, 0);
    return vfs.zName;
  }();
  return name;
}

}  // namespace muster::jobtracker
