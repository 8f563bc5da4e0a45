#include "tasktracker/daemon/sharing_options.h"

#include <cstdlib>
#include <optional>

#include <fmt/core.h>
#include <pwd.h>
#include <spdlog/spdlog.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cluster/access_file.h"
#include "common/cluster/cluster_dir.h"
#include "common/job/job_check.h"
#include "common/os/host.h"
#include "common/os/paths.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "tasktracker/isolation/account.h"
#include "tasktracker/isolation/mount_plan.h"
#include "tasktracker/isolation/users_folder.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_shares = 256;

void add_share(SharingOptions& flags, std::string text) {
  const bool read_only = text.ends_with(":ro");
  if (read_only || text.ends_with(":rw")) text.resize(text.size() - 3);
  std::error_code error;
  const fs::path real = fs::canonical(text, error);
  if (error) throw UsageError(fmt::format("cannot share {}: {}", quote(text), error.message()));
  if (real == "/" || lies_in(real, "/proc")) {
    throw UsageError(fmt::format(
        "sharing {} would undo the confinement; share the folders that tasks need, or give "
        "--trust-users",
        real.native()));
  }
  if (flags.shares.size() == max_shares) {
    throw UsageError(fmt::format("a tasktracker may share {} paths", max_shares));
  }
  flags.shares.push_back({fs::absolute(text), !read_only});
}

/// Those that must stay out of every task's sight, whatever is shared.
std::vector<fs::path> cluster_files(const ClusterFlags& cluster, const fs::path& work_dir,
                                    const fs::path& log_file) {
  std::vector<fs::path> paths{work_dir, log_file, named_access_file(cluster)};
  if (!log_file.empty()) paths.emplace_back(log_file.native() + ".1");
  try {
    paths.push_back(cluster_dir(cluster.dir));
  } catch (const UsageError&) {
    spdlog::debug("there is no cluster's folder to hide");
  }
  // The file may be the one in a jobtracker's folder.
  if (const fs::path key = named_access_file(cluster); !key.empty()) {
    const fs::path folder = absolute(key).parent_path();
    if (std::error_code error; exists(symlink_status(folder / socket_name, error))) {
      paths.push_back(folder);
    }
  }
  std::erase(paths, fs::path{});
  for (fs::path& path : paths) {
    std::error_code error;
    if (fs::path real = weakly_canonical(absolute(path), error); !error) path = std::move(real);
  }
  return paths;
}

/// Those that are hidden unless a share names them or a part of them.
std::vector<fs::path> operators_folders() {
  const passwd* account = ::getpwuid(::geteuid());
  std::vector<fs::path> paths{account != nullptr ? account->pw_dir : "",
                              environment_variable("HOME"), environment_variable("XDG_RUNTIME_DIR"),
                              environment_variable("TMPDIR"), "/run/user"};
  std::erase_if(paths, [](const fs::path& path) { return !path.is_absolute(); });
  return paths;
}

std::vector<Mount> mounts_for(const SharingOptions& flags, const std::vector<fs::path>& secret) {
  std::vector<Mount> mounts;
  for (const auto& [path, writable] : flags.shares) {
    if (lies_in_any(canonical(path), secret)) {
      throw UsageError(
          fmt::format("--share: {} is the cluster's own, and holds keys or other users' files",
                      quote(path.native())));
    }
    expose(mounts, path, writable ? MountKind::writable : MountKind::read_only);
  }
  for (Mount& mount : system_mounts()) mounts.push_back(std::move(mount));
  for (const auto& paths : {secret, operators_folders()}) {
    for (const fs::path& path : paths) mounts.push_back({MountKind::hidden, path});
  }
  return mounts;
}

ConfinedView view_of(const SpawnerSettings& settings) {
  ConfinedView view{.network = settings.network};
  for (const Mount& mount : settings.mounts) {
    if (mount.kind == MountKind::read_only) view.read_only.push_back(mount.path);
    if (mount.kind == MountKind::writable) view.writable.push_back(mount.path);
  }
  return view;
}

/// With the owner's key at hand, this account is not that of the user of `--only-user`.
bool can_read_owners_key(const std::vector<fs::path>& secret) {
  return std::ranges::any_of(secret, [](const fs::path& path) {
    return ::access((path / owner_access_name).c_str(), R_OK) == 0;
  });
}

