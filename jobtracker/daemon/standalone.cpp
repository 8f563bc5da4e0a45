#include "jobtracker/daemon/standalone.h"

#include "common/cluster/cluster_dir.h"
#include "jobtracker/daemon/folder_lease.h"
#include "jobtracker/daemon/leader.h"
#include "jobtracker/store/blobs/folder_blobs.h"
#include "jobtracker/store/sqlite/sqlite_store.h"

namespace muster::jobtracker {
namespace {

namespace fs = std::filesystem;

/// The only term of a jobtracker on SQLite.
class StandaloneTerm final : public Term {
 public:
  StandaloneTerm(Daemon& daemon, fs::path folder)
      : daemon_(daemon),
        folder_(std::move(folder)),
        lease_(folder_, FolderLease::Mode::exclusive) {}

  bool has_standbys() const override { return false; }
  ipc::RpcService::Options rpc_options() override { return daemon_.rpc_options(); }
  std::unique_ptr<Store> open_store() override {
    return std::make_unique<SqliteStore>(folder_, store_migrations(), [this] { lease_.check(); });
  }
  std::unique_ptr<Blobs> open_blobs() override { return std::make_unique<FolderBlobs>(folder_); }
  fs::path socket() const override { return folder_ / socket_name; }
  Ports prepare_to_listen(const ClusterRecord& cluster) override {
    return {cluster.port, cluster.http_port};
  }
  void announce(const Place& place, AccessFiles& files) override { files.publish(place.addresses); }
  void wait_for_end(AccessFiles& /*files*/) override {
    daemon_.wait_for_stop();
    lease_.check();
  }

 private:
  Daemon& daemon_;
  fs::path folder_;
  FolderLease lease_;
};

}  // namespace

void serve_standalone(const Options& options, Daemon& daemon, const fs::path& folder) {
  StandaloneTerm term(daemon, folder);
  lead(options, daemon, folder, term);
}

}  // namespace muster::jobtracker
