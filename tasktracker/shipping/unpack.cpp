#include "tasktracker/shipping/unpack.h"

#include <array>
#include <cerrno>
#include <clocale>
#include <map>
#include <memory>
#include <string>

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/job/shipping_check.h"
#include "common/os/file_io.h"
#include "common/text/text.h"
#include "tasktracker/shipping/interruption.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t unpacked_block_bytes = 256 << 10;

/// libarchive gives names in the thread's character set, and the "C" locale has only ASCII.
class Utf8Names {
 public:
  Utf8Names() = default;
  ~Utf8Names() {
    ::uselocale(before_);
    if (utf8_) ::freelocale(utf8_);
  }
  Utf8Names(const Utf8Names&) = delete;
  Utf8Names& operator=(const Utf8Names&) = delete;

 private:
  locale_t utf8_ = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t before_ = ::uselocale(utf8_);
};

[[noreturn]] void refuse_entry(std::string_view name, std::string_view reason) {
  throw std::runtime_error(fmt::format("its entry {} {}", quote(name), reason));
}

/// libarchive skips gzip's checksum, and a tar has none for its files' bytes.
void check_gzip_checksum(int archive, const std::stop_token& stop) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{
      ::gzdopen(::fcntl(archive, F_DUPFD_CLOEXEC, 0), "rb"), ::gzclose};
  if (!file) throw_errno("read it");
  if (::gzdirect(file.get()) != 0) return;
  std::string block(unpacked_block_bytes, '\0');
  while (::gzread(file.get(), block.data(), unpacked_block_bytes) > 0) throw_if_stopped(stop);
  int status = Z_OK;
  ::gzerror(file.get(), &status);
  if (status == Z_ERRNO) throw_errno("read it");
  if (status == Z_BUF_ERROR) throw std::runtime_error("it is damaged: it is cut short");
  if (status != Z_OK) throw std::runtime_error("it is damaged: it fails gzip's check");
}

/// Symbolic links are made last, when every folder exists, so nothing is ever written through one.
/// libarchive's own writer changes the umask and the working folder, which all threads share.
class Unpacker {
 public:
  Unpacker(fs::path folder, std::stop_token stop)
      : folder_(std::move(folder)), stop_(std::move(stop)) {
    ::archive_read_support_format_tar(reader_.get());
    ::archive_read_support_format_zip(reader_.get());
    ::archive_read_support_filter_gzip(reader_.get());
    ::archive_read_support_filter_bzip2(reader_.get());
    ::archive_read_support_filter_xz(reader_.get());
    ::archive_read_support_filter_zstd(reader_.get());
  }

  void run(int archive) {
    if (::archive_read_open_fd(reader_.get(), archive, buffer_.size()) != ARCHIVE_OK) fail();
    archive_entry* entry = nullptr;
    for (int status; (status = ::archive_read_next_header(reader_.get(), &entry)) != ARCHIVE_EOF;) {
      const bool readable = status == ARCHIVE_OK || status == ARCHIVE_WARN;
      if (!readable || !::archive_entry_pathname(entry)) fail();
      throw_if_stopped(stop_);
      take(entry);
    }
    make_links();
  }

 private:
  [[noreturn]] void fail() const {
    const char* cause = ::archive_error_string(reader_.get());
    throw std::runtime_error(fmt::format("it is damaged, or is no tar or zip archive: {}",
                                         printable(cause ? cause : "it is cut short")));
  }

  void take(archive_entry* entry) {
    const std::string listed = ::archive_entry_pathname(entry);
    const std::optional<std::string> name = plain_name(listed);
    if (!name) refuse_entry(listed, "points outside its folder");
    const fs::path path = folder_ / *name;
    const auto type = ::archive_entry_filetype(entry);
    std::error_code error;
    create_directories(type == AE_IFDIR ? path : path.parent_path(), error);
    if (error) refuse_entry(listed, "cannot be made: " + error.message());
    if (type == AE_IFDIR) return;

    // Of two entries with one name, the later counts.
    const char* original = ::archive_entry_hardlink(entry);
    if (original && plain_name(original) == name) return;
    links_.erase(*name);
    ::unlink(path.c_str());
    if (original) {
      link_to(*name, original);
    } else if (type == AE_IFLNK && ::archive_entry_symlink(entry)) {
      links_[*name] = ::archive_entry_symlink(entry);
    } else if (type == AE_IFREG) {
      write_file(entry, *name);
    } else {
      refuse_entry(listed, "is no file, folder or link");
    }
  }

  void link_to(const std::string& name, const char* listed_original) {
    const std::optional<std::string> original = plain_name(listed_original);
    if (!original) refuse_entry(name, "is a link that points outside its folder");
    if (const auto link = links_.find(*original); link != links_.end()) {
      links_[name] = link->second;
    } else if (::link((folder_ / *original).c_str(), (folder_ / name).c_str()) != 0) {
      throw_errno("make the link", name);
    }
  }

  void write_file(archive_entry* entry, const std::string& name) {
    const Descriptor file = open_file(folder_ / name, O_WRONLY | O_CREAT | O_EXCL,
                                      (::archive_entry_perm(entry) & 0777) | S_IRUSR);
    while (const auto count = ::archive_read_data(reader_.get(), buffer_.data(), buffer_.size())) {
      if (count < 0) fail();
      throw_if_stopped(stop_);
      write_all(file.get(), {buffer_.data(), static_cast<std::size_t>(count)}, name);
    }
    const std::array<timespec, 2> times{
        {{0, UTIME_OMIT}, {::archive_entry_mtime(entry), ::archive_entry_mtime_nsec(entry)}}};
    ::futimens(file.get(), times.data());
  }

  /// A link may lead anywhere, as a venv's does to the machine's Python.
  void make_links() const {
    for (const auto& [name, target] : links_) {
      throw_if_stopped(stop_);
      if (::symlink(target.c_str(), (folder_ / name).c_str()) == 0) continue;
      if (errno == EEXIST) refuse_entry(name, "is a link, and also the folder of another entry");
      throw_errno("make the link", name);
    }
  }

  Utf8Names names_;
  fs::path folder_;
  std::stop_token stop_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{::archive_read_new(), ::archive_read_free};
  std::string buffer_ = std::string(unpacked_block_bytes, '\0');
  std::map<std::string, std::string> links_;
};

}  // namespace

void unpack(int archive, const fs::path& folder, const std::stop_token& stop) {
  check_gzip_checksum(archive, stop);
  if (::mkdir(folder.c_str(), 0777) != 0) throw_errno("make the folder", folder);
  ::lseek(archive, 0, SEEK_SET);
  Unpacker{folder, stop}.run(archive);
}

}  // namespace muster::tasktracker
