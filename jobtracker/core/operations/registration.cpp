// One registration serves first contact, a reconnection and a restart of the jobtracker: the
// tasktracker lists what it holds, and that is reconciled with what it should hold.
#include <algorithm>

#include "common/job/job_check.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "jobtracker/core/operations/modules.h"
#include "jobtracker/core/operations/report_check.h"

namespace muster::jobtracker {
namespace {

/// A name that was asked for outright is taken from a holder that is silent for this many
/// intervals.
constexpr int intervals_until_name_is_free = 3;
constexpr int most_numbered_names = 999;
constexpr std::size_t most_folder_bytes = 64 << 10;
/// Of one user, with those that are lost and drained.
constexpr std::size_t most_personal_trackers = 256;
constexpr std::size_t longest_problem = 1024;

/// How the names of a user's own tasktrackers begin, so that she can take nobody else's. No user's
/// name has a colon.
std::string personal_prefix(const std::string& user) { return user + ':'; }

void make_personal(TrackerInfo& info, const std::string& user) {
  info.sharing = as_personal(std::move(info.sharing), user);
  if (!info.name.starts_with(personal_prefix(user))) info.name.insert(0, personal_prefix(user));
}

/// At the limit, one of hers that is lost leaves the listing early.
void make_room_for_personal(Modules& core, const std::string& user) {
  const std::string prefix = personal_prefix(user);
  const auto& by_name = core.trackers.by_name();
  std::size_t count = 0;
  const Tracker* lost = nullptr;
  for (auto next = by_name.lower_bound(prefix);
       next != by_name.end() && next->first.starts_with(prefix); ++next) {
    const TrackerRecord& record = next->second->record();
    if (!record.registrant.personal) continue;
    ++count;
    if (record.lost && !record.draining) lost = next->second;
  }
  if (count < most_personal_trackers) return;
  if (lost != nullptr) return core.trackers.remove(*lost);
  throw Refusal(errors::conflict,
                fmt::format("{} has {} tasktrackers, which is the most for one user; stop one, or "
                            "undrain one that has stopped",
                            user, count));
}

void check_registration(const RegisterRequest& request) {
  if (request.session == SessionId{}) throw UsageError("a tasktracker needs a session id");
  const TrackerInfo& info = request.info;
  check_name("tasktracker", info.name);
  if (info.host.size() > limits::name_bytes || info.version.size() > limits::name_bytes ||
      info.sharing.only_user.size() > limits::name_bytes) {
    throw UsageError("the tasktracker's host name, version or --only-user is too long");
  }
  std::size_t folder_bytes = 0;
  for (const std::string& folder : info.sharing.folders) folder_bytes += folder.size() + 1;
  if (folder_bytes > most_folder_bytes) {
    throw UsageError("the paths that the tasktracker shares are longer than 64 KiB together");
  }
  // What it offers has the limits of what a job may ask for, but it may offer none of something.
  if (!info.capacity.shares.empty()) throw UsageError("a tasktracker offers only whole units");
  JobOptions as_job{.resources = info.capacity, .require = info.labels};
  std::erase_if(as_job.resources.named, [](const auto& entry) { return entry.second == 0; });
  check_options(as_job);
}

void replace(Modules& core, const Tracker& earlier, TrackerRecord& successor) {
  successor.draining |= earlier.record().draining;
  lose_tracker(core, earlier, "another has started in its place");
  core.trackers.remove(earlier);
}

std::string free_name(Modules& core, const User& caller, const RegisterRequest& request,
                      TrackerRecord& newcomer) {
  const std::string& wanted = request.info.name;
  const bool returning = request.store != StoreId{};
  const bool may_rename = request.info.rename_if_taken || returning;
  for (int number = 1; number <= most_numbered_names; ++number) {
    std::string name = number == 1 ? wanted : fmt::format("{}-{}", wanted, number);
    if (core.trackers.find(name) == nullptr) return name;

    const Tracker& holder = *core.trackers.find(name);
    const bool silent =
        core.trackers.silence(holder) > intervals_until_name_is_free * core.settings.interval();
    const bool same_key = holder.record().registrant.is(caller);
    // One operator's key may follow another's, but only once that session is over.
    const bool may_inherit =
        same_key || (!holder.record().registrant.personal && !newcomer.registrant.personal);
    if ((holder.record().lost && may_inherit) || (silent && same_key && !may_rename)) {
      replace(core, holder, newcomer);
      return name;
    }
    if (!may_rename) {
      throw Refusal(
          errors::conflict,
          fmt::format("a tasktracker on {} already has the name {}; choose another --name",
                      holder.record().info.host, quote(name)));
    }
    // Probably its earlier session, which has not been missed for long enough to give up the name.
    if (same_key && !returning && !holder.link && holder.record().info.host == request.info.host) {
      newcomer.draining |= holder.record().draining;
    }
  }
  return fmt::format("{}-{:x}", wanted, raw(request.session));
}

const Tracker& admit(Modules& core, const User& caller, const RegisterRequest& request) {
  TrackerRecord record{.session = request.session,
                       .info = request.info,
                       .joined = core.now.wall,
                       .lifetime = request.time_left,
                       .registrant = Registrant::of(caller)};
  for (std::string* text : {&record.info.problem, &record.info.sharing.obstacle})
    text->resize(std::min(text->size(), longest_problem));
  clamp_units(record.info.units);
  if (const Tracker* lost = core.trackers.find(request.session)) {
    record.info.name = lost->name();
    record.draining = lost->record().draining;
    record.lifetime = lost->record().lifetime;
    core.trackers.remove(*lost);
  } else {
    const Tracker* earlier = core.trackers.find(request.previous_session);
    if (earlier != nullptr && earlier->record().registrant.is(caller))
      replace(core, *earlier, record);
    record.info.name = free_name(core, caller, request, record);
    if (record.registrant.personal) make_room_for_personal(core, caller.name);
  }
  core.settings.log(Severity::info,
                    fmt::format("tasktracker {} joined from {}, with {}{}", record.info.name,
                                record.info.host, plural(record.info.capacity.cpus, "CPU"),
                                record.draining ? "; it is still drained" : ""));
  const Tracker& tracker = core.trackers.add(std::move(record));
  core.health.reset_failures(tracker, /*by_admin=*/false);
  return tracker;
}

/// Compares the attempts that the tasktracker lists with those that it should hold.
void reconcile(Modules& core, const Tracker& tracker, std::vector<LaunchId> listed) {
  Actions& actions = *core.trackers.actions_for(tracker);
  std::ranges::sort(listed);
  for (const LaunchId launch : listed) {
    if (!tracker.attempts.contains(launch)) {
      actions.acknowledge.push_back(launch);  // Replaced, unknown, or its result is stored.
      continue;
    }
    const LiveAttempt attempt = core.jobs.attempt(tracker, launch);
    if (const auto grace = attempt.record().kill_grace) actions.kills.push_back({launch, *grace});
    if (attempt.job.record().time_limit_was_set && attempt.rank() == 0)
      actions.adjustments.push_back(
          {launch, attempt.job.options().time_limit.value_or(Duration{})});
  }

  // It drops what still comes over older links, so what it does not list now never arrives.
  std::vector<LaunchId> missing;
  for (const auto& [launch, attempt] : tracker.attempts) {
    if (!std::ranges::binary_search(listed, launch)) missing.push_back(launch);
  }
  for (const LaunchId launch : missing) {
    if (tracker.attempts.contains(launch)) core.jobs.take_back(core.jobs.attempt(tracker, launch));
  }
}

}  // namespace

void lose_tracker(Modules& core, const Tracker& tracker, const std::string& cause) {
  if (tracker.record().lost) return;
  core.settings.log(Severity::warning,
                    fmt::format("tasktracker {} is lost, with {}: {}", tracker.name(),
                                plural(tracker.attempts.size(), "task"), cause));
  core.trackers.mark_lost(tracker);
  while (!tracker.attempts.empty()) {
    core.jobs.lose(core.jobs.attempt(tracker, tracker.attempts.begin()->first),
                   "its tasktracker was lost: " + cause);
  }
}

void Core::register_tracker(const User& caller, RegisterRequest request,
                            Reply<RegisterReply> reply) {
  Modules& core = *modules_;
  core.journal.answer(reply, [&] {
    RegisterReply accepted{.store = core.store,
                           .interval = core.settings.interval(),
                           .feature_level = current_feature_level};
    if (request.store != StoreId{} && request.store != core.store) return accepted;
    if (caller.role == Role::user) make_personal(request.info, caller.name);
    check_registration(request);
    if (auto& left = request.time_left) left = std::clamp<Duration>(*left, {}, limits::duration);

    const Tracker* tracker = core.trackers.find(request.session);
    if (tracker != nullptr && !tracker->record().registrant.is(caller)) {
      throw UsageError(
          "this session was registered with another key or role; restart the tasktracker");
    }
    if (tracker == nullptr || request.link > tracker->record().link) {
      if (tracker == nullptr || tracker->record().lost) tracker = &admit(core, caller, request);
      core.trackers.open_link(*tracker, request, caller.name);
      reconcile(core, *tracker, std::move(request.launches));
      for (const JobId job : request.kept) core.keepers.add(*tracker, job);
    }
    if (tracker->record().registrant.personal) {
      accepted.personal_to = caller.name;
    } else {
      accepted.folder = core.settings.folder;
      core.settings.on_registration(tracker->record().info);
    }
    accepted.name = tracker->name();
    return accepted;
  });
}

}  // namespace muster::jobtracker
