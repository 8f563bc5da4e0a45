#include "jobclient/input/sources/line_stream.h"

#include <array>
#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

constexpr std::size_t stream_block_bytes = 32 << 10;
constexpr std::size_t most_bytes_at_once = 512 << 10;
constexpr std::size_t most_lines_at_once = 10'000;

}  // namespace

LineStream::LineStream(bool null) : reader_(null), interruption_(::eventfd(0, EFD_CLOEXEC)) {
  if (!interruption_) throw_errno("watch", "stdin");
}

void LineStream::interrupt() { ::eventfd_write(interruption_.get(), 1); }

bool LineStream::await_input(Duration timeout) const {
  std::array<pollfd, 2> watched{
      {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = interruption_.get(), .events = POLLIN}}};
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout).count();
  return milliseconds > 0 &&
         ::poll(watched.data(), watched.size(), static_cast<int>(milliseconds)) > 0 &&
         watched[1].revents == 0;
}

void LineStream::read(Duration patience, Duration window, const LineReader::Visit& visit) {
  using Clock = std::chrono::steady_clock;
  auto deadline = Clock::now() + patience;
  std::size_t lines = 0;
  std::size_t bytes = 0;
  const LineReader::Visit count_and_visit = [&](std::string_view line) {
    if (lines++ == 0) deadline = Clock::now() + window;
    bytes += line.size();
    visit(line);
  };
  std::string block(stream_block_bytes, '\0');
  while (!has_ended_ && lines < most_lines_at_once && bytes < most_bytes_at_once &&
         await_input(std::chrono::ceil<Duration>(deadline - Clock::now()))) {
    const ssize_t size = ::read(STDIN_FILENO, block.data(), block.size());
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (size < 0) throw UsageError("cannot read stdin: " + std::generic_category().message(errno));
    try {
      has_ended_ = size == 0;
      reader_.feed({block.data(), static_cast<std::size_t>(size)}, count_and_visit);
      if (has_ended_) reader_.finish(count_and_visit);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("stdin, line {}: {}", reader_.line_number(), error.what()));
    }
  }
}

}  // namespace muster::jobclient
