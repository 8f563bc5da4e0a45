#include "tasktracker/reuse/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace muster::tasktracker {

Hash& Hash::add(std::string_view bytes) {
  value_ = XXH64(bytes.data(), bytes.size(), value_);
  return *this;
}

Hash& Hash::add(std::uint64_t number) {
  XXH64_canonical_t bytes;
  XXH64_canonicalFromHash(&bytes, number);
  value_ = XXH64(&bytes, sizeof bytes, value_);
  return *this;
}

}  // namespace muster::tasktracker
