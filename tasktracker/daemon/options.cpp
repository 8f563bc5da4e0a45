#include "tasktracker/daemon/options.h"

#include <cstdlib>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include "common/cluster/cluster_location.h"
#include "common/command/variables.h"
#include "common/job/job_check.h"
#include "common/protocol/limits.h"
#include "common/protocol/version.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster::tasktracker {
namespace {

constexpr std::int64_t max_units = 4096;

constexpr const char* examples =
    R"(  tasktracker --detach                           join the cluster on this machine
  tasktracker --access tracker-access.json       join one on another machine
  tasktracker --cpus 16 --memory 60G --resource gpu=0,1 --label arch=avx512
  tasktracker --share /data --share /sw:ro       folders for the confined tasks of other users
  tasktracker --idle-timeout 5m --time-limit 4h  inside a batch allocation
)";

template <class Map>
void check_count(const Map& map, std::string_view what) {
  if (map.size() <= limits::resources_and_labels) return;
  throw UsageError(fmt::format("a tasktracker may have {} {}", limits::resources_and_labels, what));
}

std::vector<std::string> parse_units(const std::string& list) {
  std::vector<std::string> units;
  std::set<std::string> seen;
  std::istringstream words{list + ","};
  for (std::string unit; std::getline(words >> std::ws, unit, ',');) {
    unit.erase(unit.find_last_not_of(' ') + 1);
    check_name("unit", unit);
    if (!seen.insert(unit).second) {
      throw UsageError(fmt::format("the unit {} is listed twice", muster::quote(unit)));
    }
    units.push_back(std::move(unit));
  }
  if (units.size() > max_units) {
    throw UsageError(fmt::format("a resource may have {} named units; give a count", max_units));
  }
  return units;
}

void add_resource(Options& flags, const std::string& text) {
  const std::size_t mark = text.find_first_of("=:");
  if (mark == std::string::npos) {
    throw UsageError(muster::quote(text) + " has no amount; write NAME:COUNT or NAME=UNIT,UNIT");
  }
  const std::string name = text.substr(0, mark);
  const std::string value = text.substr(mark + 1);
  check_name("resource", name);
  if (flags.resources.contains(name)) {
    throw UsageError(fmt::format("the resource {} is given twice", muster::quote(name)));
  }
  if (text[mark] == '=') {
    flags.resources[name] = (flags.units[name] = parse_units(value)).size();
  } else {
    flags.resources[name] =
        parse_integer(value, 0, name == gpu_resource ? max_units : limits::resource_amount);
  }
  check_count(flags.resources, "resources");
}

void add_label(Options& flags, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw UsageError(muster::quote(text) + " is not KEY=VALUE");
  const std::string key = text.substr(0, equals);
  check_name("label", key);
  flags.labels[key] = text.substr(equals + 1);
  if (flags.labels[key].size() > limits::name_bytes) {
    throw UsageError(fmt::format("a label's value may have {} bytes", limits::name_bytes));
  }
  check_count(flags.labels, "labels");
}

void add_passed_variable(Options& flags, const std::string& name) {
  if (name.find('=') != std::string::npos) {
    throw UsageError("it takes a name only; set the value in the tasktracker's environment");
  }
  if (std::getenv(name.c_str()) == nullptr) {
    throw UsageError(
        fmt::format("the variable {} is not set, or not exported", muster::quote(name)));
  }
  flags.pass_env.push_back(name);
}

Duration parse_period(const std::string& text) {
  const Duration period = parse_duration(text);
  if (period == Duration{}) throw UsageError("it must be longer than 0; leave it out for no limit");
  return period;
}

/// Tasks need names, so a bare count of GPUs takes the first of those that were found.
std::vector<std::string> name_gpus(std::uint64_t count, std::vector<std::string> found) {
  if (found.empty()) {
    while (found.size() < count) found.push_back(std::to_string(found.size()));
  }
  if (found.size() < count) {
    throw UsageError(fmt::format("--resource: gpu:{} is more than the {} that it may use", count,
                                 plural(found.size(), "GPU")));
  }
  found.resize(count);
  return found;
}

}  // namespace

