/// What Slurm's options ask of the machines, as the options of `jobclient submit`. Bad input throws
/// OptionError.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/options/options.h"
#include "jobclient/slurm/cluster.h"
#include "jobclient/slurm/layout.h"
#include "jobclient/slurm/options.h"

namespace muster::slurm {

/// Sets the options from `--cpus` to `--not-on` in `native`. It looks at the cluster only for a
/// partition or a feature, or if the tasks may not fit one machine.
Layout translate_needs(const Options& given, Cluster& cluster, OptionValues& native);

/// The least of `-N 2` or `-N 2-4`.
std::optional<std::uint32_t> given_nodes(const Options& given);
std::optional<std::uint32_t> given_tasks_per_node(const Options& given);
/// Those of --nodelist or --nodefile, and those of --exclude.
Words given_hosts(const Options& given);
Words excluded_hosts(const Options& given);

/// How many GPUs each node needs.
std::uint32_t gpus_per_node(const Options& given, const Layout& layout);

/// The first of the list that a tasktracker has; else the default one.
std::string choose_partition(const std::string& list, Cluster& cluster);

}  // namespace muster::slurm
