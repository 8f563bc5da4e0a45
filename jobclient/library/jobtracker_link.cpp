#include "jobclient/library/jobtracker_link.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include <muster/common/job_submission_protocol.h>
#include <muster/ipc/proxy.h>

#include "common/cluster/access_file.h"
#include "common/os/random.h"
#include "common/protocol/limits.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_to_listen = 1s;
constexpr Duration time_to_accept = 1500ms;
constexpr Duration time_to_answer = 10s;
constexpr Duration longest_pause = 500ms;
constexpr Duration longest_pause_when_busy = 1s;

/// A jobtracker is unavailable for a moment when it starts or stops. For longer, it cannot write.
constexpr Duration unavailable_timeout = 2s;
/// The same for a request that may have taken effect, which only an answer can tell.
constexpr Duration in_doubt_timeout = 5s;

/// Pings find a dead jobtracker long before this. It bounds one that lives and does not answer.
constexpr Duration attempt_timeout = 5min;

ipc::RpcService::Options service_options(const JobClient::Options& client) {
  ipc::RpcService::Options options;
  options.connect_timeout =
      std::clamp<Duration>(client.connect_timeout.value_or(0s), time_to_accept, time_to_answer);
  if (client.on_trace) {
    options.trace = true;
    options.log = [trace = client.on_trace](ipc::LogLevel /*level*/, std::string_view line) {
      trace(line);
    };
  }
  return options;
}

/// `Duration::max()`, for "no limit", would overflow when it meets the clock's nanoseconds.
JobClient::Options with_finite_timeouts(JobClient::Options client) {
  const Duration longest = limits::duration;
  if (client.connect_timeout) client.connect_timeout = std::min(*client.connect_timeout, longest);
  client.reconnect_timeout = std::min(client.reconnect_timeout, longest);
  return client;
}

}  // namespace

JobTrackerLink::JobTrackerLink(JobClient::Options options)
    : options_(with_finite_timeouts(std::move(options))),
      locator_({options_.dir, options_.access_file, options_.address}, ClusterRole::client),
      service_(watching_for_failover(service_options(options_), locator_.location())) {
  connect();
}

void JobTrackerLink::connect() {
  const auto start = Clock::now();
  bool listens = false;
  bool crowded = false;
  for (ipc::detail::Backoff<Duration> backoff{10ms};; backoff.grow(100ms)) {
    try {
      const auto waited = std::chrono::duration_cast<Duration>(Clock::now() - start);
      const Duration timeout =
          std::max(options_.connect_timeout.value_or(time_to_answer) - waited, time_to_listen);
      order_addresses(timeout);
      ipc::Target first = target();
      first.options.timeout = timeout;
      cluster_ = ipc::Proxy<JobSubmissionProtocol>(service_, std::move(first))
                     .call<&JobSubmissionProtocol::get_cluster_status>(Empty{});
      return;
    } catch (const ipc::Error& error) {
      if (!error.retryable()) rethrow_explained(error);
      locator_.on_failure(error);
      // A jobtracker that is short of connections may close this one before its "busy" is read.
      crowded |=
          error.code() == ipc::ErrorCode::busy || error.code() == ipc::ErrorCode::connection_lost;
      // Where there are standbys, silence after an earlier answer means that a takeover has begun.
      listens = crowded || error.code() == ipc::ErrorCode::unavailable ||
                error.code() == ipc::ErrorCode::not_leader ||
                (has_standbys() && (listens || error.outcome_unknown()));
      const Duration limit =
          options_.connect_timeout.value_or(listens ? time_to_answer : time_to_listen);
      if (Clock::now() - start >= limit) {
        throw ipc::Error(
            error.code(),
            listens ? fmt::format("{} cannot serve now: {}", jobtracker(), error.what())
                    : fmt::format("cannot reach {}: {}. {}", jobtracker(), error.what(), advice()));
      }
    }
    std::this_thread::sleep_for(backoff.pause());
    locator_.reload();
  }
}

void JobTrackerLink::order_addresses(Duration timeout) {
  locator_.on_found(locator_.search<JobSubmissionProtocol>(service_, {.timeout = timeout}).get());
}

void JobTrackerLink::find_leader() {
  try {
    order_addresses(time_to_answer);
    leader_in_doubt_ = false;
  } catch (const ipc::Unavailable& error) {
    // A frozen leader is waited for as one that is away, not as one that cannot write.
    throw ipc::Error(ipc::ErrorCode::unreachable, error.what());
  }
}

std::string JobTrackerLink::advice() const {
  if (std::string known = locator_.location().advice; !known.empty()) return known;
  if (locator_.location().description.starts_with("at ")) {
    return "Ask the cluster's owner whether it runs, or name another with --dir or --access";
  }
  return "Start one with `jobtracker --detach`, or name another with --dir or --access";
}

