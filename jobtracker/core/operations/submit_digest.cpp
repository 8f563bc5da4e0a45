#include "jobtracker/core/operations/submit_digest.h"

#include <set>
#include <string_view>

#include <fmt/core.h>

#include "common/job/resource_ledger.h"
#include "jobtracker/core/operations/digest.h"

namespace muster::jobtracker {
namespace {

std::vector<std::string> dependencies_as_given(const JobSpec& spec) {
  std::set<std::string> words;
  for (const auto& [kind, job, name, given_as, lines] : spec.dependencies) {
    const std::string word = given_as.empty() ? name : given_as;
    words.insert(fmt::format("{}{} {}", lines ? "lines " : "", static_cast<int>(kind),
                             word.empty() ? std::to_string(raw(job)) : word));
  }
  return {words.begin(), words.end()};
}

std::string file_kinds(const Program& program) {
  std::string kinds;
  for (const ShippedFile& file : program.files) kinds += file.archive ? 'a' : 'f';
  return kinds;
}

/// Calls `use` with each option's name and digest. The store keeps them in this order, so a new one
/// goes last.
template <class Use>
void for_each_option(const NewJob& job, std::uint64_t workflow_env, Use use) {
  const auto option = [&use](std::string_view name, const auto&... values) {
    Digest digest;
    (digest.add(values), ...);
    use(name, static_cast<std::uint32_t>(digest.value ^ (digest.value >> 32)));
  };
  const Program& program = job.spec.program;
  const JobOptions& options = job.spec.options;
  const MapReduce steps = program.map_reduce.value_or(MapReduce{});
  option("--name", job.spec.name);
  option("the working folder", program.resolved_cwd.empty() ? program.cwd : program.resolved_cwd,
         program.task_cwd);
  option("--env", program.task_env);
  if (job.env_is_inherited) {
    option("the exported variables");
  } else {
    option("the exported variables", program.env, job.shares_env ? workflow_env : 0);
  }
  option("--stdin", program.stdin_data, program.stdin_path);
  option("--stdout", program.stdout_path);
  option("--stderr", program.stderr_path);
  option("--log", program.log_path);
  option("--linger", program.linger);
  option("--archive", file_kinds(program));
  option("--collect", program.collect);
  option("the array", job.spec.array.fields, job.spec.array.digits, job.spec.array.reducers);
  option("the map/reduce", steps.mapper, steps.reducer, steps.combiner, steps.properties,
         steps.output_folder);
  option("--cpus", options.resources.cpus, options.all_cpus);
  if (options.max_memory > 0 || options.auto_memory) {
    option("--memory", options.resources.memory, options.max_memory, options.auto_memory);
  } else {
    option("--memory", options.resources.memory);
  }
  option("--resource", options.resources.named);
  option("--require", options.require);
  option("--priority", static_cast<std::uint32_t>(options.priority));
  option("--max-running", options.max_running);
  option("--hold", options.hold);
  option("--time-limit", options.time_limit);
  option("--retries", options.retries);
  option("--retry-delay", options.retry_delay);
  option("--max-failures", options.max_failures);
  option("--max-lost", options.max_lost);
  option("--speculate", options.speculate);
  option("the dependencies", dependencies_as_given(job.spec));
  option("--creates", program.creates);
  option("--needs", program.needs);
  option("--force", program.force);
  option("--allow-empty", job.spec.array.allow_empty);
  option("--batch", job.spec.array.batch);
  option("--pipe", job.spec.array.piped);
  option("--joblog", options.lists_every_end);
  option("--open", job.spec.array.open, job.spec.array.lease, job.spec.array.null_lines);
  option("the kind of job", job.spec.array.calls, job.spec.array.lease_kills);
  std::map<std::string, std::uint64_t> shares;
  for (const auto& [name, share] : options.resources.shares) shares[name] = parts_of(share);
  option("the shares", shares);
  option("--nodes", options.nodes, options.each_node);
  option("--pin", options.pin);
  option("--on or --not-on", options.on, options.not_on);
  option("--begin", options.begin.has_value());  // `+2h` is another time in each try.
  const TimeWarning warning = options.warning.value_or(TimeWarning{});
  option("--signal", warning.signal, warning.lead);
  option("the script", program.script);
  option("--read-only", program.read_only);
}

}  // namespace

std::uint64_t digest_command(const JobSpec& spec) {
  Digest digest;
  digest.add(spec.program.command);
  digest.add(spec.program.files);
  digest.add(spec.array.ranges);
  digest.add(spec.array.items);
  return digest.value;
}

std::vector<std::uint32_t> digest_options(const NewJob& job, std::uint64_t workflow_env) {
  std::vector<std::uint32_t> digests;
  for_each_option(job, workflow_env, [&](std::string_view /*name*/, std::uint32_t digest) {
    digests.push_back(digest);
  });
  return digests;
}

std::vector<std::string> differing_options(const std::vector<std::uint32_t>& stored,
                                           const NewJob& job, std::uint64_t workflow_env) {
  std::vector<std::string> names;
  auto next = stored.begin();
  for_each_option(job, workflow_env, [&](std::string_view name, std::uint32_t digest) {
    if (next == stored.end()) return;
    if (*next++ != digest) names.emplace_back(name);
  });
  return names;
}

}  // namespace muster::jobtracker
