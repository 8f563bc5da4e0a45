#include "jobtracker/core/operations/report_check.h"

#include <algorithm>
#include <cmath>

#include "common/protocol/limits.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t longest_error = 8192;
constexpr std::size_t most_addresses = 32;
constexpr std::size_t most_bytes_of_units = 64 << 10;

void cut(std::string& text, std::size_t most) { text.resize(std::min(text.size(), most)); }

void bound(Duration& duration) { duration = std::clamp<Duration>(duration, {}, limits::duration); }

void clamp_progress(TaskProgress& progress) {
  cut(progress.status, limits::status_bytes);
  cut(progress.stale, longest_error);
  if (progress.fraction) {
    progress.fraction =
        std::isnan(*progress.fraction) ? 0 : std::clamp(*progress.fraction, 0.0, 1.0);
  }
  std::size_t kept = 0;
  std::erase_if(progress.counters, [&kept](const auto& counter) {
    return counter.first.size() > limits::name_bytes || ++kept > limits::counters_of_attempt;
  });
}

void clamp_result(AttemptResult& result, const AttemptRecord& attempt) {
  bound(result.cpu_time);
  cut(result.error, longest_error);
  cut(result.stderr_tail, max_stderr_tail);
  if (result.signal) cut(*result.signal, limits::name_bytes);

  result.served_at.resize(std::min(result.served_at.size(), most_addresses));
  for (std::string& address : result.served_at) cut(address, limits::path_bytes);

  if (result.state == AttemptState::running || result.state > AttemptState::returned) {
    result.state = AttemptState::failed;
  }
  if (result.state == AttemptState::killed && !attempt.kill_grace)
    result.state = AttemptState::lost;

  if (result.fault > FaultOf::machine) result.fault = FaultOf::task;
  // Only a command that never started may be tried again without limit.
  if (result.command_started && result.fault == FaultOf::machine_for_job) {
    result.fault = FaultOf::machine_for_task;
  }

  for (StreamResult* stream : {&result.out, &result.err, &result.collected}) {
    if (stream->data.empty()) continue;
    if (stream->data.size() == stream->size && stream->size <= max_inline_output) continue;
    *stream = {};
    result.state = AttemptState::failed;
    result.error = "its tasktracker reported its output wrongly";
  }

  result.used_memory = std::min(result.used_memory, limits::resource_amount);
  result.past_memory_limit &=
      result.state == AttemptState::failed && result.fault == FaultOf::task && !result.no_retry;
}

}  // namespace

void clamp_units(Units& units) {
  constexpr std::size_t overhead = 32;
  std::size_t bytes = 0;
  for (const auto& [resource, names] : units) {
    bytes += overhead + resource.size();
    for (const std::string& name : names) bytes += overhead + resource.size() + name.size();
  }
  if (bytes > most_bytes_of_units) units.clear();
}

void clamp_report(AttemptReport& report, const AttemptRecord& attempt) {
  bound(report.elapsed);
  bound(report.age);
  report.used_memory = std::min(report.used_memory, limits::resource_amount);
  clamp_units(report.units);
  if (report.contact) {
    for (std::string* text : {&report.contact->host, &report.contact->key})
      cut(*text, limits::name_bytes);
  }
  if (report.progress) clamp_progress(*report.progress);
  if (report.phase != Phase::awaiting_commit && report.phase != Phase::ended) {
    return report.result.reset();
  }
  if (!report.result) report.result = {.error = "its tasktracker reported no result"};
  clamp_result(*report.result, attempt);
}

}  // namespace muster::jobtracker
