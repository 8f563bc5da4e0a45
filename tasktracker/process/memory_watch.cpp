#include "tasktracker/process/memory_watch.h"

#include <algorithm>
#include <span>

#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/os/file_io.h"
#include "common/os/system_time.h"
#include "common/protocol/heartbeat.h"
#include "tasktracker/process/process_tree.h"

namespace muster::tasktracker {
namespace {

constexpr Duration shortest_period = std::chrono::milliseconds{10};
constexpr Duration longest_period = std::chrono::milliseconds{200};
constexpr Duration period_without_limit = std::chrono::seconds{1};
constexpr Duration time_to_sample_well = std::chrono::seconds{2};

/// So that sampling a huge tree takes at most 2% of a core.
constexpr int rest_for_each_unit_of_work = 50;

/// Pages that are needed again come back from the page cache.
int drop_read_only_pages(dl_phdr_info* object, std::size_t /*size*/, void* /*data*/) {
  const auto page = static_cast<ElfW(Addr)>(::getpagesize());
  for (const ElfW(Phdr) & segment : std::span{object->dlpi_phdr, object->dlpi_phnum}) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    const ElfW(Addr) start = (object->dlpi_addr + segment.p_vaddr + page - 1) / page * page;
    const ElfW(Addr) end = (object->dlpi_addr + segment.p_vaddr + segment.p_filesz) / page * page;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    if (start < end) ::madvise(reinterpret_cast<void*>(start), end - start, MADV_DONTNEED);
  }
  return 0;
}

}  // namespace

MemoryWatch::MemoryWatch(std::uint64_t limit, Instant started)
    : limit_(limit), started_(started), due_(started + period(started)) {}

Duration MemoryWatch::period(Instant now) const {
  if (limit_ == 0) return period_without_limit;
  return std::clamp((now - started_) / 10, shortest_period, longest_period);
}

void MemoryWatch::sample(Instant now) {
  const std::vector<pid_t> tree = with_descendants(children_of(::getpid()));
  const bool several = tree.size() > 1;
  std::uint64_t used = resident_memory(tree);
  if (several && used > peak_) used = proportional_memory(tree);

  // Between vfork and exec two processes show the same memory, so a tree gets a second look.
  const bool over = limit_ != 0 && used > limit_;
  suspected_ = over && several && !suspected_;
  if (suspected_) {
    due_ = now + shortest_period;
    return;
  }
  exceeded_ = exceeded_ || over;
  peak_ = std::max(peak_, used);
  sampled_well_ = now - started_ >= time_to_sample_well;
  const Duration work = muster::now().instant - now;
  due_ = now + std::max(period(now), work * rest_for_each_unit_of_work);
}

std::uint64_t MemoryWatch::take_growth() {
  if (peak_ < std::max(small_memory, reported_ + reported_ / 16)) return 0;
  return reported_ = peak_;
}

std::uint64_t MemoryWatch::used(std::uint64_t kernels_peak) const {
  return sampled_well_ || exceeded_ ? peak_ : std::max(peak_, kernels_peak);
}

void shrink_footprint() {
  const Descriptor control{::open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC)};
  ::malloc_trim(0);
  ::dl_iterate_phdr(drop_read_only_pages, nullptr);
  constexpr char reset_peak = '5';
  [[maybe_unused]] const ssize_t written = ::write(control.get(), &reset_peak, 1);
}

}  // namespace muster::tasktracker
