#include "jobtracker/failover/election.h"

#include <atomic>

#include <fmt/format.h>

#include "common/os/file_io.h"
#include "common/text/usage_error.h"
#include "jobtracker/backup/restore.h"
#include "jobtracker/base/log.h"
#include "jobtracker/daemon/leader.h"
#include "jobtracker/failover/candidate.h"
#include "jobtracker/failover/standby.h"
#include "jobtracker/store/postgres/blob_place.h"
#include "jobtracker/store/postgres/connection.h"
#include "jobtracker/store/postgres/postgres_store.h"
#include "jobtracker/store/postgres/schema.h"

namespace muster::jobtracker {
namespace {

namespace fs = std::filesystem;
using postgres::Epoch;

constexpr Duration status_poll_interval = std::chrono::milliseconds{50};
constexpr Duration users_poll_interval = std::chrono::milliseconds{500};
constexpr Duration failed_term_backoff = std::chrono::milliseconds{500};

/// Each epoch has its own socket, because a deposed leader removes its socket when it wakes up.
fs::path socket_of(Epoch epoch) { return fmt::format("jobtracker-{}.sock", raw(epoch)); }

fs::path linked_socket(const fs::path& folder) {
  std::error_code none;
  return read_symlink(folder / socket_name, none);
}

void link_socket(const fs::path& folder, const fs::path& socket) {
  const fs::path old = linked_socket(folder);
  const fs::path draft = new_draft_in(folder);
  create_symlink(socket, draft);
  rename(draft, folder / socket_name);
  std::error_code absent;
  if (old != socket && is_socket(folder / old, absent)) remove(folder / old, absent);
}

bool is_transient(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const StoreError& error) {
    return error.cause() != StoreError::Cause::damaged;
  } catch (const std::exception&) {
    return false;
  }
}

/// A full disk is no reason to stop leading, or standing by.
void try_to_publish(AccessFiles& files, Candidate::Addresses addresses) {
  try {
    files.publish(std::move(addresses));
  } catch (const std::system_error& error) {
    log(Severity::warning, fmt::format("the access files are out of date: {}", error.what()));
  }
}

class Election final : private Term {
 public:
  Election(const Options& options, Daemon& daemon, fs::path folder)
      : options_(options), daemon_(daemon), folder_(std::move(folder)) {
    // Read now, so that a mistake in the policy shows at the start and not at a takeover.
    users_.set_policy(PolicyFile(options.policy, folder_).read());
    database_ = connect_postgres(options.store, short_timeout("muster standby"));
    open_postgres_schema(*connect_postgres(options.store));
    refuse_half_restored(*database_);
    check_blob_place(*database_, options.store_files);
    reader_ = std::make_unique<PostgresStore>(options.store, short_timeout("muster standby"));
    const ClusterRecord cluster = reader_->cluster().value_or(ClusterRecord{});
    users_.load(cluster);
    ports_ = {cluster.port, cluster.http_port};
    standby_.emplace(options_, daemon_, users_, ports_);
    candidate_.emplace(
        postgres::Lease(connect_postgres(options.store, short_timeout("muster lease")), lease_time),
        standby_->addresses());
  }

  void run() {
    while (stand_by()) {
      serve_term();
      if (daemon_.wait_for_stop(Duration{})) return;
      if (!standby_) standby_.emplace(options_, daemon_, users_, ports_);
      candidate_->advertise(standby_->addresses());
      candidate_->end_term();
    }
  }

 private:
  static PostgresSettings short_timeout(std::string name) {
    return {.timeout = std::chrono::ceil<std::chrono::milliseconds>(lease_time),
            .application_name = std::move(name)};
  }

  bool has_lease() const { return candidate_->status().own_epoch == epoch_; }

  /// A database call that hangs must not delay the end of the term: only a standby tells callers
  /// what is wrong.
  PostgresSettings term_settings() const {
    return {.epoch = epoch_, .give_up = [this] { return !has_lease(); }};
  }

