#include "tasktracker/reuse/run_record.h"

#include <filesystem>
#include <span>

#include <boost/endian/conversion.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <muster/ipc/binary_archive.h>

namespace muster::tasktracker {
namespace {

constexpr std::string_view record_magic = "muster run 1\n";
constexpr std::size_t record_header_bytes = record_magic.size() + sizeof(std::uint32_t);
constexpr std::uint32_t longest_record = 256 << 20;

unsigned char* length_in(std::string& header) {
  return reinterpret_cast<unsigned char*>(&header[record_magic.size()]);
}

}  // namespace

std::string record_path_of(const std::string& output) {
  const std::size_t name = output.rfind('/') + 1;
  return output.substr(0, name) + records_folder + '/' + output.substr(name);
}

std::string beside_record(const std::string& output, std::string_view kind) {
  const std::size_t name = output.rfind('/') + 1;
  return fmt::format("{}{}/.{}/{}", output.substr(0, name), records_folder, kind,
                     output.substr(name));
}

std::optional<StoredRun> read_run_record(const std::string& path) {
  StoredRun run{.file = Descriptor{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)}};
  if (!run.file) return std::nullopt;
  std::string bytes(1024, '\0');  // Most are shorter, and take one system call.
  const ssize_t count = ::read(run.file.get(), bytes.data(), bytes.size());
  if (count < static_cast<ssize_t>(record_header_bytes) || !bytes.starts_with(record_magic)) {
    return std::nullopt;
  }
  auto size = static_cast<std::uint64_t>(count);
  if (struct stat file{}; size == bytes.size() && ::fstat(run.file.get(), &file) == 0) {
    size = static_cast<std::uint64_t>(file.st_size);
  }
  const std::uint32_t length = boost::endian::load_little_u32(length_in(bytes));
  run.stdout_at = record_header_bytes + length;
  if (length > longest_record || run.stdout_at > size) return std::nullopt;
  try {
    if (run.stdout_at > bytes.size()) {
      bytes.resize(run.stdout_at);
      read_at(run.file.get(), 0, bytes, path);
    }
    run.record =
        ipc::from_binary<RunRecord>(std::string_view{bytes}.substr(record_header_bytes, length));
  } catch (const std::exception&) {
    return std::nullopt;
  }
  if (size - run.stdout_at != run.record.stdout_size) return std::nullopt;
  return run;
}

Descriptor write_run_record(const RunRecord& record) {
  const std::string path = record_path_of(record.outputs.at(0).path);
  make_folder(std::filesystem::path{path}.parent_path());
  ::unlink(path.c_str());  // It may be a colleague's, in a folder that both can write to.
  Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
  const std::string body = ipc::to_binary(record);
  std::string header{record_magic};
  header.resize(record_header_bytes);
  boost::endian::store_little_u32(length_in(header), static_cast<std::uint32_t>(body.size()));
  write_all(file.get(), header + body, path);
  for (const FileStamp& output : std::span{record.outputs}.subspan(1)) {
    const std::filesystem::path other = record_path_of(output.path);
    std::error_code error;  // Without it, the output counts as somebody's own, and is not cleared.
    create_directories(other.parent_path(), error);
    remove(other, error);
    create_hard_link(path, other, error);
  }
  return file;
}

}  // namespace muster::tasktracker
