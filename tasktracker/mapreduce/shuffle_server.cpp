#include "tasktracker/mapreduce/shuffle_server.h"

#include <muster/common/errors.h>

#include "tasktracker/mapreduce/run_file.h"

namespace muster::mapreduce {

ShuffleServer::ShuffleServer(ipc::RpcService& service, const std::vector<ipc::Address>& listen)
    : server_(serve(service, listen)) {}

ipc::Server ShuffleServer::serve(ipc::RpcService& service,
                                 const std::vector<ipc::Address>& listen) {
  ipc::Server::Builder builder{service};
  for (const ipc::Address& address : listen) builder.listen(address);
  return builder.keys([this](std::string_view identity) { return key_of(identity); })
      .add<ShuffleProtocol>(*this)
      .build();
}

void ShuffleServer::keep(const Job& job, LaunchId launch, Output output) {
  const std::scoped_lock lock{mutex_};
  Kept& kept = by_identity_[shuffle_identity(job.id)];
  kept.job = job;
  kept.outputs[launch] = std::move(output);
}

std::optional<ShuffleServer::Output> ShuffleServer::find(JobId job, LaunchId launch) const {
  const std::scoped_lock lock{mutex_};
  const auto kept = by_identity_.find(shuffle_identity(job));
  if (kept == by_identity_.end() || !kept->second.outputs.contains(launch)) return std::nullopt;
  return kept->second.outputs.at(launch);
}

void ShuffleServer::discard_job(JobId job) {
  const std::string identity = shuffle_identity(job);
  std::unique_lock lock{mutex_};
  auto kept = by_identity_.extract(identity);
  lock.unlock();
  if (!kept) return;
  server_.disconnect(identity);
  server_.handlers().post([outputs = std::move(kept.mapped().outputs)] {
    for (const auto& [launch, output] : outputs) output.access.remove({output.path});
  });
}

void ShuffleServer::discard(Output output) {
  server_.handlers().post([output = std::move(output)] { output.access.remove({output.path}); });
}

std::optional<std::string> ShuffleServer::key_of(std::string_view identity) const {
  const std::scoped_lock lock{mutex_};
  const auto kept = by_identity_.find(identity);
  if (kept == by_identity_.end() || kept->second.job.key.empty()) return std::nullopt;
  return kept->second.job.key;
}

ShuffleServer::Output ShuffleServer::output_for_caller(const GetMapOutputRequest& request) const {
  const std::scoped_lock lock{mutex_};
  const auto kept = by_identity_.find(ipc::current_call().caller.identity);
  if (kept == by_identity_.end() || !kept->second.outputs.contains(request.launch)) {
    throw ipc::RemoteError(errors::not_found, "the tasktracker does not have it");
  }
  if (request.partition >= kept->second.job.reducers) {
    throw ipc::RemoteError(errors::invalid_request, "the job has no such partition");
  }
  return kept->second.outputs.at(request.launch);
}

GetMapOutputReply ShuffleServer::get_map_output(GetMapOutputRequest request) {
  const auto [path, access] = output_for_caller(request);
  try {
    const Descriptor file = access.open(path);
    const Run run = find_partition(file.get(), path, request.partition);
    const std::uint64_t offset = std::min(request.offset, run.size());
    GetMapOutputReply reply{.size = run.size()};
    reply.data.resize(std::min({request.length, shuffle_chunk_bytes, run.size() - offset}));
    read_exactly(file.get(), path, run.begin + offset, reply.data);
    return reply;
  } catch (const std::runtime_error& error) {
    throw ipc::RemoteError(errors::damaged, error.what());
  }
}

}  // namespace muster::mapreduce