  /// Returns true once it has the lease, and false if the daemon is to stop.
  bool stand_by() {
    AccessFiles files(folder_, users_, /*failover=*/true);
    std::optional<Epoch> followed;
    ipc::Clock::time_point next_read;
    do {
      const Candidate::Status status = candidate_->status();
      standby_->update({status.leader.addresses, status.failure});
      if (status.own_epoch) {
        epoch_ = *status.own_epoch;
        return true;
      }
      if (status.in_term) candidate_->end_term();  // Lost before the term began.
      if (!status.failure.empty() || ipc::Clock::now() < next_read) continue;
      next_read = ipc::Clock::now() + users_poll_interval;
      if (!read_users()) continue;
      // A leader that shares this folder writes the files itself, and learns of a new key sooner.
      if (linked_socket(folder_) != socket_of(status.leader.epoch)) {
        try_to_publish(files, status.all_addresses);
      }
      if (status.leader.another_has_it &&
          std::exchange(followed, status.leader.epoch) != status.leader.epoch) {
        log(Severity::info,
            fmt::format("standing by for the leader of epoch {}", raw(status.leader.epoch)));
        has_served_ = true;
        daemon_.ready();
      }
    } while (!daemon_.wait_for_stop(status_poll_interval));
    return false;
  }

  /// False until the first leader has made the cluster, and while the database is unreachable.
  bool read_users() {
    try {
      check_blob_place(*database_, options_.store_files);  // The first leader may have chosen it.
      const auto cluster = reader_->cluster();
      if (cluster) users_.load(*cluster);
      return cluster.has_value();
    } catch (const StoreError& error) {
      if (error.cause() == StoreError::Cause::damaged) throw;
      return false;
    }
  }

  void serve_term() {
    log(Severity::info, fmt::format("leading, in epoch {}", raw(epoch_)));
    broken_ = false;
    try {
      lead(options_, daemon_, folder_, *this);
    } catch (const StoreError& error) {
      if ((!has_served_ && has_lease()) || !is_transient(std::current_exception())) throw;
      log(Severity::warning, fmt::format("cannot lead: {}", error.what()));
      static_cast<void>(daemon_.wait_for_stop(failed_term_backoff));
    }
  }

  // The term.

  bool has_standbys() const override { return true; }
  fs::path socket() const override { return folder_ / socket_of(epoch_); }

  /// An Endpoint that fails because the database is unreachable ends the term, not the process.
  ipc::RpcService::Options rpc_options() override {
    ipc::RpcService::Options rpc = daemon_.rpc_options();
    rpc.supervisor = [this, fatal = rpc.supervisor](const ipc::EndpointExit& exit) {
      if (exit.failure && is_transient(exit.failure)) {
        broken_ = true;
      } else {
        fatal(exit);
      }
    };
    return rpc;
  }

  std::unique_ptr<Store> open_store() override {
    return std::make_unique<PostgresStore>(options_.store, term_settings());
  }

  std::unique_ptr<Blobs> open_blobs() override {
    return jobtracker::open_blobs(options_.store, term_settings(), options_.store_files);
  }

  Ports prepare_to_listen(const ClusterRecord& cluster) override {
    users_.load(cluster);
    standby_.reset();
    return ports_;
  }

  void announce(const Place& place, AccessFiles& files) override {
    ports_ = place.ports;
    candidate_->advertise(place.addresses);
    const Candidate::Status status = candidate_->status();
    if (status.own_epoch != epoch_) return;
    link_socket(folder_, socket_of(epoch_));
    published_ = status.all_addresses;
    if (std::exchange(has_served_, true)) return try_to_publish(files, published_);
    files.publish(published_);
  }

  void wait_for_end(AccessFiles& files) override {
    while (!broken_ && !daemon_.wait_for_stop(status_poll_interval)) {
      Candidate::Status status = candidate_->status();
      if (status.own_epoch != epoch_) {
        log(Severity::warning,
            fmt::format("the lease of epoch {} has run out; stepping down", raw(epoch_)));
        return;
      }
      if (status.all_addresses != published_)
        try_to_publish(files, published_ = status.all_addresses);
    }
  }

  const Options& options_;
  Daemon& daemon_;
  const fs::path folder_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<StoreReader> reader_;
  Users users_{ClusterRecord{}};  ///< The standby's.
  Ports ports_;
  std::optional<Standby> standby_;
  std::optional<Candidate> candidate_;
  bool has_served_ = false;  ///< Until then, any failure is fatal.

  Epoch epoch_{};
  std::atomic<bool> broken_ = false;
  Candidate::Addresses published_;
};

}  // namespace

void serve_with_failover(const Options& options, Daemon& daemon, const fs::path& folder) {
  Election(options, daemon, folder).run();
}

bool was_used_with_failover(const fs::path& folder) {
  const fs::path file = folder / owner_access_name;
  try {
    return is_symlink(folder / socket_name) || (exists(file) && read_access_file(file).failover);
  } catch (const UsageError&) {
    return false;  // The file will be rewritten.
  }
}

}  // namespace muster::jobtracker
