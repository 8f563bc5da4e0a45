#include "tasktracker/process/attempt_files.h"

#include <stdexcept>
#include <system_error>

#include <boost/crc.hpp>
#include <unistd.h>

#include "common/os/file_io.h"

namespace muster::tasktracker {
namespace {

std::string end_of_draft_in(const std::filesystem::path& link) {
  const std::string name = link.filename();
  return name.substr(name.find('.') + 1);
}

}  // namespace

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

void DraftLinks::make(const std::filesystem::path& stream_file,
                      const std::filesystem::path& draft) {
  std::string target = draft;
  const std::string end = end_of_draft_in(stream_file);
  if (!target.ends_with(end)) throw std::logic_error(target + " does not end in " + end);
  target.resize(target.size() - end.size());
  const bool is_shared =
      target == last_target_ && ::link(last_link_.c_str(), stream_file.c_str()) == 0;
  if (!is_shared && ::symlink(target.c_str(), stream_file.c_str()) != 0)
    throw_errno("write", stream_file);
  last_link_ = stream_file;
  last_target_ = target;
}

std::filesystem::path draft_behind(const std::filesystem::path& stream_file) {
  std::error_code no_link;
  const std::filesystem::path start = read_symlink(stream_file, no_link);
  return is_draft(start) ? start.native() + end_of_draft_in(stream_file) : "";
}

void remove_stream_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (const std::filesystem::path draft = draft_behind(path); !draft.empty())
    remove(draft, ignored);
  remove(path, ignored);
}

void remove_attempt_file(const std::filesystem::path& path) {
  struct stat file{};
  if (::lstat(path.c_str(), &file) != 0) return;
  S_ISDIR(file.st_mode) ? remove_tree(path) : remove_stream_file(path);
}

std::vector<std::string> attempt_files(const std::string& prefix) {
  std::vector<std::string> files{sandbox_folder(prefix), node_folder(prefix),
                                 script_folder(prefix)};
  for (const Stream stream : all_streams) files.push_back(stream_file(prefix, stream));
  return files;
}

}  // namespace muster::tasktracker
