/// Owns the blobs, and deletes outputs and shipped files that are no longer needed, a slice at a
/// time. It has its own thread, so waiting for the blobs delays no commit. The StoreThread owns it.
/// Any thread may call it.
#pragma once

#include <memory>

#include <muster/ipc/endpoint.h>

#include "jobtracker/store/blobs/output_files.h"
#include "jobtracker/store/blobs/shipped_files.h"
#include "jobtracker/store/file_owners.h"

namespace muster::jobtracker {

class StoreThread;

class BlobThread final : public ipc::Endpoint {
 public:
  BlobThread(ipc::RpcService& service, StoreThread& store, std::unique_ptr<Blobs> blobs);
  ~BlobThread() override { stop(); }

  const OutputFiles& outputs() const { return outputs_; }
  ShippedFiles& shipped() { return shipped_; }
  FileOwners& owners() { return owners_; }

  /// FileOwners::hold(), with its errors translated by for_caller().
  ipc::Future<std::shared_ptr<void>> hold(User user, std::vector<std::string> hashes,
                                          std::uint64_t client);
  /// No file of a forgotten job is deleted while the token lives.
  ipc::Future<std::shared_ptr<void>> pin_all();

  /// Call it when something has been added to the trash.
  void wake();

 private:
  void on_start() override;
  void expire_files(int minutes_served);
  void start_emptying_trash();
  void empty_trash_a_little();
  bool remove_unused_files();
  bool remove_forgotten_jobs();

  StoreThread& store_;
  std::unique_ptr<Blobs> blobs_;
  OutputFiles outputs_{*blobs_};
  ShippedFiles shipped_{*blobs_};
  FileOwners owners_{store_, shipped_};

  std::vector<std::string> maybe_unused_files_;
  bool emptying_trash_ = false;
  std::weak_ptr<void> pin_;
};

}  // namespace muster::jobtracker
