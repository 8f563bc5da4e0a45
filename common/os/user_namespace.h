/// Tells whether two processes mean the same account by a uid. For any thread.
#pragma once

#include <string>

namespace muster {

/// Names this process's user namespace, among those of all machines. Empty if /proc does not say.
std::string user_namespace_id();

}  // namespace muster
