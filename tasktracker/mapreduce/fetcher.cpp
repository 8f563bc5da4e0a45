#include "tasktracker/mapreduce/fetcher.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <set>

#include <fcntl.h>
#include <fmt/format.h>

#include <muster/common/errors.h>

#include "common/os/host.h"
#include "common/protocol/task_umbilical_protocol.h"
#include "common/text/text.h"

namespace muster::mapreduce {
namespace {

/// Enough to keep a network busy. It also bounds the memory that fetching takes.
constexpr std::size_t calls_under_way = 16;

/// Running maps again costs far more than riding out a short break.
ipc::CallOptions shuffle_call_options() {
  return {.timeout = std::chrono::minutes{2},
          .retry = {.retries = 2, .first_pause = std::chrono::milliseconds{100}}};
}

constexpr std::string_view this_tasktracker = "this tasktracker";

std::string place_of(const MapSource& source) {
  return printable(fmt::format("{}", fmt::join(source.addresses, " or ")));
}

std::string cannot_get(MapOutput output, std::string_view place, std::string_view cause) {
  return fmt::format("cannot get the output of task {} from {}: {}", output.task, place, cause);
}

bool is_about_one_output(const ipc::Error& error) {
  const auto* remote = dynamic_cast<const ipc::RemoteError*>(&error);
  return remote && (remote->type() == errors::not_found || remote->type() == errors::damaged);
}

class Fetcher {
 public:
  Fetcher(const TaskContext& context, ipc::RpcService& service, RunFile& scratch)
      : context_(context),
        order_(context.order),
        partition_(static_cast<std::uint32_t>(order_.index)),
        service_(service),
        scratch_(scratch),
        runs_(order_.maps) {}

  std::vector<Run> fetch_all() {
    for (const LocalOutput& local : order_.local) find_local(local);
    // Each reduce begins with another peer, so that they do not all crowd the same one.
    for (std::size_t turn = 0; turn < order_.remote.size(); ++turn) {
      fetch_from((turn + partition_) % order_.remote.size());
    }
    if (!failure_.missing.empty()) throw TaskError(std::move(failure_));
    context_.reporter.count("Reduce shuffle bytes", bytes_);
    return std::move(runs_);
  }

 private:
  /// The part of an output that has not been asked for. Its size is known from the first reply.
  struct Wanted {
    MapOutput output;
    std::uint64_t offset = 0;
  };

  struct Call {
    Wanted chunk;
    ipc::Future<GetMapOutputReply> reply;
  };

  Run& run_of(MapOutput output) { return runs_.at(output.task - 1); }

  void find_local(const LocalOutput& local) {
    try {
      const Descriptor file = open_file(local.path, O_RDONLY);
      begin_run(local.output, find_partition(file.get(), local.path, partition_));
    } catch (const std::runtime_error& error) {
      miss(local.output, this_tasktracker, error.what());
    }
  }

  void begin_run(MapOutput output, Run run) {
    run.map = output.task - 1;
    bytes_ += run.size();
    run_of(output) = std::move(run);
    context_.reporter.progress(fetching_share * static_cast<double>(++begun_) /
                               static_cast<double>(order_.maps));
  }

  using Ask = std::function<ipc::Future<GetMapOutputReply>(GetMapOutputRequest)>;

  Ask way_to(std::size_t source) const {
    if (order_.relay_token.empty()) {
      return [peer = dial_source(service_, order_, order_.remote[source])](
                 GetMapOutputRequest request) {
        return peer.async<&ShuffleProtocol::get_map_output>(request);
      };
    }
    const auto daemon =
        ipc::Proxy<EngineProtocol>{service_, umbilical_target()}.with_timeout(ipc::forever);
    return [this, daemon, source](GetMapOutputRequest request) {
      return daemon.async<&EngineProtocol::relay>({order_.relay_token, source, request});
    };
  }

