// Prepares the folder, and then serves standalone on SQLite, or with failover on PostgreSQL.
#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/core.h>

#include "common/cluster/cluster_dir.h"
#include "common/daemon/daemon.h"
#include "common/daemon/temporary_error.h"
#include "common/text/usage_error.h"
#include "jobtracker/daemon/folder_lease.h"
#include "jobtracker/daemon/folder_setup.h"
#include "jobtracker/daemon/options.h"
#include "jobtracker/daemon/standalone.h"
#include "jobtracker/failover/election.h"
#include "jobtracker/store/postgres/connection.h"
#include "jobtracker/store/sqlite/sqlite_store.h"

namespace muster::jobtracker {
namespace {

namespace fs = std::filesystem;

/// Refuses to mix SQLite and PostgreSQL in one folder: each would overwrite the other's access
/// files.
void refuse_other_kind(const Options& options, const fs::path& folder) {
  if (options.store.empty() && was_used_with_failover(folder)) {
    throw UsageError(fmt::format(
        "{} belongs to a cluster on PostgreSQL; give its --store, or choose another --dir",
        folder.string()));
  }
  if (!options.store.empty() && exists(folder / store_file_name)) {
    throw UsageError(fmt::format(
        "{} holds a cluster on SQLite; choose another --dir. To move that cluster, give "
        "--restore a file of `jobclient admin backup`",
        folder.string()));
  }
}

/// Whether the store may recover without an admin's help. An unknown failure of a database counts
/// as temporary.
bool is_temporary(const StoreError& error) {
  const auto* const postgres = dynamic_cast<const PostgresError*>(&error);
  if (postgres == nullptr) return error.cause() == StoreError::Cause::full;
  // The classes for a feature that is missing, a login, a database's name and a permission.
  constexpr std::array lasting_classes{"0A", "28", "3D", "42"};
  // libpq gives no SQLSTATE for a failure to connect.
  constexpr std::array refusals{"authentication failed", "no password supplied", "pg_hba.conf",
                                "\" does not exist", ": invalid "};
  const std::string& state = postgres->sqlstate();
  const std::string_view message = error.what();
  const auto in_message = [&](auto words) { return message.find(words) != std::string_view::npos; };
  if (state.empty()) return std::ranges::none_of(refusals, in_message);
  return std::ranges::none_of(lasting_classes, [&](auto name) { return state.starts_with(name); });
}

void serve(const Options& options, Daemon& daemon) try {
  web::check_settings(options.http);
  const fs::path folder = cluster_dir(daemon.options().dir);
  refuse_other_kind(options, folder);
  prepare_folder(options, folder);
  if (options.store.empty()) {
    serve_standalone(options, daemon, folder);
  } else {
    const FolderLease note(folder, FolderLease::Mode::shared);
    serve_with_failover(options, daemon, folder);
  }
} catch (const StoreError& error) {
  if (is_temporary(error)) throw TemporaryError(error.what());
  throw;
}

}  // namespace
}  // namespace muster::jobtracker

int main(int argc, char** argv) {
  muster::jobtracker::Options options;
  muster::CommandLine command_line = make_command_line(options);
  return run_daemon(command_line, argc, argv, [&options](muster::Daemon& daemon) {
    muster::jobtracker::serve(options, daemon);
  });
}
