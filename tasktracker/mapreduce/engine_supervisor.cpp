#include "tasktracker/mapreduce/engine_supervisor.h"

#include <limits>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <muster/common/errors.h>
#include <muster/ipc/binary_archive.h>

#include "common/os/host.h"
#include "common/streaming/settings.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "tasktracker/mapreduce/engine.h"
#include "tasktracker/mapreduce/fetcher.h"
#include "tasktracker/process/peer_address.h"

namespace muster::tasktracker {
namespace {

mapreduce::Split split_of(const Item& item) {
  if (item.values.size() != 3) throw UsageError("a map's item is a path, an offset and a length");
  const auto number = [](const std::string& text) {
    return static_cast<std::uint64_t>(
        parse_integer(text, 0, std::numeric_limits<std::int64_t>::max()));
  };
  return {item.values[0], number(item.values[1]), number(item.values[2]),
          item.files.empty() ? "" : item.files.front().name};
}

}  // namespace

void EngineSupervisor::on_registered(ipc::Address dialled, std::vector<ipc::Address> listed) {
  dialled_ = std::move(dialled);
  listed_ = std::move(listed);
}

void EngineSupervisor::prepare(const StartAttempt& start, TaskSetup& setup,
                               const FileAccess& access, const std::string& relay_token) {
  const JobProgram& job = *start.program;
  const bool is_map = start.launch.task <= job.array.items;
  mapreduce::Order order{.store = start.store,
                         .job = job.job,
                         .program = job.program.map_reduce.value(),
                         .env = job.program.env,
                         .maps = job.array.items,
                         .reducers = job.array.reducers,
                         .index = start.launch.task - 1 - (is_map ? 0 : job.array.items),
                         .attempt = start.launch.attempt,
                         .file_prefix = setup.file_prefix,
                         .relay_token = relay_token};
  if (is_map) order.split = split_of(start.launch.item);
  add_sources(order, start.launch.sources, access);

  Engine engine{start.program, start.launch.id};
  for (const MapSource& source : order.remote) {
    if (!relay_token.empty()) engine.sources.push_back(dial_source(service_, order, source));
  }
  if (is_map && order.reducers > 0) {
    if (!shuffle_) listen();
    engine.output = {mapreduce::map_output_path(setup.file_prefix), access};
  } else if (!order.program.output_folder.empty()) {
    const streaming::Codec codec = streaming::read_settings(order.program).output_codec;
    setup.stdout_path = order.program.output_folder + "/" + part_name(order.index, codec);
  }
  setup.executable = "/proc/self/exe";
  setup.argv = {mapreduce::engine_name};
  setup.stdin_data = ipc::to_binary(order);
  engines_[start.id] = std::move(engine);
}

void EngineSupervisor::add_sources(mapreduce::Order& order, const std::vector<MapSource>& sources,
                                   const FileAccess& access) const {
  MapSource own_server;
  for (const MapSource& source : sources) {
    MapSource remote{source.addresses};
    for (const MapOutput output : source.outputs) {
      auto kept = shuffle_ ? shuffle_->find(order.job, output.launch) : std::nullopt;
      if (!kept) {
        remote.outputs.push_back(output);
      } else if (order.relay_token.empty() && kept->access == access) {
        order.local.push_back({output, std::move(kept->path)});
      } else {
        own_server.outputs.push_back(output);  // The file is here, but not for this task to open.
      }
    }
    if (!remote.outputs.empty()) order.remote.push_back(std::move(remote));
  }
  if (own_server.outputs.empty()) return;
  own_server.addresses = {shuffle_.value().addresses().front().to_string()};
  order.remote.push_back(std::move(own_server));
}

ipc::Future<GetMapOutputReply> EngineSupervisor::relay(
    AttemptId id, const mapreduce::RelayRequest& request) const {
  const auto engine = engines_.find(id);
  if (engine == engines_.end() || request.source >= engine->second.sources.size()) {
    throw ipc::RemoteError(errors::invalid_request, "the attempt has no such source");
  }
  return engine->second.sources[request.source].async<&ShuffleProtocol::get_map_output>(
      request.request);
}

void EngineSupervisor::listen() {
  try {
    shuffle_.emplace(service_, options_.listen ? std::vector{*options_.listen}
                                               : default_peer_addresses(dialled_, listed_));
  } catch (const ipc::ListenError& error) {
    throw UsageError(fmt::format(
        "cannot serve map output: {}; give the tasktracker another --listen", error.what()));
  }
  const ipc::Address& bound = shuffle_->addresses().front();
  std::vector<ipc::Address> addresses = options_.advertise;
  if (addresses.empty()) {
    addresses =
        options_.listen ? reachable_addresses(options_.listen->host, bound) : shuffle_->addresses();
  }
  for (ipc::Address& address : addresses) {
    if (address.port == 0) address.port = bound.port;
    served_at_.push_back(address.to_string());
  }
  spdlog::info("serving map output at {}", fmt::format("{}", fmt::join(served_at_, " and ")));
}

void EngineSupervisor::on_failure(AttemptId id, mapreduce::Failure failure) {
  const auto found = engines_.find(id);
  if (found != engines_.end()) found->second.failure = std::move(failure);
}

void EngineSupervisor::conclude(AttemptId id, AttemptEnd& end, bool wanted) {
  auto node = engines_.extract(id);
  if (!node) return;
  Engine& engine = node.mapped();
  AttemptResult& result = end.result;
  if (engine.failure && result.state == AttemptState::failed && result.error.empty()) {
    result.error = std::move(engine.failure->error);
    result.exit_code = engine.failure->exit_code;
    result.signal = std::move(engine.failure->signal);
    result.missing = std::move(engine.failure->missing);
    if (!result.missing.empty()) result.state = AttemptState::returned;
  }
  const bool succeeded = result.state == AttemptState::succeeded;
  if (!succeeded) end.staged = false;  // An incomplete part file is never committed.

  if (engine.output.path.empty()) return;
  if (succeeded) result.served_at = served_at_;
  if (!succeeded || !wanted) return shuffle_->discard(std::move(engine.output));
  const JobProgram& job = *engine.program;
  shuffle_->keep({job.job, job.program.map_reduce->shuffle_key, job.array.reducers}, engine.launch,
                 std::move(engine.output));
}

void EngineSupervisor::discard_job(JobId job) {
  if (shuffle_) shuffle_->discard_job(job);
}

}  // namespace muster::tasktracker
