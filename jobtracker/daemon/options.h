/// The jobtracker's own command-line options. `main` owns them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <muster/ipc/address.h>
#include <muster/ipc/queue_limits.h>

#include "common/daemon/command_line.h"
#include "jobtracker/core/core.h"
#include "jobtracker/records/cluster_record.h"
#include "jobtracker/web/http_settings.h"

namespace muster::jobtracker {

struct Options {
  /// None for `--listen off`. Port 0: the one of the last start, or a free one.
  std::optional<ipc::Address> listen = ipc::Address::tcp("127.0.0.1", 0);
  std::vector<ipc::Address> advertise;  ///< Port 0: the one that it listens on.
  web::HttpSettings http;
  Duration tracker_expiry = Settings{}.expiry;
  std::optional<Duration> keep_finished;
  std::string store;  ///< A URL of PostgreSQL, which may hold a password; empty for SQLite.
  std::filesystem::path store_files;  ///< Empty if the blobs lie with the store.
  std::filesystem::path restore;      ///< The backup to start from, if any.
  std::filesystem::path policy;       ///< Empty for the one in the folder.
  std::vector<UserRecord> admit;
  std::size_t readers = 1;
  std::size_t handlers = 4;
  ipc::QueueLimits queue;
};

/// Parsing it fills in `options`.
CommandLine make_command_line(Options& options);

}  // namespace muster::jobtracker
