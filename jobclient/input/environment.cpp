#include "jobclient/input/environment.h"

#include <algorithm>
#include <map>
#include <string_view>

#include <fmt/format.h>

#include "common/command/variables.h"
#include "common/text/text.h"

namespace muster::jobclient {
namespace {

/// Entries by their names. The views point into the options and the inherited list.
using Variables = std::map<std::string_view, std::string_view>;

bool is_never_exported(std::string_view name) {
  return describes_machine(name) || describes_task(name) || name == "OLDPWD" || name == "_";
}

/// If the submitter is itself a task, Muster set its thread limits. The new job must not inherit
/// them, since it may have another number of CPUs.
void drop_own_thread_limits(Variables& variables) {
  const auto value = [&variables](std::string_view name) {
    const auto found = variables.find(name);
    return found == variables.end() ? "" : found->second.substr(name.size() + 1);
  };
  const auto is_as_first = [&](const char* name) {
    return value(name) == value(thread_variables[0]);
  };
  if (value("MUSTER_CPUS").empty() || !std::ranges::all_of(thread_variables, is_as_first)) return;
  for (const char* name : thread_variables) variables.erase(name);
}

std::vector<std::string> entries_of(const Variables& variables) {
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, entry] : variables) entries.emplace_back(entry);
  return entries;
}

Variables exported(std::string_view choice, const std::vector<std::string>& inherited) {
  Variables all;
  for (const std::string_view entry : inherited) {
    const auto name = variable_name(entry);
    if (!name.empty() && name.size() < entry.size()) all.emplace(name, entry);
  }
  if (lower_case(choice) == "none") return {};
  if (lower_case(choice) == "all") {
    drop_own_thread_limits(all);
    std::erase_if(all, [has_nodes = all.contains("MUSTER_NODES") ||
                                    all.contains(script_variable)](const auto& variable) {
      return is_never_exported(variable.first) || (has_nodes && describes_nodes(variable.first));
    });
    return all;
  }
  if (choice.find('=') != std::string_view::npos) {
    throw UsageError("it takes names only; set a value with --env NAME=VALUE");
  }
  Variables chosen;
  for_each_piece(choice, ',', [&](std::string_view name) {
    const auto found = all.find(trim(name));
    if (found == all.end()) {
      throw UsageError(fmt::format("the variable {} is not set, or not exported", quote(name)));
    }
    chosen.insert(*found);
  });
  return chosen;
}

}  // namespace

std::vector<std::string> job_environment(const OptionValues& options,
                                         const std::vector<std::string>& inherited) {
  auto variables = options.contains("export") ? Variables{} : exported("all", inherited);
  options.each("export",
               [&](const std::string& choice) { variables = exported(choice, inherited); });
  options.each("env", [&](const std::string& entry) { variables.erase(variable_name(entry)); });
  return entries_of(variables);
}

bool exports_all(const OptionValues& options) {
  bool all = true;
  options.each("export", [&](const std::string& choice) { all = lower_case(choice) == "all"; });
  return all;
}

std::vector<std::string> given_variables(const OptionValues& options) {
  Variables variables;
  options.each("env", [&](const std::string& entry) {
    const auto name = variable_name(entry);
    if (name.empty()) throw UsageError("there is no name before the =; write NAME=VALUE");
    if (name.size() == entry.size()) {
      throw UsageError(fmt::format("{} has no value; write NAME=VALUE", quote(name)));
    }
    variables[name] = entry;
  });
  return entries_of(variables);
}

}  // namespace muster::jobclient
