#include "tasktracker/process/attempt_files.h"

#include <system_error>

#include <boost/crc.hpp>

#include "common/os/file_io.h"

namespace muster::tasktracker {

std::filesystem::path stream_file(const std::string& prefix, Stream stream) {
  if (stream == Stream::collected) return prefix + ".collected";
  return prefix + (stream == Stream::out ? ".out" : ".err");
}

std::filesystem::path sandbox_folder(const std::string& prefix) { return prefix + ".sandbox"; }
std::filesystem::path node_folder(const std::string& prefix) { return prefix + ".nodes"; }
std::filesystem::path script_folder(const std::string& prefix) { return prefix + ".script"; }

std::uint32_t stamp_of(const struct stat& file) {
  const std::array<std::int64_t, 3> facts{file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
  boost::crc_32_type crc;
  crc.process_bytes(facts.data(), sizeof facts);
  return crc.checksum() | 1;
}

void remove_stream_file(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path target = read_symlink(path, ignored);
  if (is_draft(target)) remove(target, ignored);
  remove(path, ignored);
}

void remove_attempt_file(const std::filesystem::path& path) {
  remove_stream_file(path);
  remove_tree(path);
}

std::vector<std::string> attempt_files(const std::string& prefix) {
  std::vector<std::string> files{sandbox_folder(prefix), node_folder(prefix),
                                 script_folder(prefix)};
  for (const Stream stream : all_streams) files.push_back(stream_file(prefix, stream));
  return files;
}

}  // namespace muster::tasktracker
