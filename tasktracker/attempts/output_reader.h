/// Reads the files to which tasks' streams go, for `logs` and the dashboard. An Endpoint of its
/// own, because users' file systems can be slow. The AttemptSupervisor owns it; its functions only
/// post work.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>

#include <muster/ipc/endpoint.h>
#include <muster/ipc/proxy.h>

#include "common/protocol/heartbeat.h"
#include "common/protocol/output_read_protocol.h"
#include "tasktracker/process/file_access.h"

namespace muster::tasktracker {

/// An operation of process/file_access.h. Reads the attempt's own file if that is still there, and
/// else the first of the request's paths that exists.
struct ReadOutputFile {
  static constexpr const char* name = "read output";
  using Result = OutputReadResult;

  OutputRead request;
  std::string file_prefix;  ///< Empty for an attempt that is gone.

  Result operator()(FileContext& context) const;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(request) & BOOST_NVP(file_prefix);
  }
};

class OutputReader final : public ipc::Endpoint {
 public:
  explicit OutputReader(ipc::RpcService& service) : Endpoint(service, "output-reader") {}
  ~OutputReader() override { stop(); }

  /// Call before the first read.
  void connect(std::string tracker_name, ipc::Target jobtracker);

  void read(ReadOutputFile operation, FileAccess access);
  /// Answers with that error instead.
  void refuse(std::uint64_t id, std::string error);

 private:
  void answer(std::uint64_t id, std::function<OutputReadResult()> read);

  std::string tracker_name_;
  ipc::Proxy<OutputReadProtocol> jobtracker_;
  std::atomic<std::size_t> unanswered_ = 0;
};

}  // namespace muster::tasktracker
