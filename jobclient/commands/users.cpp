/// admin list-users, add-user, set-user, remove-user, replace-key and refresh-policy.
#include <algorithm>

#include <boost/describe/enum_from_string.hpp>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/display/listing.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

Role role_option(const Arguments& arguments) {
  const std::string text = arguments.text("role");
  Role role = Role::user;
  if (text.empty() || boost::describe::enum_from_string(lower_case(text).c_str(), role)) {
    return role;
  }
  throw UsageError(fmt::format("--role: {} is not a role; write admin, user, viewer or tasktracker",
                               quote(text)));
}

/// Empty for `none`.
std::string os_user_option(const Arguments& arguments) {
  const std::string account = arguments.text("os-user");
  return account == "none" ? "" : account;
}

std::optional<std::int64_t> count_limit(const Arguments& arguments, std::string_view option) {
  if (arguments.text(option) == "none") return SetUserRequest::no_limit;
  return arguments.integer(option, 0, limits::resource_amount);
}

std::optional<std::int64_t> size_limit(const Arguments& arguments, std::string_view option) {
  if (arguments.text(option) == "none") return SetUserRequest::no_limit;
  return arguments.size(option);
}

/// The shell creates the file of `> ana.json` readable by all, so this first makes it private.
void print_access_file(Console& console, const NewKeyReply& reply) {
  struct stat out{};
  if (::fstat(STDOUT_FILENO, &out) == 0 && S_ISREG(out.st_mode) &&
      ::fchmod(STDOUT_FILENO, out.st_mode & S_IRWXU) != 0) {
    console.warn("others may be able to read the file that the key is written to");
  }
  console.print(reply.access_file);
}

ExitCode list_users(Context& context, const Arguments& /*arguments*/) {
  Listing listing(context.console(), context.json(),
                  {{"NAME"}, {"ROLE"}, {"OS-USER"}, {"MAX-CPUS"}, {"MAX-GPUS"}, {"MAX-STORED"}});
  listing.add(context.client().get_users(), [](const UserStatus& user) -> std::vector<Cell> {
    const auto [cpus, gpus, stored] = limit_cells(user.limits);
    return {user.name,
            fmt::format("{}{}", name_of(user.role), user.owner ? ",owner" : ""),
            user.os_user.empty() ? "-" : user.os_user,
            cpus,
            gpus,
            stored};
  });
  listing.finish();
  return ExitCode::done;
}

ExitCode add_user(Context& context, const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  const Role role = role_option(arguments);
  const std::string os_user = os_user_option(arguments);
  print_access_file(context.console(), context.client().add_user(name, role, os_user));
  return ExitCode::done;
}

ExitCode set_user(Context& context, const Arguments& arguments) {
  SetUserRequest request{.name = arguments.operands.front(),
                         .max_cpus = count_limit(arguments, "max-cpus"),
                         .max_gpus = count_limit(arguments, "max-gpus"),
                         .max_stored = size_limit(arguments, "max-stored")};
  if (arguments.has("os-user")) request.os_user = os_user_option(arguments);
  if (!request.os_user && !request.max_cpus && !request.max_gpus && !request.max_stored) {
    throw UsageError("say what to set: --os-user, --max-cpus, --max-gpus or --max-stored");
  }
  context.client().set_user(request);
  return context.acknowledge(request.name + " is changed; running tasks go on as they are");
}

ExitCode replace_key(Context& context, const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  print_access_file(context.console(), context.client().replace_key(name));
  context.console().note(fmt::format("the old key and token of {} no longer work", name));
  return ExitCode::done;
}

ExitCode remove_user(Context& context, const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  // Asked first, because removal is idempotent, and so accepts a misspelt name.
  const std::vector<UserStatus> users = context.client().get_users();
  if (std::ranges::find(users, name, &UserStatus::name) == users.end()) {
    throw UsageError(
        fmt::format("there is no user {}; see `jobclient admin list-users`", quote(name)));
  }
  context.client().remove_user(name);
  return context.acknowledge(name + " is removed; their jobs stay, and go on");
}

ExitCode refresh_policy(Context& context, const Arguments& /*arguments*/) {
  Console& console = context.console();
  const RefreshPolicyReply reply = context.client().refresh_policy();
  context.print_if_json(reply);
  for (const std::string& warning : reply.warnings) console.warn(warning);
  if (reply.protocols == 0) {
    console.warn(fmt::format("only the roles apply: {} is missing or empty", reply.file));
  } else {
    console.note(fmt::format("{} restricts {}", reply.file, plural(reply.protocols, "protocol")));
  }
  return ExitCode::done;
}

}  // namespace

CommandGroup user_commands() {
  return {
      "Users",
      {{.name = "admin list-users",
        .summary = "List the users, with their roles, OS accounts and limits",
        .examples = "jobclient admin list-users",
        .run = list_users},
       {.name = "admin add-user",
        .summary = "Add a user, and print their access file",
        .operands = {"NAME", 1, 1},
        .options = {{"role", "ROLE", "admin, user (the default), viewer or tasktracker"},
                    {"os-user", "ACCOUNT", "The OS account that their tasks run as"}},
        .details = "The file holds their key: hand it over as you would a password.",
        .examples = "jobclient admin add-user ana > ana.json\n"
                    "jobclient admin add-user prometheus --role viewer > prometheus.json",
        .run = add_user},
       {.name = "admin set-user",
        .summary = "Change a user's OS account or limits",
        .operands = {"NAME", 1, 1},
        .options = {{"os-user", "ACCOUNT", "The OS account that their tasks run as"},
                    {"max-cpus", "N", "The most CPUs that their tasks hold at once"},
                    {"max-gpus", "N", "The most GPUs that their tasks hold at once"},
                    {"max-stored", "SIZE", "The most that their jobs keep on the jobtracker"}},
        .details = "The value `none` takes the account or the limit away. What is not named stays "
                   "as it is. Running tasks go on.",
        .examples = "jobclient admin set-user ana --max-cpus 64 --max-gpus 2 --max-stored 50G\n"
                    "jobclient admin set-user ana --os-user ana --max-gpus none",
        .run = set_user},
       {.name = "admin remove-user",
        .summary = "Remove a user, whose key and token stop working at once",
        .operands = {"NAME", 1, 1},
        .details = "Their jobs stay, and go on. Whoever is added under the name later has them.",
        .examples = "jobclient admin remove-user ana",
        .run = remove_user},
       {.name = "admin replace-key",
        .summary = "End a user's key and token, and print a new access file",
        .operands = {"NAME", 1, 1},
        .details = "For the owner and for `tasktracker`, the file in the jobtracker's folder is "
                   "written anew too.",
        .examples = "jobclient admin replace-key ana > ana.json",
        .run = replace_key},
       {.name = "admin refresh-policy",
        .summary = "Read the file of who may call which protocol again",
        .details = "It is policy.toml in the jobtracker's folder, or what `jobtracker --policy` "
                   "names. If it has a mistake, the old policy stays.",
        .examples = "jobclient admin refresh-policy",
        .run = refresh_policy}}};
}

}  // namespace muster::jobclient
