#include "tasktracker/isolation/syscall_filter.h"

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/os/file_io.h"

namespace muster::tasktracker {
namespace {

#if defined(__x86_64__)
constexpr std::uint32_t own_architecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr std::uint32_t own_architecture = AUDIT_ARCH_AARCH64;
#elif defined(__powerpc64__)
constexpr std::uint32_t own_architecture = AUDIT_ARCH_PPC64LE;
#else
constexpr std::uint32_t own_architecture = 0;  // No call passes, so the machine cannot confine.
#endif

constexpr std::uint32_t first_x32_call = 0x40000000;
constexpr std::uint32_t fchmodat2_call = 452;

/// The last two take a mode where a filter cannot read it. Programs cope with their absence.
constexpr std::array<std::uint32_t, 5> absent_calls{SYS_add_key, SYS_keyctl, SYS_request_key,
                                                    SYS_io_uring_setup, SYS_openat2};

struct CallWithMode {
  std::uint32_t number;
  std::uint32_t argument;
};

constexpr std::initializer_list<CallWithMode> calls_with_mode{
    {SYS_openat, 3}, {SYS_fchmod, 1}, {SYS_fchmodat, 2}, {fchmodat2_call, 2}, {SYS_mknodat, 2},
#ifdef SYS_open
    {SYS_open, 2},   {SYS_creat, 1},  {SYS_chmod, 1},    {SYS_mknod, 1},
#endif
};

sock_filter load(std::size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
}

/// Goes on if the loaded value passes the test, and otherwise skips that many steps.
sock_filter when(std::uint16_t test, std::uint32_t value, std::uint8_t skip = 1) {
  return {static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), 0, skip, value};
}

sock_filter verdict(std::uint32_t action) { return {BPF_RET | BPF_K, 0, 0, action}; }

}  // namespace

void install_syscall_filter() {
  const sock_filter allow = verdict(SECCOMP_RET_ALLOW);
  const sock_filter absent = verdict(SECCOMP_RET_ERRNO | ENOSYS);
  std::vector<sock_filter> steps{
      load(offsetof(seccomp_data, arch)), {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, own_architecture},
      verdict(SECCOMP_RET_KILL_PROCESS),  load(offsetof(seccomp_data, nr)),
      when(BPF_JGE, first_x32_call),      absent};
  for (const std::uint32_t call : absent_calls) {
    steps.insert(steps.end(), {when(BPF_JEQ, call), absent});
  }
  for (const auto [call, argument] : calls_with_mode) {
    steps.insert(steps.end(),
                 {when(BPF_JEQ, call, 4),
                  load(offsetof(seccomp_data, args) + argument * sizeof(std::uint64_t)),
                  when(BPF_JSET, S_ISUID | S_ISGID), verdict(SECCOMP_RET_ERRNO | EPERM), allow});
  }
  steps.push_back(allow);

  const sock_fprog program{static_cast<std::uint16_t>(steps.size()), steps.data()};
  // Without the flag, older kernels slow a filtered process down against speculation attacks.
  if (::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) !=
      0) {
    throw_errno("filter system calls");
  }
}

}  // namespace muster::tasktracker
