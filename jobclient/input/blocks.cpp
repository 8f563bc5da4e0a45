#include "jobclient/input/blocks.h"

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/command/placeholders.h"
#include "common/os/file_io.h"
#include "common/os/host.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace muster::jobclient {
namespace {

constexpr std::uint64_t default_block_bytes = 1 << 20;
constexpr std::size_t most_blocks = 1'000'000;
constexpr std::size_t bytes_per_read = 256 << 10;

struct Block {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t lines = 0;
};

/// A block has as many whole lines as fit, and at least one.
class BlockCutter {
 public:
  BlockCutter(std::uint64_t offset, std::uint64_t most_bytes)
      : offset_(offset), most_bytes_(most_bytes) {}

  void add(std::string_view bytes) {
    for (auto end = bytes.find('\n'); end != bytes.npos; end = bytes.find('\n')) {
      line_bytes_ += end + 1;
      end_line();
      bytes.remove_prefix(end + 1);
    }
    line_bytes_ += bytes.size();
  }

  std::vector<Block> finish() && {
    if (line_bytes_ > 0) end_line();
    return std::move(blocks_);
  }

 private:
  void end_line() {
    if (blocks_.empty() || blocks_.back().size + line_bytes_ > most_bytes_) {
      if (blocks_.size() == most_blocks) {
        throw UsageError(
            fmt::format("the input makes more than {} blocks; give a larger --block", most_blocks));
      }
      blocks_.push_back({.offset = offset_});
    }
    blocks_.back().size += line_bytes_;
    ++blocks_.back().lines;
    offset_ += std::exchange(line_bytes_, 0);
  }

  std::uint64_t offset_;  ///< Of the line that is being read.
  std::uint64_t most_bytes_;
  std::uint64_t line_bytes_ = 0;
  std::vector<Block> blocks_;
};

struct CutInput {
  std::string path;  ///< Where the blocks can be read again.
  Descriptor copy;   ///< Has no name, so it goes with this process however that ends.
  std::vector<Block> blocks;
  std::vector<ShippedFile> files;  ///< One for each block.
};

/// The files of /proc claim to be empty, and an inherited descriptor may be all that we may read.
bool can_read_again(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_blocks > 0 &&
         ::access(path.c_str(), R_OK) == 0;
}

Descriptor nameless_file(const std::string& folder) {
  std::string path = folder + "/muster-pipe-XXXXXX";
  Descriptor file{::mkostemp(path.data(), O_CLOEXEC)};
  if (!file) throw_errno("write", "a copy of the input in " + folder + " (TMPDIR)");
  ::unlink(path.c_str());
  return file;
}

CutInput cut_input(const std::string& path, std::uint64_t block_bytes) {
  const bool is_stdin = path == "-";
  const Descriptor opened = is_stdin ? Descriptor{} : open_file(path, O_RDONLY);
  const int source = is_stdin ? STDIN_FILENO : opened.get();
  std::string folder = environment_variable("TMPDIR");
  if (folder.empty()) folder = "/tmp";

  CutInput input{.path = is_stdin ? "/proc/self/fd/0" : path};
  if (!can_read_again(input.path)) {
    input.copy = nameless_file(folder);
    input.path = fmt::format("/proc/self/fd/{}", input.copy.get());
  }
  // A shell may have read a header already.
  const off_t start = input.copy ? 0 : ::lseek(source, 0, SEEK_CUR);
  BlockCutter cutter(static_cast<std::uint64_t>(start), block_bytes);
  const std::filesystem::path copy_name = "a copy of the input in " + folder + " (TMPDIR)";
  std::string buffer(bytes_per_read, '\0');
  while (const ssize_t count = ::read(source, buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno("read", is_stdin ? "stdin" : path);
    const std::string_view bytes{buffer.data(), static_cast<std::size_t>(count)};
    if (input.copy) write_all(input.copy.get(), bytes, copy_name);
    cutter.add(bytes);
  }
  input.blocks = std::move(cutter).finish();
  return input;
}

}  // namespace

Items read_blocks(const OptionValues& options, std::string path, const DescribePart& describe) {
  std::uint64_t block_bytes = default_block_bytes;
  options.each("block", [&](const std::string& text) {
    block_bytes = parse_size(text);
    if (block_bytes == 0) throw UsageError("a block must have at least 1 byte");
  });
  if (path.empty()) path = "-";

  const auto input = std::make_shared<CutInput>();
  try {
    *input = cut_input(path, block_bytes);
  } catch (const std::system_error& error) {
    throw UsageError(error.what());
  }
  if (input->blocks.empty() && !options.contains("allow-empty")) {
    throw UsageError(fmt::format(
        "{} is empty, so there is nothing to run; give --allow-empty if that is no mistake",
        path == "-" ? "stdin" : printable(path)));
  }
  for (const Block& block : input->blocks) {
    input->files.push_back(describe(input->path, block.offset, block.size));
    input->files.back().name = block_file_name;
    input->files.back().executable = false;
  }
  return {.count = input->blocks.size(), .for_each = [input](const Items::Visit& visit) {
            std::uint64_t lines = 0;
            for (std::size_t i = 0; i < input->blocks.size(); ++i) {
              const std::uint64_t first = lines + 1;
              lines += input->blocks[i].lines;
              visit({.text = fmt::format("lines {}-{}", first, lines), .files = {input->files[i]}});
            }
          }};
}

void refuse_item_of_block(const JobSpec& spec) {
  const PlaceholderParser parser{spec.array};
  for (const std::string& word : spec.program.command) {
    if (!has_item_placeholder(parser.parse(word))) continue;
    throw UsageError(
        "with --pipe a task reads its block from stdin, and has no item for {}; write /dev/stdin "
        "for the block, {#} for its number, or {{}} for a literal {}");
  }
}

}  // namespace muster::jobclient
