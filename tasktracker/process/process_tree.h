/// The processes below a process, from /proc. Blocking, for any thread. A process may end at any
/// moment, so one that cannot be read is left out and is no error.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <sys/types.h>

namespace muster::tasktracker {

/// From now on, orphans among this process's descendants become its own children, so none can get
/// away by forking twice or by `setsid`. Throws if /proc would not show them.
void adopt_orphans();

std::vector<pid_t> children_of(pid_t parent);

/// The roots and all below them, parents first.
std::vector<pid_t> with_descendants(std::vector<pid_t> roots);

/// As `ps` shows it: at most 15 bytes.
std::string name_of_process(pid_t process);

/// Bytes in RAM that no file backs, so that the kernel cannot simply drop them. A page that several
/// of the processes share counts for each.
std::uint64_t resident_memory(const std::vector<pid_t>& processes);

/// The kernel's figure for the most that it has had in RAM, which then starts anew.
std::uint64_t take_peak_memory(pid_t process);

/// resident_memory(), but a shared page is split among its sharers. Its cost grows with the memory.
std::uint64_t proportional_memory(const std::vector<pid_t>& processes);

}  // namespace muster::tasktracker
