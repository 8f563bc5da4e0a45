#include "jobtracker/daemon/folder_setup.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/cluster/access_file.h"
#include "common/cluster/cluster_dir.h"
#include "common/os/file_io.h"
#include "common/os/system_time.h"
#include "common/text/units.h"
#include "jobtracker/backup/restore.h"
#include "jobtracker/base/log.h"
#include "jobtracker/daemon/leader.h"

namespace muster::jobtracker {
namespace {

namespace fs = std::filesystem;

/// A folder that is not empty keeps its mode; the jobtracker's own files are private anyway.
void claim_folder(const fs::path& folder) {
  make_private_folder(folder);
  if (std::ranges::all_of(fs::directory_iterator(folder), is_ignorable_entry)) {
    fs::permissions(folder, fs::perms::owner_all);
  }
}

void log_restored_policy(const BackupHead& head, const Options& options, const fs::path& policy) {
  const bool has_added_users = std::ranges::any_of(head.cluster.users, [&](const UserRecord& user) {
    return user.name != head.cluster.owner && user.name != tracker_user;
  });
  if (!head.policy) {
    if (!has_added_users || !options.policy.empty()) return;
    log(Severity::warning,
        "a backup of 0.1.0 has the users, but no policy file; if there was one, copy it into the "
        "folder as policy.toml and run `jobclient admin refresh-policy`");
  } else if (!head.policy->empty()) {
    log(Severity::info,
        options.policy.empty()
            ? fmt::format("the backup's policy is in force, as {}{}", policy.string(),
                          options.store.empty() ? "" : "; give each standby the same file")
            : fmt::format("{} is in force, and not the backup's policy", options.policy.string()));
  }
}

void restore(const Options& options, const fs::path& folder) {
  const fs::path& file = options.restore;
  const fs::path policy = folder / policy_file_name;
  BackupHead head;
  if (options.store.empty()) {
    head = restore_folder(file, folder);
    fs::permissions(folder, fs::perms::owner_all);
  } else {
    claim_folder(folder);
    const bool keep_policy = !options.policy.empty() && exists(policy);
    head = restore_postgres(file, options.store, options.store_files, keep_policy ? "" : policy);
  }
  log(Severity::info, fmt::format("restored {}, which was taken {} ago", file.string(),
                                  format_duration(std::max(now().wall - head.taken, Duration{}))));
  log_restored_policy(head, options, policy);
}

}  // namespace

void prepare_folder(const Options& options, const fs::path& folder) {
  if (!options.restore.empty()) restore(options, folder);
  claim_folder(folder);
  refuse_half_restored(folder);
}

}  // namespace muster::jobtracker