  void fetch_from(std::size_t index) {
    const MapSource& source = order_.remote[index];
    const Ask ask = way_to(index);
    std::deque<Wanted> wanted;
    for (const MapOutput output : source.outputs) wanted.push_back({output});
    for (std::deque<Call> calls; !wanted.empty() || !calls.empty(); calls.pop_front()) {
      while (calls.size() < calls_under_way && !wanted.empty()) {
        const Wanted next = wanted.front();
        calls.push_back({next, ask({next.output.launch, partition_, next.offset})});
        wanted.front().offset += shuffle_chunk_bytes;
        if (next.offset == 0 || wanted.front().offset >= run_of(next.output).size()) {
          wanted.pop_front();
        }
      }
      const Wanted chunk = calls.front().chunk;
      try {
        store(chunk, std::move(calls.front().reply).get(), wanted);
      } catch (const ipc::Error& error) {
        if (is_about_one_output(error)) {
          miss(chunk.output, place_of(source), error.what());
          continue;
        }
        // What was fetched from a dead peer is as lost to the next attempt as what was not.
        for (const MapOutput output : source.outputs) miss(output, place_of(source), error.what());
        return;
      }
    }
  }

  void store(Wanted chunk, const GetMapOutputReply& reply, std::deque<Wanted>& wanted) {
    if (chunk.offset == 0) {
      begin_run(chunk.output, scratch_.reserve(reply.size));
      if (reply.size > shuffle_chunk_bytes) wanted.push_front({chunk.output, shuffle_chunk_bytes});
    }
    // Too few bytes, like wrong ones, show in the checksums.
    const Run& run = run_of(chunk.output);
    scratch_.write(run.begin + chunk.offset,
                   std::string_view{reply.data}.substr(0, run.size() - chunk.offset));
  }

  void miss(MapOutput output, std::string_view place, std::string_view cause) {
    if (failure_.missing.empty()) failure_.error = cannot_get(output, place, cause);
    if (missed_.insert(output.task).second) failure_.missing.push_back(output);
  }

  const TaskContext& context_;
  const Order& order_;
  std::uint32_t partition_;
  ipc::RpcService& service_;
  RunFile& scratch_;
  std::vector<Run> runs_;
  std::uint64_t begun_ = 0;
  std::uint64_t bytes_ = 0;
  std::set<TaskNumber> missed_;
  Failure failure_;
};

}  // namespace

ipc::Proxy<ShuffleProtocol> dial_source(ipc::RpcService& service, const Order& order,
                                        const MapSource& source) {
  ipc::Target target{.credentials = {{shuffle_identity(order.job), order.program.shuffle_key}},
                     .options = shuffle_call_options()};
  for (const std::string& text : source.addresses) {
    target.addresses.push_back(ipc::Address::parse(text));
  }
  // A user's own tasktracker may have given them, and the daemon may be the one to dial.
  if (target.addresses.empty() || std::ranges::any_of(target.addresses, &ipc::Address::is_unix)) {
    throw std::invalid_argument("map output must be served at a TCP address");
  }
  return {service, std::move(target)};
}

ipc::Target umbilical_target() {
  return {
      .addresses = {{.path = environment_variable(umbilical_socket_variable), .any_uid = true}}};
}

std::vector<Run> fetch_map_outputs(const TaskContext& context, ipc::RpcService& service,
                                   RunFile& scratch) {
  return Fetcher{context, service, scratch}.fetch_all();
}

TaskError damaged_output(const Order& order, std::size_t map, std::string_view cause) {
  Failure failure;
  const auto consider = [&](MapOutput output, std::string_view place) {
    if (output.task != map + 1) return;
    failure = {.error = cannot_get(output, place, cause), .missing = {output}};
  };
  for (const LocalOutput& local : order.local) consider(local.output, this_tasktracker);
  for (const MapSource& source : order.remote) {
    const std::string place = place_of(source);
    for (const MapOutput output : source.outputs) consider(output, place);
  }
  return TaskError{std::move(failure)};
}

}  // namespace muster::mapreduce
