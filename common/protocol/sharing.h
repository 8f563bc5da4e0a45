/// Whose tasks a tasktracker runs, and with what rights. The jobtracker places tasks by these
/// messages, and the tasktracker starts them by the same rule, isolation_of().
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/ipc/fields.h>

namespace muster {

/// The user whom a job belongs to, as of now. The default is what 0.1.0 assumes of every job.
struct JobOwner {
  std::string name;
  bool admin = true;
  std::string os_user;  ///< Empty if she has no account.

  bool operator==(const JobOwner&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(admin) & BOOST_NVP(os_user);
  }
};

/// What a tasktracker can do for those who are not admins. The default is nothing.
struct Sharing {
  bool switches_accounts = false;  ///< It was started as root.
  bool confines = false;
  bool trusts_users = false;         ///< Their tasks may run as the tasktracker's own OS user.
  std::string only_user;             ///< If set, it runs nobody else's jobs, not even an admin's.
  std::string obstacle;              ///< Why it cannot confine, as words that follow "since".
  std::vector<std::string> folders;  ///< Those that a confined task sees.
  bool network = false;              ///< Whether a confined task has it.

  bool operator==(const Sharing&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(switches_accounts) & BOOST_NVP(confines) & BOOST_NVP(trusts_users) &
        BOOST_NVP(only_user) & BOOST_NVP(obstacle) & BOOST_NVP(folders) & BOOST_NVP(network);
  }
};

/// What `sharing` becomes for a tasktracker that has `user`'s own key. Unless it is root's, its
/// account is hers.
inline Sharing as_personal(Sharing sharing, const std::string& user) {
  sharing.only_user = user;
  sharing.trusts_users |= !sharing.switches_accounts;
  return sharing;
}

enum class Isolation : std::uint8_t {
  none,      ///< The task has the tasktracker's rights.
  account,   ///< It runs as its owner's OS account.
  confined,  ///< It reaches only its own files, and those that the operator shares.
};

/// How such a tasktracker runs the tasks of `owner`. Nothing if it does not run them.
inline std::optional<Isolation> isolation_of(const JobOwner& owner, const Sharing& sharing) {
  if (!sharing.only_user.empty() && sharing.only_user != owner.name) return std::nullopt;
  if (sharing.switches_accounts && !owner.os_user.empty()) return Isolation::account;
  if (owner.admin || sharing.trusts_users) return Isolation::none;
  return sharing.confines ? std::optional(Isolation::confined) : std::nullopt;
}

}  // namespace muster
