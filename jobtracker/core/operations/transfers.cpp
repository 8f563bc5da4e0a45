// What the core has to say about transfers: where output is read, and who may move which file.
#include "jobtracker/core/operations/modules.h"

namespace muster::jobtracker {

std::optional<LinkId> Core::send_output_read(const std::string& name, OutputRead read,
                                             std::optional<LinkId> sent_on) {
  const Tracker* tracker = modules_->trackers.find(name);
  if (tracker == nullptr) throw Refusal(errors::not_found, "the tasktracker has left the cluster");
  const TrackerRecord& record = tracker->record();
  if (record.lost) throw Refusal(errors::not_found, "the tasktracker is lost");
  if (tracker->is_of_first_release()) {
    throw Refusal(errors::conflict,
                  fmt::format("the tasktracker is of release {}, and needs the upgrade to read it",
                              record.info.version));
  }
  read.owner = modules_->users.owner_of(read.owner.name);
  if (!isolation_of(read.owner, record.info.sharing)) {
    throw Refusal(errors::conflict,
                  fmt::format("the tasktracker no longer runs the tasks of {}", read.owner.name));
  }
  if (!tracker->link) return std::nullopt;
  const LinkId link{record.session, record.link};
  if (link != sent_on) modules_->trackers.actions_for(*tracker)->reads.push_back(std::move(read));
  return link;
}

void Core::allow_get_file(User caller, std::string sha256, Reply<Empty> reply) {
  modules_->grants.allow_get_file(std::move(caller), std::move(sha256), std::move(reply));
}

void Core::allow_put_output(const User& caller, JobId job, LaunchId launch, bool discard) const {
  modules_->grants.allow_put_output(caller, job, launch, discard);
}

}  // namespace muster::jobtracker
