#include <array>
#include <map>

#include <fmt/format.h>

#include "common/text/text.h"
#include "jobclient/slurm/commands.h"
#include "jobclient/slurm/host_list.h"
#include "jobclient/slurm/listing.h"
#include "jobclient/slurm/nodes.h"
#include "jobclient/slurm/values.h"

namespace muster::slurm {
namespace {

/// The nodes of a partition that look alike in the columns that were asked for. None if it has
/// none.
struct NodeRow {
  std::string partition;
  std::vector<const TrackerStatus*> nodes;
};

/// The fields whose values are of all the row's nodes together.
constexpr std::string_view summed_fields = "ACDFN";

/// Of its CPUs or of its nodes: "allocated/idle/other/total".
std::string use_of(const NodeRow& row, bool counts_cpus) {
  std::array<std::uint64_t, 3> counts{};
  for (const TrackerStatus* node : row.nodes) {
    const std::uint32_t all = counts_cpus ? node->cpus : 1;
    const std::uint32_t used = std::min(node->in_use.cpus, all);
    counts[0] += used;
    counts.at(node->state == TrackerState::active ? 1 : 2) += all - used;
  }
  return fmt::format("{}/{}", fmt::join(counts, "/"), counts[0] + counts[1] + counts[2]);
}

std::string names_of_nodes(const NodeRow& row) {
  Words names;
  for (const TrackerStatus* node : row.nodes) names.push_back(node->name);
  std::ranges::sort(names, [](const std::string& one, const std::string& other) {
    return ::strverscmp(one.c_str(), other.c_str()) < 0;
  });
  return compress_hosts(names);
}

std::vector<Field<NodeRow>> node_fields() {
  constexpr bool text = true;
  using Node = const TrackerStatus&;
  const auto always = [](const char* value) {
    return [value](const NodeRow&) { return std::string{value}; };
  };
  const auto each = [](auto value, const char* otherwise) {
    return [value, otherwise](const NodeRow& row) {
      return row.nodes.empty() ? otherwise : fmt::format("{}", value(*row.nodes.front()));
    };
  };
  const auto labels = each([](Node node) { return list_or_null(node.labels, '='); }, "(null)");
  const auto host = each([](Node node) { return node.host; }, "");
  return {
      {{'P', "partition", "PARTITION", text},
       [](const NodeRow& row) {
         return row.partition + (row.partition == default_partition ? "*" : "");
       }},
      {{'R', "partitionname", "PARTITION", text}, [](const NodeRow& row) { return row.partition; }},
      {{'D', "nodes", "NODES"},
       [](const NodeRow& row) { return std::to_string(row.nodes.size()); }},
      {{'N', "nodelist", "NODELIST"}, names_of_nodes},
      {{'C', "cpusstate", "CPUS(A/I/O/T)"}, [](const NodeRow& row) { return use_of(row, true); }},
      {{'F', "nodeaiot", "NODES(A/I/O/T)"}, [](const NodeRow& row) { return use_of(row, false); }},
      {{'A', "nodeai", "NODES(A/I)"},
       [](const NodeRow& row) {
         const Words all = split(use_of(row, false), '/');
         return all[0] + '/' + all[1];
       }},
      {{'T', "statelong", "STATE"},
       each([](Node node) { return state_of_node(node).name; }, "n/a")},
      {{'t', "statecompact", "STATE"},
       each([](Node node) { return state_of_node(node).code; }, "n/a")},
      {{'c', "cpus", "CPUS"}, each([](Node node) { return node.cpus; }, "0")},
      {{'z', "socketcorethread", "S:C:T"},
       each([](Node node) { return fmt::format("{}:1:1", node.cpus); }, "0:0:0")},
      {{'m', "memory", "MEMORY"}, each([](Node node) { return megabytes_of(node.memory); }, "0")},
      {{'e', "freemem", "FREE_MEM"},
       each(
           [](Node node) {
             return megabytes_of(node.memory - std::min(node.memory, node.in_use.memory));
           },
           "0")},
      {{0, "allocmem", "ALLOCMEM"},
       each([](Node node) { return megabytes_of(node.in_use.memory); }, "0")},
      {{'G', "gres", "GRES", text},
       each([](Node node) { return list_or_null(node.resources, ':'); }, "(null)")},
      {{0, "gresused", "GRES_USED", text},
       each([](Node node) { return list_or_null(node.in_use.named, ':'); }, "(null)")},
      {{'f', "features", "AVAIL_FEATURES", text}, labels},
      {{'b', "features_act", "ACTIVE_FEATURES", text}, labels},
      {{'n', "nodehost", "HOSTNAMES", text}, host},
      {{'o', "nodeaddr", "NODE_ADDR", text}, host},
      {{'E', "reason", "REASON"},
       each([](Node node) { return node.problem.empty() ? "none" : node.problem; }, "none")},
      {{'a', "available", "AVAIL"}, always("up")},
      {{'l', "time", "TIMELIMIT"}, always("infinite")},
      {{'L', "defaulttime", "DEFAULTTIME"}, always("n/a")},
      {{'p', "prioritytier", "PRIO_TIER"}, always("1")},
      {{'s', "size", "JOB_SIZE"}, always("1-infinite")},
      {{'r', "root", "ROOT"}, always("no")},
      {{'h', "oversubscribe", "OVERSUBSCRIBE"}, always("NO")},
      {{'g', "groups", "GROUPS"}, always("all")},
      {{'d', "disk", "TMP_DISK"}, always("0")},
      {{'w', "weight", "WEIGHT"}, always("1")},
      {{'O', "cpusload", "CPU_LOAD"}, always("N/A")},
      {{'V', "cluster", "CLUSTER"}, always("muster")}};
}

/// Its names are as wide as the longest.
std::string default_node_format(const Options& given, Cluster& cluster) {
  std::size_t partition = std::string_view{"PARTITION"}.size();
  std::size_t node = std::string_view{"NODELIST"}.size();
  for (const std::string& name : cluster.partitions()) partition = std::max(partition, name.size());
  for (const TrackerStatus& one : cluster.nodes()) node = std::max(node, one.name.size());
  const bool is_long = given.has("long");
  if (given.has("list-reasons")) return "%40E %N";
  if (given.has("summarize")) return fmt::format("%{}P %.5a %.10l %.16F %N", partition);
  if (given.has("Node")) {
    return fmt::format("%{}N %.6D %.{}P {}", node + 1, partition,
                       is_long ? "%.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%6t");
  }
  return fmt::format("%{}P %.5a %.10l {} %N", partition,
                     is_long ? "%.10s %.4r %.8h %.10g %.6D %.11T" : "%.6D %.6t");
}

bool is_wanted_node(const TrackerStatus& node, const Options& given, const Words& names) {
  const Words states = given.list("states");
  const NodeState state = state_of_node(node);
  const auto is_its_state = [&state](const std::string& word) {
    return is_one_of(lower_case(word), {"all", state.name, state.code});
  };
  return (states.empty() || std::ranges::any_of(states, is_its_state)) &&
         (names.empty() || std::ranges::count(names, node.name) > 0) &&
         (node.state != TrackerState::active || !given.has("list-reasons"));
}

int sinfo(Call& call) {
  const Options& given = call.options;
  const std::vector<Field<NodeRow>> fields = node_fields();
  const Columns columns{Columns::names_of(fields), given, default_node_format(given, call.cluster)};
  const Words partitions = given.list("partition");
  const Words names = expand_hosts(given.text("nodes"));

  std::vector<NodeRow> rows;
  std::map<Words, std::size_t> places;
  for (const std::string& partition : call.cluster.partitions()) {
    if (!partitions.empty() && std::ranges::count(partitions, partition) == 0) continue;
    for (const TrackerStatus& node : call.cluster.nodes()) {
      if (!is_in_partition(node, partition) || !is_wanted_node(node, given, names)) continue;
      Words looks{given.has("Node") ? node.name : ""};
      for (const std::size_t field : columns.fields()) {
        if (summed_fields.find(fields[field].name.letter) == summed_fields.npos)
          looks.push_back(fields[field].value({partition, {&node}}));
      }
      const auto [place, is_new] = places.try_emplace(std::move(looks), rows.size());
      if (is_new) rows.push_back({partition});
      // With no column for the partition, a node may come twice.
      if (std::ranges::count(rows[place->second].nodes, &node) == 0)
        rows[place->second].nodes.push_back(&node);
    }
  }
  if (call.cluster.nodes().empty() && !given.has("Node")) rows.push_back({default_partition});
  sort_rows(rows, fields, columns, given.list("sort"));

  if (!given.has("noheader"))
    call.console.print((given.has("long") ? date_line() : "") + columns.header());
  for (const NodeRow& row : rows)
    call.console.print(columns.line([&](std::size_t field) { return fields[field].value(row); }));
  return 0;
}

constexpr auto sinfo_flags = std::to_array<Flag>({{"format=", 'o'},
                                                  {"Format=", 'O'},
                                                  {"help"},
                                                  {"list-reasons", 'R'},
                                                  {"long", 'l'},
                                                  {"Node", 'N'},
                                                  {"nodes=", 'n'},
                                                  {"noheader", 'h'},
                                                  {"partition=", 'p'},
                                                  {"sort=", 'S'},
                                                  {"states=", 't'},
                                                  {"summarize", 's'},
                                                  {"usage"},
                                                  {"version", 'V'},
                                                  {"all", 'a'},
                                                  {"clusters=", 'M'},
                                                  {"exact", 'e'},
                                                  {"federation"},
                                                  {"hide"},
                                                  {"local"},
                                                  {"noconvert"},
                                                  {"responding", 'r'},
                                                  {"verbose", 'v'},
                                                  {"json", 0, "use `jobclient trackers --json`"},
                                                  {"yaml", 0, "use `jobclient trackers --json`"}});

}  // namespace

Command sinfo_command() { return {sinfo_flags, Operands::anywhere, "", sinfo}; }

}  // namespace muster::slurm
