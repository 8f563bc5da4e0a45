#include "tasktracker/shipping/collect.h"

#include <algorithm>
#include <cerrno>
#include <set>

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/job/shipping_check.h"
#include "common/os/file_io.h"
#include "common/os/paths.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "tasktracker/shipping/interruption.h"
#include "tasktracker/shipping/shared_tree.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_collected_files = 1'000'000;
constexpr std::size_t collected_block_bytes = 256 << 10;

std::vector<std::string> sorted_names(const fs::path& folder, std::error_code& error) {
  std::vector<std::string> names;
  for (fs::directory_iterator next{folder, error}, end; next != end; next.increment(error)) {
    names.push_back(next->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

/// No process of the task is left, so what is checked here is what is then read.
class Packer {
 public:
  /// The task may have put a link in the place of the sandbox itself.
  Packer(const fs::path& sandbox, CollectedWriter& writer, std::stop_token stop)
      : root_(canonical(sandbox.parent_path()) / sandbox.filename()),
        writer_(writer),
        stop_(std::move(stop)) {}

  void take_matches(const std::string& glob) {
    const std::optional<std::string> pattern = plain_name(glob);
    if (!pattern)
      return record_problem(fmt::format("--collect {} is outside the sandbox", quote(glob)));
    const std::vector<fs::path> names = matches(*pattern);
    if (names.empty()) record_problem(fmt::format("it left no file for --collect {}", quote(glob)));
    for (const fs::path& name : names) {
      if (name == *pattern && is_shared_archive(name)) {
        skip(name, "it is an archive that --read-only shares");
      } else {
        take(name);
      }
    }
  }

  const std::string& problem() const { return problem_; }

 private:
  bool is_shared_archive(const fs::path& name) const {
    std::error_code error;
    return lies_in(canonical(root_ / name, error), root_.parent_path() / shelf_name);
  }

  void record_problem(std::string problem) {
    if (problem_.empty()) problem_ = std::move(problem);
  }

  void skip(const fs::path& name, std::string_view reason) {
    record_problem(fmt::format("cannot collect {}: {}", quote(name.native()), reason));
  }

  /// glob(3) would list folders outside, through links.
  std::vector<fs::path> matches(const fs::path& pattern) const {
    std::vector<fs::path> found;
    if (!pattern.empty()) found.emplace_back();
    for (const fs::path& part : pattern) {
      for (const fs::path& folder : std::exchange(found, {})) {
        throw_if_stopped(stop_);
        std::error_code error;
        const fs::path real = canonical(root_ / folder, error);
        if (error || !lies_in(real, root_)) continue;
        for (const std::string& name : sorted_names(real, error)) {
          if (::fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0) {
            found.push_back(folder / name);
          }
        }
        check_count(found.size());
      }
    }
    return found;
  }

  static void check_count(std::size_t count) {
    if (count <= max_collected_files) return;
    throw std::runtime_error(
        fmt::format("--collect takes up to {} files; pack them with tar", max_collected_files));
  }

  void take(const fs::path& name) {
    throw_if_stopped(stop_);
    if (!taken_.insert(name.native()).second) return;
    check_count(taken_.size());
    if (name.native().size() > limits::path_bytes) {
      return skip(name, fmt::format("its name is longer than {} bytes", limits::path_bytes));
    }
    std::error_code error;
    const fs::path real = canonical(root_ / name, error);
    if (error) return skip(name, error.message());
    if (!lies_in(real, root_)) {
      if (!is_shared_archive(name)) skip(name, "it is a link that leads out of the sandbox");
      return;
    }
    struct stat status{};
    if (::stat(real.c_str(), &status) != 0) return skip(name, last_error());
    if (S_ISDIR(status.st_mode)) return take_folder(name, real, status.st_mode);
    if (!S_ISREG(status.st_mode)) return skip(name, "it is no file or folder");
    take_file({name, status.st_mode, static_cast<std::uint64_t>(status.st_size)}, real);
  }

  void take_folder(const fs::path& name, const fs::path& real, mode_t mode) {
    std::error_code error;
    const std::vector<std::string> entries = sorted_names(real, error);
    if (error) return skip(name, error.message());
    if (!open_folders_.insert(real).second) return skip(name, "it is a link in a loop");
    writer_.begin({.name = name, .mode = mode, .folder = true});
    writer_.end();
    for (const std::string& entry : entries) take(name / entry);
    open_folders_.erase(real);
  }

  void take_file(const CollectedFile& file, const fs::path& real) {
    const Descriptor source{::open(real.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
    if (!source) return skip(file.name, last_error());
    writer_.begin(file);
    for (std::uint64_t left = file.size; left > 0;) {
      throw_if_stopped(stop_);
      const ssize_t count =
          ::read(source.get(), buffer_.data(), std::min<std::uint64_t>(left, buffer_.size()));
      if (count == 0) errno = ENODATA;
      if (count <= 0) throw_errno("collect", file.name);
      writer_.add({buffer_.data(), static_cast<std::size_t>(count)});
      left -= static_cast<std::uint64_t>(count);
    }
    writer_.end();
  }

  static std::string last_error() { return std::generic_category().message(errno); }

  fs::path root_;
  CollectedWriter& writer_;
  std::stop_token stop_;
  std::string buffer_ = std::string(collected_block_bytes, '\0');
  std::set<std::string> taken_;
  std::set<fs::path> open_folders_;
  std::string problem_;
};

}  // namespace

std::string collect(const fs::path& sandbox, const std::vector<std::string>& globs,
                    CollectedWriter& writer, const std::stop_token& stop) {
  Packer packer{sandbox, writer, stop};
  for (const std::string& glob : globs) packer.take_matches(glob);
  return packer.problem();
}

}  // namespace muster::tasktracker
