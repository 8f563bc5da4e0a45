#include "jobtracker/access/http_token.h"

#include <array>
#include <stdexcept>

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "common/os/sha256.h"
#include "common/text/units.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t selector_digits = 16;

std::string hex_mac(const std::string& key, std::string_view purpose) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> mac{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(purpose.data()), purpose.size(), mac.data(),
           nullptr) == nullptr) {
    throw std::runtime_error("OpenSSL offers no HMAC-SHA-256");
  }
  return fmt::format("{:02x}", fmt::join(mac, ""));
}

}  // namespace

std::string token_from_key(const std::string& key, std::optional<uid_t> uid) {
  std::string general = hex_mac(key, "muster http token 1");
  if (!uid) return general;
  return fmt::format("{}.{}.{}", *uid, selector_of_token(general),
                     hex_mac(key, fmt::format("muster http token 1 for uid {}", *uid)));
}

std::string selector_of_token(std::string_view token) {
  if (const std::size_t dot = token.find('.'); dot != std::string_view::npos) {
    return std::string(token.substr(dot + 1, selector_digits));
  }
  Sha256 hash;
  hash.add(token);
  return hash.finish().substr(0, selector_digits);
}

std::optional<uid_t> uid_of_token(std::string_view token) {
  const std::size_t dot = token.find('.');
  return dot == std::string_view::npos ? std::nullopt : to_number<uid_t>(token.substr(0, dot));
}

bool is_token_of_key(std::string_view token, const std::string& key) {
  const std::string right = token_from_key(key, uid_of_token(token));
  return token.size() == right.size() &&
         CRYPTO_memcmp(token.data(), right.data(), right.size()) == 0;
}

}  // namespace muster::jobtracker