/// The person's account that owns the key to the cluster, or "". To start a tasktracker with sudo
/// must not make that cluster's admins root.
std::string holder_of_key(const ClusterFlags& cluster, const SharingOptions& flags) {
  const fs::path named = named_access_file(cluster);
  const fs::path key = named.empty() ? cluster_dir(cluster.dir) : named;
  struct stat file{};
  if (::stat(key.c_str(), &file) != 0 || !is_persons_uid(file.st_uid)) return {};
  try {
    const passwd* holder = ::getpwuid(file.st_uid);
    if (holder == nullptr) throw std::runtime_error("that uid has no account");
    return allowed_account(std::string{holder->pw_name}, flags.allowed_accounts).name;
  } catch (const std::runtime_error& error) {
    throw UsageError(
        fmt::format("admins' jobs would run as the owner of {}, but {}; or give --run-as",
                    quote(key.native()), error.what()));
  }
}

void give_up_root(const Account& account) {
  become(account);
  ::prctl(PR_SET_DUMPABLE, 1);  // As if it had been started so: /proc/self is its own.
}

void try_to_confine(SharingSetup& setup) {
  try {
    setup.spawner->call({.action = SpawnAction::file_helper});
    setup.sharing.confines = true;
  } catch (const std::runtime_error& error) {
    setup.sharing.obstacle = fmt::format("it {}", error.what());
  }
}

}  // namespace

void add_sharing_options(CommandLine& line, SharingOptions& flags) {
  line.repeated_option("--share", "PATH[:ro]",
                       "Let confined tasks use this folder, or only read it; may repeat",
                       [&flags](const std::string& text) { add_share(flags, text); });
  line.flag("--share-network", "Let confined tasks use the network, this machine's ports too",
            flags.share_network);
  line.flag("--trust-users", "Do not confine users' tasks: they run as this OS user",
            flags.trust_users);
  line.option("--only-user", "NAME", "Run only that user's jobs, in this OS account as hers",
              [&flags](const std::string& name) {
                check_name("user", name);
                flags.only_user = name;
              });
  line.repeated_option("--allow-account", "ACCOUNT",
                       "As root: run tasks only as these (default: uid 1000 and up); may repeat",
                       [&flags](const std::string& name) {
                         flags.allowed_accounts.push_back(allowed_account(name, {name}).name);
                       });
  line.option("--run-as", "ACCOUNT", "As root: run the daemon and admins' jobs as this account",
              [&flags](const std::string& name) { flags.run_as = name; });
}

SharingSetup set_up_sharing(const SharingOptions& flags, Daemon& daemon,
                            const ClusterFlags& cluster, const fs::path& work_dir) {
  const bool is_root = ::geteuid() == 0;
  if (!is_root && (!flags.run_as.empty() || !flags.allowed_accounts.empty())) {
    throw UsageError("--run-as and --allow-account need a tasktracker that is started as root");
  }
  const std::vector<fs::path> secret = cluster_files(cluster, work_dir, daemon.options().log_file);
  const bool is_hers = !flags.only_user.empty() && !is_root && !can_read_owners_key(secret);
  SharingSetup setup{.sharing = {.switches_accounts = is_root,
                                 .trusts_users = flags.trust_users || is_hers,
                                 .only_user = flags.only_user,
                                 .network = flags.share_network}};
  if (setup.sharing.trusts_users && !flags.only_user.empty()) {
    spdlog::warn("the tasks of {} get all the rights of this OS account", flags.only_user);
  }
  if (setup.sharing.trusts_users && !is_root) return setup;

  std::optional<Account> own;
  if (!flags.run_as.empty()) own = find_account(flags.run_as);
  if (is_root && !own) setup.admins_account = holder_of_key(cluster, flags);
  setup.users_folder = choose_users_folder(work_dir, is_root);
  const SpawnerSettings settings{.users_folder = setup.users_folder,
                                 .daemon_uid = own ? own->uid : ::geteuid(),
                                 .allowed_accounts = flags.allowed_accounts,
                                 .mounts = mounts_for(flags, secret),
                                 .network = flags.share_network,
                                 .descriptor_limit = daemon.inherited_descriptor_limit()};
  setup.view = view_of(settings);
  for (const Mount& mount : settings.mounts) {
    if (std::error_code error;
        mount.kind != MountKind::hidden && fs::is_directory(mount.path, error)) {
      setup.sharing.folders.push_back(mount.path);
    }
  }
  setup.spawner = std::make_unique<SpawnerLink>(settings, [&daemon] {
    daemon.fail(1, "its spawner has died, so it cannot run the tasks of users");
  });
  if (own) give_up_root(*own);
  if (!setup.sharing.trusts_users) try_to_confine(setup);
  if (!setup.sharing.obstacle.empty()) {
    spdlog::info("cannot confine the tasks of users who are not admins, since {}",
                 setup.sharing.obstacle);
  }
  return setup;
}

}  // namespace muster::tasktracker
