#include "jobtracker/alloc/queue_spec.h"

#include <fmt/format.h>

#include "common/job/job_check.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster::jobtracker {
namespace {

constexpr std::uint32_t most_allocations = 10'000;
constexpr std::size_t most_queue_text = 64 << 10;

// A manager may signal every process, or only this shell. So the shell passes a signal on to the
// tasktracker, outlasts it, and cleans up. Bash runs traps during `wait`, but not during a command.
// The setup comes after it has read the clock, since that time counts against the limit too.
constexpr const char* script_outline = R"(#!/bin/bash
muster_id=${id_variable}
muster_logs={log_folder}
if [[ /dev/stdout -ef /dev/null && -w $muster_logs ]]; then
  exec >"$muster_logs/$muster_id.log" 2>&1
fi
SECONDS=0
declare -A muster_before
while IFS= read -rd '' muster_entry; do muster_before[$muster_entry]=1; done < <(command -p env -0)
{setup}
# Undo what the setup may have set: -v and -x would log the key, and -e would end the wait below.
set +evx
# Tasks get the variables that the setup changed.
muster_changed=()
while IFS= read -rd '' muster_entry; do
  [[ ${{muster_before[$muster_entry]-}} ]] || muster_changed+=("--pass-env=${{muster_entry%%=*}}")
done < <(command -p env -0)
muster_folder=$(mktemp -d --tmpdir muster.XXXXXXXX) || exit
trap 'rm -rf "$muster_folder"' EXIT
printf %s {access_file} >"$muster_folder/access.json" || exit
# No list means that no GPU was granted, and not that all may be used.
if [[ -z ${{CUDA_VISIBLE_DEVICES-}}${{ROCR_VISIBLE_DEVICES-}} ]]; then
  export CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES=
fi
{command} --name {prefix}"$muster_id" ${{muster_changed[@]+"${{muster_changed[@]}}"}} \
  --access "$muster_folder/access.json" --work-dir "$muster_folder/work" \
  --time-limit "$(({time_limit} - SECONDS * 1000))ms" &
muster_pid=$!
trap 'kill -TERM "$muster_pid" 2>/dev/null' TERM INT HUP USR1 USR2
while kill -0 "$muster_pid" 2>/dev/null; do wait "$muster_pid"; done
# A signal may have cut the last wait short. This one has the tasktracker's own status.
wait "$muster_pid"
)";

void check_period(std::string_view option, Duration period) {
  if (period >= std::chrono::seconds{1} && period <= limits::duration) return;
  throw UsageError(
      fmt::format("--{} must be from 1s to {}", option, format_duration(limits::duration)));
}

void check_offers(const QueueSpec& spec) {
  if (spec.labels.size() + spec.resources.size() >= limits::resources_and_labels) {
    throw UsageError(fmt::format("a queue must have fewer than {} labels and resources",
                                 limits::resources_and_labels));
  }
  for (const auto& [key, value] : spec.labels) {
    check_name("label", key);
    if (key == queue_label || key.find('=') != std::string::npos) {
      throw UsageError(fmt::format("a queue cannot set the label {}; choose another", quote(key)));
    }
    if (value.size() > limits::name_bytes) {
      throw UsageError(fmt::format("a label's value may have {} bytes", limits::name_bytes));
    }
  }
  for (const auto& [name, count] : spec.resources) {
    check_name("resource", name);
    if (name == "gpu") throw UsageError("--resource: ask the manager for GPUs, after the --");
    if (name.find_first_of("=:") != std::string::npos || count > limits::resource_amount) {
      throw UsageError(fmt::format("no tasktracker can offer {} of {}", count, quote(name)));
    }
  }
}

std::int64_t in_milliseconds(Duration duration) { return duration / std::chrono::milliseconds{1}; }

}  // namespace

QueueSpec checked_queue(QueueSpec spec, const Grant& grant) {
  if (spec.time_limit && grant.time_limit && spec.time_limit != grant.time_limit) {
    throw UsageError(fmt::format("--time-limit is {}, but the arguments for {} say {}; keep one",
                                 format_duration(*spec.time_limit), spec.manager,
                                 format_duration(*grant.time_limit)));
  }
  if (!spec.time_limit) spec.time_limit = grant.time_limit.value_or(std::chrono::hours{1});
  check_period("time-limit", *spec.time_limit);
  check_period("idle-timeout", spec.idle_timeout);
  if (spec.max < 1 || spec.max > most_allocations) {
    throw UsageError(fmt::format("--max must be from 1 to {}", most_allocations));
  }
  check_offers(spec);

  std::string text = spec.tasktracker + spec.setup;
  for (const std::string& argument : spec.arguments) text += argument + ' ';
  for (const std::string& share : spec.shares) text += share + ' ';
  for (const auto& [key, value] : spec.labels) text += value;
  if (text.size() > most_queue_text || text.find('\0') != std::string::npos) {
    throw UsageError(fmt::format("a queue's arguments and setup may have {} together, and no NUL",
                                 format_size(most_queue_text)));
  }
  return spec;
}

std::string allocation_script(const QueueRecord& queue, const ScriptSetting& setting) {
  const QueueSpec& spec = queue.spec;
  std::vector<std::string> command{
      spec.tasktracker.empty() ? setting.tasktracker : spec.tasktracker,
      fmt::format("--idle-timeout={}ms", in_milliseconds(spec.idle_timeout)),
      fmt::format("--label={}={}", queue_label, queue.id)};
  for (const auto& [key, value] : spec.labels) {
    command.push_back(fmt::format("--label={}={}", key, value));
  }
  for (const auto& [name, count] : spec.resources) {
    command.push_back(fmt::format("--resource={}:{}", name, count));
  }
  for (const std::string& share : spec.shares) command.push_back("--share=" + share);
  if (spec.share_network) command.emplace_back("--share-network");
  if (spec.trust_users) command.emplace_back("--trust-users");
  const std::string setup =
      spec.setup.empty() ? "" : fmt::format("eval {} || exit", shell_quote(spec.setup));
  return fmt::format(
      fmt::runtime(script_outline), fmt::arg("id_variable", setting.id_variable),
      fmt::arg("log_folder", shell_quote(setting.log_folder)), fmt::arg("setup", setup),
      fmt::arg("access_file", shell_quote(setting.access_file)),
      fmt::arg("command", shell_join(command)), fmt::arg("prefix", tracker_prefix(spec)),
      fmt::arg("time_limit", in_milliseconds(*spec.time_limit)));
}

}  // namespace muster::jobtracker
