/// Where and within which limits the jobtracker serves HTTP. Plain values.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>

#include <muster/ipc/address.h>

namespace muster::jobtracker::web {

struct HttpLimits {
  /// At this number, anonymous connections and long polls are closed, and new ones wait. One
  /// user's requests may hold half of them, not counting long polls.
  std::size_t connections = 512;
  std::size_t head_bytes = 16 << 10;
  /// Room for a job with the largest stdin and environment, or a file's largest chunk, in base64.
  std::size_t body_bytes = 16 << 20;
  /// Of the unanswered requests and unsent responses whose bodies are larger than a head may be.
  /// One user's may take half.
  std::size_t bytes_of_all_bodies = 128 << 20;

  std::chrono::milliseconds head_time = std::chrono::seconds{10};  ///< With the TLS handshake.
  std::chrono::milliseconds body_time = std::chrono::seconds{30};  ///< A request's or a response's.
  std::chrono::milliseconds answer_time = std::chrono::minutes{2};
  std::chrono::milliseconds idle_time = std::chrono::minutes{2};
};

struct HttpSettings {
  /// None for `--http off`.
  std::optional<ipc::Address> address = ipc::Address::tcp("127.0.0.1", 0);
  std::filesystem::path certificate;  ///< PEM, with its chain. It makes the port HTTPS.
  std::filesystem::path key;          ///< Empty: it is in the certificate's file.
  bool insecure = false;              ///< Allows plain HTTP beyond loopback.
  HttpLimits limits;
};

}  // namespace muster::jobtracker::web
