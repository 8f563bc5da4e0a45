/// Gets a reduce's partition of every map's output. Blocks the calling thread.
#pragma once

#include <string_view>
#include <vector>

#include <muster/ipc/proxy.h>
#include <muster/ipc/rpc_service.h>

#include "tasktracker/mapreduce/run_file.h"
#include "tasktracker/mapreduce/task_context.h"

namespace muster::mapreduce {

/// The share of a reduce's progress that is done when it has its input.
inline constexpr double fetching_share = 0.25;

/// The ShuffleServer of `source`, called with the job's key.
ipc::Proxy<ShuffleProtocol> dial_source(ipc::RpcService& service, const Order& order,
                                        const MapSource& source);

/// The daemon, for an engine.
ipc::Target umbilical_target();

/// One run for each map, in the maps' order. Those on this tasktracker stay where they are, and
/// the others are copied into `scratch`. If any cannot be had it still tries the rest, so that its
/// TaskError names all that are missing, and they run again together.
std::vector<Run> fetch_map_outputs(const TaskContext& context, ipc::RpcService& service,
                                   RunFile& scratch);

/// For a run that turned out damaged when it was read.
TaskError damaged_output(const Order& order, std::size_t map, std::string_view cause);

}  // namespace muster::mapreduce
