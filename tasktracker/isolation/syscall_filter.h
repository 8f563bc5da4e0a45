/// Closes the two ways by which a confined task, which has the operator's uid, could get the
/// operator's rights in spite of its namespaces. It could leave a setuid or setgid program in a
/// shared folder, for its owner to run from a login. And it could read the operator's kernel
/// keyring, where Kerberos tickets are kept.
#pragma once

namespace muster::tasktracker {

/// By seccomp, for this process and all below it. Programs of another architecture, such as 32-bit
/// ones, then cannot run. Throws std::system_error.
void install_syscall_filter();

}  // namespace muster::tasktracker
