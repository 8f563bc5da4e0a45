/// Reads stored streams from the jobtracker. Those that it is told to expect, it asks for before
/// their turn, so that they do not cost a round trip each. One thread uses it.
#pragma once

#include <cstdint>
#include <deque>

#include <muster/client/job_client.h>

#include "common/protocol/transfer_window.h"

namespace muster::jobclient {

class ReadAhead {
 public:
  explicit ReadAhead(JobClient& client) : client_(client) {}

  /// The stream of an attempt that has ended will be read from `first.offset` to `end`, after those
  /// that are expected already.
  void expect(GetOutputRequest first, std::uint64_t end);

  /// At most `transfer_chunk_bytes`. What was expected before it, and not read, is dropped.
  GetOutputReply read(GetOutputRequest request);

  /// read() for a stream of unknown size that is read in order, with nothing after it. Once it has
  /// proved long, the rest is expected.
  GetOutputReply read_on(const GetOutputRequest& request);

  void clear();

 private:
  struct Expected {
    GetOutputRequest next;
    std::uint64_t end = 0;
  };
  struct Asked {
    GetOutputRequest request;
    JobClient::Pending<GetOutputReply> reply;
  };

  void ask_ahead();

  JobClient& client_;
  std::deque<Expected> expected_;
  std::deque<Asked> asked_;
  TransferWindow window_;
};

}  // namespace muster::jobclient
