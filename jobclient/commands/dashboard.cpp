/// dashboard.
#include <fmt/core.h>

#include "common/text/text.h"
#include "jobclient/commands/commands.h"

namespace muster::jobclient {
namespace {

ExitCode show_dashboard(Context& context, const Arguments& arguments) {
  Console& console = context.console();
  const DashboardAccess dashboard = context.client().get_dashboard(arguments.text("os-user"));
  if (context.print_if_json(dashboard)) return ExitCode::done;
  console.print(printable(dashboard.url) + "\n");
  if (dashboard.loopback_only) {
    const std::string& url = dashboard.base_url;
    const std::string address = url.substr(url.rfind('/') + 1);
    console.note(
        fmt::format("it is open only on the jobtracker's machine; from another, first run "
                    "`ssh -N -L {}:{} MACHINE`",
                    address.substr(address.rfind(':') + 1), address));
  }
  return ExitCode::done;
}

}  // namespace

Command dashboard_command() {
  return {
      .name = "dashboard",
      .summary = "Print the dashboard's address, with your token",
      .options = {{"os-user", "NAME|UID",
                   "The account on the jobtracker's machine that will send the token, or whose "
                   "`ssh -L` will (default: yours)"}},
      .details =
          "Whoever has the token can act as you, so keep the address to yourself. The token also "
          "serves /rpc and /metrics, as `Authorization: Bearer TOKEN`. Over plain HTTP on "
          "loopback, it is good only from the OS user for whom it was issued.",
      .examples =
          "jobclient dashboard\n"
          "jobclient dashboard --json | jq -r .token\n"
          "jobclient --access prometheus.json dashboard --os-user prometheus --json",
      .run = show_dashboard,
  };
}

}  // namespace muster::jobclient
