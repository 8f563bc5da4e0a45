/// Serves TransferProtocol. It is not an Endpoint: its methods run on the server's Handlers,
/// several at a time, where they may block on the disk or a tasktracker. lead() owns it.
#pragma once

#include <muster/common/transfer_protocol.h>

#include "jobtracker/access/users.h"
#include "jobtracker/service/chunk_order.h"
#include "jobtracker/service/output_reads.h"
#include "jobtracker/store/store_thread.h"

namespace muster::jobtracker {

class Transfers final : public TransferProtocol {
 public:
  Transfers(JobTracker& job_tracker, StoreThread& store, StoreId identity, const Users& users,
            OutputReads& reads)
      : job_tracker_(job_tracker),
        store_(store),
        identity_(identity),
        users_(users),
        reads_(reads) {}

  PutOutputReply put_output(PutOutputRequest request) override;
  GetOutputReply get_output(GetOutputRequest request) override;
  FindFilesReply find_files(FindFilesRequest request) override;
  PutFileReply put_file(PutFileRequest request) override;
  GetFileReply get_file(GetFileRequest request) override;

 private:
  std::uint64_t write_output(const PutOutputRequest& request);
  std::uint64_t write_file(const PutFileRequest& request);

  JobTracker& job_tracker_;
  StoreThread& store_;
  StoreId identity_;
  const Users& users_;
  OutputReads& reads_;
  ChunkOrder order_;
};

}  // namespace muster::jobtracker
