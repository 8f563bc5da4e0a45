#include "common/os/user_namespace.h"

#include <exception>
#include <filesystem>

#include "common/os/host.h"

namespace muster {

std::string user_namespace_id() {
  try {
    return boot_id() + " " + std::filesystem::read_symlink("/proc/self/ns/user").string();
  } catch (const std::exception&) {
    return "";
  }
}

}  // namespace muster
