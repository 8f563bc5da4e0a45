/// Slurm's lists of nodes: `gpu[01-03,07],login`. Pure functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster::slurm {

/// Throws UsageError for a bad range, and past 100,000 names.
std::vector<std::string> expand_hosts(std::string_view list);

/// Keeps their order.
std::string compress_hosts(const std::vector<std::string>& hosts);

}  // namespace muster::slurm