CommandLine make_command_line(Options& flags) {
  CommandLine line{{"tasktracker", "Runs a Muster cluster's tasks on this machine.", examples}};
  line.option(
      "--access", "FILE",
      "A copy of tracker-access.json, or your own file (default: $MUSTER_ACCESS, else DIR's)",
      [&flags](const std::string& file) { flags.access = file; });
  line.option("--address", "HOST:PORT", "Dial this address instead, with the same key",
              [&flags](const std::string& address) { flags.address = address; });
  line.option(
      "--listen", "HOST[:PORT]",
      "Where other machines reach it (default: the address from which it reaches the jobtracker)",
      [&flags](const std::string& text) { flags.listen = parse_host_and_port(text); });
  line.repeated_option(
      "--advertise", "HOST[:PORT]",
      "Where other tasktrackers reach that, if it differs; may repeat",
      [&flags](const std::string& text) { flags.advertise.push_back(parse_host_and_port(text)); });
  line.option("--name", "NAME", "Its name in the cluster (default: the host name, made unique)",
              [&flags](const std::string& name) {
                check_name("tasktracker", name);
                flags.name = name;
              });
  line.option("--cpus", "N", "CPUs to offer; may exceed the machine's (default: those it may use)",
              [&flags](const std::string& text) {
                flags.cpus = static_cast<std::uint32_t>(parse_integer(text, 1, limits::cpus));
              });
  line.option("--memory", "SIZE", "Memory to offer (default: what it may use)",
              [&flags](const std::string& text) { flags.memory = parse_size(text); });
  line.repeated_option("--resource", "NAME=A,B|NAME:N",
                       "Named units (gpu=0,1) or a count (licence:4) to offer; may repeat",
                       [&flags](const std::string& text) { add_resource(flags, text); });
  line.repeated_option("--label", "KEY=VALUE", "For jobs to --require; may repeat",
                       [&flags](const std::string& text) { add_label(flags, text); });
  line.flag("--reserved", "Take only jobs that --require one of its labels", flags.reserved);
  line.repeated_option("--pass-env", "NAME", "Give tasks this variable of its own; may repeat",
                       [&flags](const std::string& name) { add_passed_variable(flags, name); });
  line.option("--work-dir", "DIR", "For sandboxes, shipped files and output (default: DIR/work)",
              [&flags](const std::string& folder) { flags.work_dir = folder; });
  line.option("--cache-size", "SIZE", "How much of shipped files to keep (default: 10G)",
              [&flags](const std::string& text) { flags.cache_size = parse_size(text); });
  line.option("--idle-timeout", "D", "Leave after this long with no task",
              [&flags](const std::string& text) { flags.idle_timeout = parse_period(text); });
  line.option("--time-limit", "D", "Leave after this long, and hand back what still runs",
              [&flags](const std::string& text) { flags.time_limit = parse_period(text); });
  add_sharing_options(line, flags.sharing);
  return line;
}

CoreOptions core_options(const Options& flags, const Allotment& allotment,
                         const std::string& host) {
  if (flags.reserved && flags.labels.empty()) {
    throw UsageError("--reserved needs a --label, by which jobs ask for this tasktracker");
  }
  CoreOptions options{
      .info = {.name = flags.name.empty() ? host : flags.name,
               .rename_if_taken = flags.name.empty(),
               .capacity = {flags.cpus.value_or(allotment.cpus),
                            flags.memory.value_or(allotment.memory), flags.resources},
               .labels = flags.labels,
               .host = host,
               .version = std::string{version()},
               .units = flags.units,
               .reserved = flags.reserved},
      .idle_timeout = flags.idle_timeout,
      .time_limit = flags.time_limit};
  auto& named = options.info.capacity.named;
  const std::uint64_t gpus = named.try_emplace(gpu_resource, allotment.gpus.size()).first->second;
  if (gpus > 0 && !options.info.units.contains(gpu_resource)) {
    options.info.units[gpu_resource] = name_gpus(gpus, allotment.gpus);
  }
  std::erase_if(named, [](const auto& resource) { return resource.second == 0; });
  return options;
}

}  // namespace muster::tasktracker
