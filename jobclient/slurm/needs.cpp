#include "jobclient/slurm/needs.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/command/variables.h"
#include "common/os/file_io.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/slurm/host_list.h"
#include "jobclient/slurm/values.h"

namespace muster::slurm {
namespace {

constexpr std::array gpu_options{"gpus", "gpus-per-node", "gpus-per-task"};

/// `gpu:a100:2`.
struct Gres {
  std::string name;
  std::string model;
  std::uint32_t count = 1;
};

Gres parse_gres(std::string_view text) {
  if (text.starts_with("gres:") || text.starts_with("gres/")) text.remove_prefix(5);
  Words parts = split(text, ':');
  Gres gres;
  if (parts.size() > 1 &&
      is_all_digits(parts.back().substr(0, parts.back().find_last_not_of("KMGT") + 1))) {
    gres.count = parse_integer(parts.back(), 0, limits::cpus);
    parts.pop_back();
  }
  if (parts.empty() || parts.size() > 2)
    throw UsageError(quote(text) + " is not NAME[:MODEL][:COUNT]");
  gres.name = parts.front();
  if (parts.size() == 2) gres.model = parts.back();
  return gres;
}

Gres parse_gpus(const std::string& text) {
  return parse_gres(fmt::format("{}:{}", gpu_resource, text));
}

std::vector<Gres> given_gres(const Options& given) {
  std::vector<Gres> all;
  given.use("gres", [&all](const std::string& text) {
    if (lower_case(text) != "none")
      std::ranges::transform(split(text), std::back_inserter(all), parse_gres);
  });
  return all;
}

Words hosts_of_option(const Options& given, std::string_view option) {
  const auto read = [](const std::string& text) {
    return expand_hosts(text.find('/') == text.npos ? text : read_file(text));
  };
  return given.read(option, read).value_or(Words{});
}

/// The label `KEY=VALUE` of a tasktracker whose key, value or whole is the feature.
std::optional<std::string> label_for(const std::string& feature, Cluster& cluster) {
  for (const TrackerStatus& node : cluster.nodes()) {
    for (const auto& [key, value] : node.labels) {
      std::string label = fmt::format("{}={}", key, value);
      if (is_one_of(feature, {label, value}) || (feature == key && value == "yes")) return label;
    }
  }
  return std::nullopt;
}

/// Of `a|b`, the first that a tasktracker has. `origin` goes before an error.
void require_feature(const std::string& choices, const std::string& origin, Cluster& cluster,
                     OptionValues& native) {
  for (const std::string& feature : split(choices, '|')) {
    const std::optional<std::string> label = label_for(feature, cluster);
    if (!label) continue;
    if (std::ranges::count(native["require"], *label) == 0) native["require"].push_back(*label);
    return;
  }
  throw UsageError(
      fmt::format("{}: no tasktracker has the feature {}; start one with --label {}=yes", origin,
                  quote(choices), printable(choices.substr(0, choices.find('|')))));
}

Words parse_constraint(std::string text) {
  if (text.find_first_of("[(*!") != text.npos)
    throw UsageError("only features with & or | between them are supported");
  std::ranges::replace(text, '&', ',');
  return split(text);
}

void translate_features(const Options& given, Cluster& cluster, OptionValues& native) {
  const auto require = [&](const std::string& option, const std::string& feature) {
    if (!feature.empty())
      require_feature(feature, given.origin(option) + "--" + option, cluster, native);
  };
  for (const std::string& feature : given.read("constraint", parse_constraint).value_or(Words{}))
    require("constraint", feature);
  for (const char* option : gpu_options)
    require(option, given.read(option, parse_gpus).value_or(Gres{}).model);
  for (const Gres& gres : given_gres(given)) {
    require("gres", gres.model);
    if (gres.name != gpu_resource && gres.count > 0)
      native["resource"].push_back(fmt::format("{}:{}", gres.name, gres.count));
  }
}

std::uint64_t memory_per_node(const Options& given, std::uint64_t cpus, std::uint32_t gpus) {
  const auto whole = given.read("mem", parse_memory);
  const auto per_cpu = given.read("mem-per-cpu", parse_memory);
  const auto per_gpu = given.read("mem-per-gpu", parse_memory);
  if ((whole && (per_cpu || per_gpu)) || (per_cpu && per_gpu)) {
    throw OptionError("--mem, --mem-per-cpu and --mem-per-gpu are mutually exclusive");
  }
  // Of a whole machine, the number of CPUs is not known yet.
  if (per_cpu) return given.has("exclusive") ? 0 : *per_cpu * cpus;
  return per_gpu ? *per_gpu * gpus : whole.value_or(0);
}

/// Those of the partitions in the list that a tasktracker has; else the default one.
Words known_partitions(const std::string& list, Cluster& cluster) {
  Words names = split(list);
  if (std::ranges::count(names, default_partition) > 0) names.clear();
  std::erase_if(names, [&cluster](const std::string& name) {
    return std::ranges::count(cluster.partitions(), name) == 0;
  });
  return names.empty() ? Words{default_partition} : names;
}

std::vector<const TrackerStatus*> nodes_of_job(const Options& given, Cluster& cluster) {
  const Words partitions = known_partitions(given.text("partition"), cluster);
  const Words hosts = given_hosts(given);
  const Words excluded = excluded_hosts(given);
  std::vector<const TrackerStatus*> nodes;
  for (const TrackerStatus& node : cluster.nodes()) {
    const auto has_it = [&node](const std::string& partition) {
      return is_in_partition(node, partition);
    };
    const bool is_named = hosts.empty() || std::ranges::count(hosts, node.name) > 0;
    if (std::ranges::count(excluded, node.name) > 0) continue;
    if (is_named && std::ranges::any_of(partitions, has_it)) nodes.push_back(&node);
  }
  return nodes;
}

std::uint64_t gpus_of(const TrackerStatus* node) {
  return node->resources.contains(gpu_resource) ? node->resources.at(gpu_resource) : 0;
}

/// A label has one value, so several partitions become the list of their machines.
void translate_partitions(const Options& given, Cluster& cluster, OptionValues& native) {
  const Words partitions = known_partitions(given.text("partition"), cluster);
  if (partitions.size() > 1) {
    const std::vector<const TrackerStatus*> nodes = nodes_of_job(given, cluster);
    if (!nodes.empty() && nodes.size() <= limits::named_trackers &&
        std::ranges::none_of(nodes, &TrackerStatus::reserved)) {
      for (const TrackerStatus* node : nodes) native["on"].push_back(node->name);
      return;
    }
  }
  if (partitions.front() != default_partition)
    native["require"] = {fmt::format("{}={}", partition_label, partitions.front())};
}

/// The fewest over which the tasks can be spread so that a machine has room for its part.
std::uint32_t nodes_for(Layout layout, const Options& given, Cluster& cluster) {
  const std::vector<const TrackerStatus*> nodes = nodes_of_job(given, cluster);
  for (; layout.nodes <= std::min(layout.tasks, limits::nodes); ++layout.nodes) {
    const std::uint64_t cpus = std::uint64_t{layout.tasks_on(0)} * layout.cpus_per_task;
    const std::uint32_t gpus = gpus_per_node(given, layout);
    const std::uint64_t memory = memory_per_node(given, cpus, gpus);
    const auto has_room = [&](const TrackerStatus* node) {
      return node->cpus >= cpus && gpus_of(node) >= gpus && node->memory >= memory;
    };
    if (std::ranges::any_of(nodes, has_room)) return layout.nodes;
  }
  return 1;
}

/// A whole machine comes with its GPUs: here, as many as each that the job may get has.
std::uint32_t gpus_of_whole_node(const Options& given, Cluster& cluster) {
  if (!given.has("exclusive") || !given.text("exclusive").empty()) return 0;
  const std::vector<const TrackerStatus*> nodes = nodes_of_job(given, cluster);
  return nodes.empty() ? 0 : gpus_of(std::ranges::min(nodes, {}, gpus_of));
}

Layout choose_layout(const Options& given, Cluster& cluster) {
  const std::optional<std::uint32_t> tasks = given.count("ntasks");
  const std::optional<std::uint32_t> per_node = given_tasks_per_node(given);
  const auto hosts = static_cast<std::uint32_t>(given_hosts(given).size());
  Layout layout{.tasks = tasks.value_or(1),
                .cpus_per_task = given.count("cpus-per-task").value_or(1)};
  if (const auto nodes = given_nodes(given)) {
    layout.nodes = *nodes;
  } else if (hosts > 0) {
    layout.nodes = hosts;
  } else if (per_node) {
    layout.nodes = divide_up(layout.tasks, *per_node);
  } else if (layout.tasks > 1 && !given.has("overcommit")) {
    layout.nodes = nodes_for(layout, given, cluster);
  }
  if (hosts > 0 && hosts < layout.nodes) {
    throw OptionError("--nodelist is not supported with more --nodes than it names");
  }
  if (tasks) {
    layout.nodes = std::min(layout.nodes, *tasks);
  } else if (const auto per_gpu = given.count("ntasks-per-gpu")) {
    layout.tasks = layout.nodes * std::max(*per_gpu * gpus_per_node(given, layout), 1U);
  } else if (const auto each = given.read("gpus-per-task", parse_gpus);
             each && each->count > 0 && given.has("gpus")) {
    layout.tasks = std::max(given.read("gpus", parse_gpus)->count / each->count, layout.nodes);
  } else {
    layout.tasks = layout.nodes * per_node.value_or(1);
  }
  return layout;
}

}  // namespace

std::optional<std::uint32_t> given_nodes(const Options& given) {
  return given.read("nodes", [](const std::string& text) {
    return static_cast<std::uint32_t>(
        parse_integer(text.substr(0, text.find('-')), 1, limits::nodes));
  });
}

std::optional<std::uint32_t> given_tasks_per_node(const Options& given) {
  return given.count(given.has("ntasks-per-node") ? "ntasks-per-node" : "tasks-per-node");
}

Words given_hosts(const Options& given) {
  const auto read = [](const std::string& path) { return expand_hosts(read_file(path)); };
  Words hosts;
  for (std::string& host :
       given.read("nodefile", read).value_or(hosts_of_option(given, "nodelist"))) {
    if (hosts.size() > limits::named_trackers) throw OptionError("--nodelist names too many nodes");
    if (std::ranges::count(hosts, host) == 0) hosts.push_back(std::move(host));
  }
  return hosts;
}

Words excluded_hosts(const Options& given) { return hosts_of_option(given, "exclude"); }

std::uint32_t gpus_per_node(const Options& given, const Layout& layout) {
  const auto count = [&given](const char* option) {
    return given.read(option, parse_gpus).value_or(Gres{.count = 0}).count;
  };
  std::uint32_t gpus = std::max({divide_up(count("gpus"), layout.nodes), count("gpus-per-node"),
                                 count("gpus-per-task") * layout.tasks_on(0)});
  for (const Gres& gres : given_gres(given)) {
    if (gres.name == gpu_resource) gpus = std::max(gpus, gres.count);
  }
  const auto tasks_per_gpu = given.count("ntasks-per-gpu");
  return gpus == 0 && tasks_per_gpu ? divide_up(layout.tasks_on(0), *tasks_per_gpu) : gpus;
}

std::string choose_partition(const std::string& list, Cluster& cluster) {
  return known_partitions(list, cluster).front();
}

Layout translate_needs(const Options& given, Cluster& cluster, OptionValues& native) {
  translate_partitions(given, cluster, native);
  translate_features(given, cluster, native);

  const Layout layout = choose_layout(given, cluster);
  const std::uint32_t gpus =
      std::max(gpus_per_node(given, layout), gpus_of_whole_node(given, cluster));
  const std::uint64_t tasks = given.has("overcommit") ? 1 : layout.tasks_on(0);
  const std::uint64_t cpus =
      std::max({tasks * layout.cpus_per_task, std::uint64_t{given.count("mincpus").value_or(1)},
                std::uint64_t{gpus} * given.count("cpus-per-gpu").value_or(0)});
  native["cpus"] = {std::to_string(cpus)};
  if (layout.nodes > 1) native["nodes"] = {std::to_string(layout.nodes)};
  if (gpus > 0) native["gpus"] = {std::to_string(gpus)};
  if (const std::uint64_t memory = memory_per_node(given, cpus, gpus))
    native["memory"] = {std::to_string(memory)};
  if (Words hosts = given_hosts(given); !hosts.empty()) native["on"] = std::move(hosts);
  if (Words hosts = excluded_hosts(given); !hosts.empty()) native["not-on"] = std::move(hosts);
  return layout;
}

}  // namespace muster::slurm