ipc::Target JobTrackerLink::target_for(Effect effect) const {
  ipc::Target one = target();
  // call_with_retries() repeats a read that is answered "busy", so that a long poll asks only for
  // the time that it has left.
  one.options.retry.wait_while_busy = effect != Effect::reads;
  return one;
}

ipc::Target JobTrackerLink::target() const {
  const auto left = std::chrono::duration_cast<Duration>(deadline_.load() - Clock::now());
  ipc::Target target = locator_.target();
  target.options.fencing_token = raw(cluster_.store);
  // A call that is held until the deadline needs a little longer for its answer.
  target.options.timeout = std::clamp<Duration>(left, 0s, attempt_timeout) + 2s;
  return target;
}

void JobTrackerLink::on_answer() {
  if (outage_reported_.exchange(false)) options_.on_notice("the jobtracker is back");
}

void JobTrackerLink::pause_or_rethrow(const ipc::Error& error, Effect effect, RetryState& retry) {
  if (!error.retryable()) rethrow_explained(error);
  locator_.on_failure(error);
  const auto now = Clock::now();
  const auto give_up = [&](const std::string& reason) {
    const bool in_doubt = retry.may_have_run && effect != Effect::reads;
    throw ipc::Error(in_doubt ? ipc::ErrorCode::connection_lost : error.code(),
                     fmt::format("{}: {}{}", reason, error.what(),
                                 in_doubt ? ". The request may or may not have taken effect" : ""));
  };
  retry.may_have_run |= error.outcome_unknown();
  if (retry.may_have_run && effect == Effect::changes_each_time) give_up("lost " + jobtracker());

  if (error.code() == ipc::ErrorCode::busy && effect == Effect::reads) {
    if (!retry.busy_since) retry.busy_since = now;
    const Duration limit = std::max(options_.reconnect_timeout, attempt_timeout);
    if (now - *retry.busy_since >= limit || now - time_to_answer >= deadline_.load()) {
      give_up("gave up on " + jobtracker());
    }
    retry.backoff.grow(longest_pause_when_busy);
    std::this_thread::sleep_for(retry.backoff.with_jitter(random_number()));
    return;
  }

  const bool unavailable = error.code() == ipc::ErrorCode::unavailable;
  // A lost connection does not reset this: a jobtracker that cannot write drops its calls each time
  // that it reloads its store.
  if (error.code() == ipc::ErrorCode::unreachable || error.code() == ipc::ErrorCode::not_leader) {
    retry.unavailable_since.reset();
  }
  if (unavailable && !retry.unavailable_since) retry.unavailable_since = now;
  const bool may_stop = unavailable && effect != Effect::reads;
  // A leader that has lost its database takes longer than a moment to make way for a standby.
  const Duration limit =
      retry.may_have_run || has_standbys() ? in_doubt_timeout : unavailable_timeout;
  if (may_stop && now - *retry.unavailable_since >= limit) {
    give_up(jobtracker() + (retry.may_have_run ? " cannot serve" : " has not taken the request"));
  }

  if (!retry.since) retry.since = now;
  if (now - *retry.since >= options_.reconnect_timeout || now >= deadline_.load()) {
    give_up("gave up on " + jobtracker());
  }
  if (!may_stop && options_.on_notice && !outage_reported_.exchange(true)) {
    options_.on_notice(fmt::format("lost {} ({}); waiting up to {} for it to come back",
                                   jobtracker(), error.what(),
                                   format_duration(options_.reconnect_timeout)));
  }
  std::this_thread::sleep_for(retry.backoff.pause());
  retry.backoff.grow(longest_pause);
  try {
    locator_.reload();           // The jobtracker may come back at another address.
  } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): the known address may still serve.
  }
  leader_in_doubt_ = has_standbys();
}

void JobTrackerLink::rethrow_explained(const ipc::Error& error) const {
  if (error.code() == ipc::ErrorCode::fenced) {
    throw ipc::Error(error.code(),
                     jobtracker() + " came back with another store (a new or a restored one), " +
                         "in which job numbers may mean other jobs; see `jobclient list`");
  }
  if (error.code() == ipc::ErrorCode::access_denied) {
    const auto credentials = target().credentials;
    const bool as_tracker = credentials && credentials->identity == tracker_user;
    throw ipc::AccessDenied(fmt::format(
        "{} refused the caller: {}{}", jobtracker(), error.what(),
        as_tracker ? "; that file holds a tasktracker's key, so use a copy of access.json" : ""));
  }
  throw;
}

}  // namespace muster
