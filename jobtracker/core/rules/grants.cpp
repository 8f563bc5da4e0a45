#include "jobtracker/core/rules/grants.h"

#include <algorithm>

#include "jobtracker/core/rules/stages.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t failed_attempts_kept = 1024;

}  // namespace

/// Attempts whose files are looked up in the store.
struct Grants::Reading {
  struct Attempt {
    Key key;
    JobId job{};
    ItemListId list{};  ///< None if it has no item.
    TaskIndex index = 0;
    Files item_files;
  };

  void read(RecordReader& reader) {
    ItemCursor items(reader);
    for (Attempt& attempt : attempts) {
      const auto [files, is_new] = job_files.try_emplace(attempt.job);
      // The round may have ended the job and forgotten it.
      if (is_new && reader.job(attempt.job)) files->second = reader.program(attempt.job).files;
      if (files->second && attempt.list != ItemListId{})
        attempt.item_files = items.at(attempt.list, attempt.index).files;
    }
  }

  std::vector<Attempt> attempts;
  std::map<JobId, std::optional<Files>> job_files;
};

void Grants::Holder::add(const Files& files) {
  for (const ShippedFile& file : files) ++uses[file.sha256];
}

void Grants::Holder::remove(const Files& files) {
  for (const ShippedFile& file : files) {
    if (--uses.at(file.sha256) == 0) uses.erase(file.sha256);
  }
}

void Grants::on_attempt_added(const LiveAttempt& attempt) {
  grants_.emplace_hint(grants_.end(), Key{attempt.launch, attempt.rank()}, Grant{&attempt.tracker});
}

void Grants::on_attempt_removed(const LiveAttempt& attempt) {
  const JobId job = attempt.job.id();
  if (attempt.rank() == 0 && attempt.record().result.state == AttemptState::failed) {
    if (lately_failed_.size() == failed_attempts_kept) lately_failed_.pop_front();
    lately_failed_.push_back({job, attempt.launch, attempt.tracker.record().registrant});
  }
  const auto entry = grants_.extract({attempt.launch, attempt.rank()});
  Holder* holder = entry.mapped().holder;
  if (holder == nullptr) return;
  holder->remove(entry.mapped().item_files);
  if (--holder->jobs.at(job).attempts == 0)
    holder->remove(holder->jobs.extract(job).mapped().files);
}

void Grants::read_new_attempts() {
  Reading unread;
  for (auto next = grants_.upper_bound(read_up_to_); next != grants_.end(); ++next) {
    const HeldAttempt& attempt = next->second.tracker->attempts.at(next->first.first);
    const Job& job = jobs_.at(attempt.job);
    const ItemListId list =
        attempt.index < count_maps(job) ? job.definition->item_list : ItemListId{};
    unread.attempts.push_back({next->first, attempt.job, list, attempt.index});
  }
  if (unread.attempts.empty()) return;
  read_up_to_ = unread.attempts.back().key;
  context_.journal.read(
      [reading = std::move(unread)](RecordReader& reader) mutable {
        reading.read(reader);
        return std::move(reading);
      },
      [this](Reading reading) { add_files(std::move(reading)); });
}

void Grants::add_files(Reading reading) {
  for (Reading::Attempt& attempt : reading.attempts) {
    const auto live = grants_.find(attempt.key);
    if (live == grants_.end()) continue;
    Grant& grant = live->second;
    grant.holder = &holders_[grant.tracker->record().registrant];
    grant.item_files = std::move(attempt.item_files);
    grant.holder->add(grant.item_files);
    Holder::OfJob& of_job = grant.holder->jobs[attempt.job];
    if (of_job.attempts++ > 0) continue;
    of_job.files = reading.job_files.at(attempt.job).value();
    grant.holder->add(of_job.files);
  }
}

bool Grants::has_file(const User& caller, const std::string& sha256) const {
  for (const Registrant& key : {Registrant::of(caller), Registrant{}}) {
    const auto holder = holders_.find(key);
    if (key.is(caller) && holder != holders_.end() && holder->second.uses.contains(sha256))
      return true;
  }
  return false;
}

void Grants::allow_get_file(User caller, std::string sha256, Reply<Empty> reply) {
  if (has_file(caller, sha256)) return reply(Empty{});
  read_new_attempts();
  context_.journal.after_commit(
      [this, caller = std::move(caller), sha256 = std::move(sha256), reply = std::move(reply)] {
        if (has_file(caller, sha256)) return reply(Empty{});
        reply(Refusal(errors::forbidden,
                      fmt::format("no task on a tasktracker of {} has that file", caller.name)));
      });
}

void Grants::allow_put_output(const User& caller, JobId job, LaunchId launch, bool discard) const {
  if (const auto live = grants_.find({launch, 0}); live != grants_.end()) {
    const Tracker& tracker = *live->second.tracker;
    if (tracker.record().registrant.is(caller) && tracker.attempts.at(launch).job == job) return;
  } else if (discard) {
    const auto failed = std::ranges::find(lately_failed_, launch, &Failed::launch);
    if (failed != lately_failed_.end() && failed->job == job && failed->registrant.is(caller))
      return;
  }
  throw Refusal(errors::not_found,
                fmt::format("job {} has no such attempt running on a tasktracker of {}", raw(job),
                            caller.name));
}

}  // namespace muster::jobtracker
