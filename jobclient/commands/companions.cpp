#include "jobclient/commands/companions.h"

#include <csignal>

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <muster/client/job_client.h>

#include "jobclient/commands/support/local_cluster.h"

namespace muster::jobclient {
namespace {

constexpr int renewal_period_ms = 5000;
constexpr std::chrono::seconds guard_patience{5};

void hold_local_cluster(Console& console, const std::vector<std::string>& arguments) {
  const std::string& cpus = arguments.at(0);
  const LocalCluster cluster{
      cpus.empty() ? std::nullopt : std::optional<std::int64_t>{std::stoll(cpus)},
      !arguments.at(1).empty(), arguments.at(2)};
  console.print(cluster.dir() + '\n');
  console.flush();
  read_all(STDIN_FILENO, "stdin");
}

class Guard {
 public:
  explicit Guard(const std::vector<std::string>& arguments)
      : kills_(arguments.at(0) == "kill"),
        store_(StoreId{std::stoull(arguments.at(1))}),
        job_(JobId{std::stoull(arguments.at(2))}),
        cluster_{.dir = arguments.at(3),
                 .access_file = arguments.at(4),
                 .address = arguments.at(5),
                 .connect_timeout = guard_patience,
                 .reconnect_timeout = guard_patience} {}

  void run() const {
    for (pollfd program{STDIN_FILENO, POLLIN}; ::poll(&program, 1, renewal_period_ms) <= 0;) {
      try_to([this](JobClient& client) { client.add_items({.job = job_}); });
    }
    try_to([this](JobClient& client) {
      kills_ ? client.kill_job({.job = job_}) : client.close_job(job_);
    });
  }

 private:
  /// A jobtracker that is away starts the lease anew when it is back, and ends the job by that.
  void try_to(const std::function<void(JobClient&)>& act) const {
    try {
      JobClient client{cluster_};
      if (client.get_cluster_status().store == store_) act(client);
    } catch (const std::exception&) {
      return;
    }
  }

  bool kills_;
  StoreId store_;
  JobId job_;
  JobClient::Options cluster_;
};

}  // namespace

bool run_as_companion(Console& console, const std::string& name,
                      const std::vector<std::string>& arguments) {
  if (name != "muster-local" && name != "muster-guard") return false;
  ::prctl(PR_SET_NAME, name.c_str());
  // A signal to all of a user's processes ends the program too, and that is the one to follow.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int /*signal*/) {});
  name == "muster-local" ? hold_local_cluster(console, arguments) : Guard{arguments}.run();
  return true;
}

}  // namespace muster::jobclient
