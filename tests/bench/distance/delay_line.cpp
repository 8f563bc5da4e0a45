// delay_line DEVICE MILLISECONDS: makes a network device that returns each IPv4 packet after that
// time, with its two addresses swapped. So whoever dials the device's far end reaches this machine,
// with twice that time as the round trip. It ends after ten minutes.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <string>

#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace {

using Clock = std::chrono::steady_clock;

struct DelayedPacket {
  Clock::time_point due;
  std::string bytes;
};

int make_device(const char* name) {
  const int device = ::open("/dev/net/tun", O_RDWR | O_NONBLOCK);
  ifreq request{};
  request.ifr_flags = IFF_TUN | IFF_NO_PI;
  std::strncpy(request.ifr_name, name, IFNAMSIZ - 1);
  return ::ioctl(device, TUNSETIFF, &request) == 0 ? device : -1;
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::ptrdiff_t source_at = 12;
  constexpr std::ptrdiff_t destination_at = 16;
  constexpr ssize_t header_bytes = 20;
  const int device = argc == 3 ? make_device(argv[1]) : -1;
  if (device < 0) {
    std::perror("delay_line DEVICE MILLISECONDS");
    return 1;
  }
  const std::chrono::milliseconds delay{std::stoi(argv[2])};

  std::deque<DelayedPacket> packets;
  std::string buffer(1 << 16, '\0');
  for (const auto end = Clock::now() + std::chrono::minutes{10}; Clock::now() < end;) {
    const auto wait = (packets.empty() ? end : packets.front().due) - Clock::now();
    pollfd readable{device, POLLIN};
    ::poll(
        &readable, 1,
        std::max(0, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(wait).count())));
    for (ssize_t size = 0; (size = ::read(device, buffer.data(), buffer.size())) >= header_bytes;) {
      // The checksums are sums, so they stay right.
      std::swap_ranges(buffer.begin() + source_at, buffer.begin() + destination_at,
                       buffer.begin() + destination_at);
      packets.push_back({Clock::now() + delay, buffer.substr(0, static_cast<std::size_t>(size))});
    }
    for (; !packets.empty() && packets.front().due <= Clock::now(); packets.pop_front()) {
      const std::string& bytes = packets.front().bytes;
      [[maybe_unused]] const ssize_t written = ::write(device, bytes.data(), bytes.size());
    }
  }
}
