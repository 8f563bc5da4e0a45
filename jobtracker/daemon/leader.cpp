#include "jobtracker/daemon/leader.h"

#include <atomic>

#include <muster/ipc/server.h>

#include "common/protocol/protocol_name.h"
#include "common/protocol/version.h"
#include "jobtracker/access/access_admin.h"
#include "jobtracker/access/admission.h"
#include "jobtracker/access/cluster_change.h"
#include "jobtracker/access/refusal_log.h"
#include "jobtracker/alloc/allocator.h"
#include "jobtracker/backup/backups.h"
#include "jobtracker/base/log.h"
#include "jobtracker/base/long_polls.h"
#include "jobtracker/monitoring/monitor.h"
#include "jobtracker/service/job_tracker.h"
#include "jobtracker/service/output_reads.h"
#include "jobtracker/service/transfers.h"
#include "jobtracker/web/dashboard.h"
#include "jobtracker/web/site.h"

namespace muster::jobtracker {
namespace {

constexpr auto drain_timeout = std::chrono::seconds{1};

ClusterRecord open_cluster(Store& store, const Options& options) {
  const auto stored = store.cluster();
  ClusterRecord cluster = stored ? *stored : new_cluster();
  if (admit_users(cluster, options.admit) || !stored) store.save_cluster(cluster);
  return cluster;
}

/// Stores the ports for the next start. Jobtrackers on one machine have different ports, so with
/// standbys only the first are stored, as the start of the search for free ones.
void keep_ports(Ports ports, const ClusterRecord& cluster, bool has_standbys, StoreThread& store,
                Users& users) {
  if (ports.rpc == 0 || (has_standbys && cluster.port != 0)) ports.rpc = cluster.port;
  if (ports.http == 0 || (has_standbys && cluster.http_port != 0)) ports.http = cluster.http_port;
  if (ports.rpc == cluster.port && ports.http == cluster.http_port) return;
  if (cluster.port != 0 && ports.rpc != cluster.port) {
    log(Severity::warning,
        fmt::format("the port has changed from {} to {}; copy the access files out again",
                    cluster.port, ports.rpc));
  }
  if (cluster.http_port != 0 && ports.http != cluster.http_port) {
    log(Severity::warning,
        fmt::format("the HTTP port has changed from {} to {}", cluster.http_port, ports.http));
  }
  change_cluster(store, users, [ports](ClusterRecord& record) {
    record.port = ports.rpc;
    record.http_port = ports.http;
  }).get();
}

web::Backend web_backend(const Users& users, const std::string& owner, ipc::Server& server,
                         JobTracker& job_tracker, RefusalLog& refusals) {
  return {
      .user_of_token = std::bind_front(&Users::user_of_token, &users),
      .why_token_ended = std::bind_front(&Users::why_token_ended, &users),
      .account_of = std::bind_front(&Users::account_of, &users),
      .call =
          [&server](ipc::Caller caller, std::string_view protocol, std::string_view method,
                    std::string arguments) {
            return server.call_json(std::move(caller), parse_protocol_name(protocol), method,
                                    std::move(arguments));
          },
      .check_health =
          [&job_tracker] {
            return job_tracker.with_driver([](CoreDriver& driver) { driver.core(); });
          },
      .note_refusal = std::bind_front(&RefusalLog::note, &refusals),
      .cluster_secret = users.key_of(owner).value_or(""),
  };
}

}  // namespace

void lead(const Options& options, Daemon& daemon, const std::filesystem::path& folder, Term& term) {
  std::unique_ptr<Store> records = term.open_store();
  const ClusterRecord cluster = open_cluster(*records, options);
  Users users(cluster);
  AccessFiles access_files(folder, users, term.has_standbys());

  ipc::RpcService service(term.rpc_options());
  StoreThread store(service, std::move(records), term.open_blobs(),
                    term.has_standbys() ? "" : folder);
  store.start().get();
  AllocatorChannel channel;
  JobTracker job_tracker(
      service, store, users,
      {.core = {.folder = weakly_canonical(folder),
                .expiry = options.tracker_expiry,
                .keep_finished = options.keep_finished,
                .log = log,
                .supply = std::bind_front(&AllocatorChannel::supply_for, &channel),
                .on_registration = std::bind_front(&AllocatorChannel::note_arrival, &channel)},
       .queue = options.queue,
       .on_shutdown = [&daemon] { daemon.request_stop(); },
       .on_damage = [&daemon](const std::string& reason) { daemon.fail(1, reason); }});
  job_tracker.start().get();
  OutputReads output_reads(job_tracker, users, options.handlers);
  Transfers transfers(job_tracker, store, cluster.store, users, output_reads);
  Backups backups(service, store, users);
  backups.start().get();
  Allocator allocator(service, job_tracker, channel, store, users, folder,
                      daemon.inherited_descriptor_limit());
  AccessAdmin access(service, store, users, {options.policy, folder}, [&job_tracker] {
    job_tracker.with_driver([](CoreDriver& driver) { driver.refresh_users(); }).get();
  });

  const Ports wanted = term.prepare_to_listen(cluster);
  const ConnectionLimits limits = connection_limits(options);
  web::HttpSettings http_settings = options.http;
  http_settings.limits.connections = limits.http;
  auto http_listener = listen_for_http(http_settings, wanted.http);
  web::Dashboard dashboard(users, options.http, http_listener.get(), options.advertise);

  // Calls wait for the access files, which need the port: a caller that has had a reply may rely on
  // them.
  std::atomic<bool> started = false;
  RefusalLog refusals;
  const auto authorize = [&](auto user, auto protocol, auto method) {
    if (!started) throw ipc::Unavailable("the jobtracker is starting");
    try {
      return users.authorize(user, protocol, method);
    } catch (const ipc::AccessDenied& refusal) {
      refusals.note(refusal.what());
      throw;
    }
  };

  ipc::Server::Builder builder(service);
  // A restored cluster tries its old port first, so that copies of its access files stay valid. But
  // the original cluster may still hold that port.
  const bool require_port = options.restore.empty() && !term.has_standbys();
  if (options.listen) listen_on_tcp(builder, options, wanted.rpc, require_port);
  builder.listen(ipc::Address::unix_socket(term.socket()))
      .readers(options.readers)
      .handlers(options.handlers)
      .queue_limits(options.queue)
      .limits({.connections = limits.rpc})
      .owner_identity(cluster.owner)
      .keys([&users](std::string_view name) { return users.key_of(name); })
      .authorizer(authorize)
      .add<JobSubmissionProtocol>(job_tracker,
                                  {.on_reader = JobTracker::pure_listings(),
                                   .long_polls = {long_polls.begin(), long_polls.end()}})
      .add<DashboardProtocol>(dashboard)
      .add<AdminOperationsProtocol>(job_tracker)
      .add<InterTrackerProtocol>(job_tracker, {.reserved = true})
      .add<UserManagementProtocol>(access)
      .add<RefreshAuthorizationPolicyProtocol>(access)
      .add<TransferProtocol>(transfers)
      .add<OutputReadProtocol>(output_reads, {.on_reader = {"answer_read"}})
      .add<AllocationProtocol>(allocator)
      .add<BackupProtocol>(backups);
  ipc::Server server = build_server(builder);
  Monitor monitor(service, job_tracker, store, users, server);
  monitor.start().get();
  server.add<MonitoringProtocol>(monitor);

  const auto http = std::move(http_listener);  // Its thread must end before `server` does.
  const Term::Place place{{server.port(), http ? http->address().port : std::uint16_t{0}},
                          addresses_to_advertise(options, server)};
  keep_ports(place.ports, cluster, term.has_standbys(), store, users);
  term.announce(place, access_files);
  access.serve(server, access_files);
  allocator.start().get();
  started = true;
  if (http) {
    http->serve(std::make_unique<web::Site>(
        web_backend(users, cluster.owner, server, job_tracker, refusals)));
    log(Severity::info,
        fmt::format("serving {}; `jobclient dashboard` prints a link to it", dashboard.base_url()));
  }
  log(Severity::info, fmt::format("jobtracker {} listens on {}, with its {} in {}", version(),
                                  server.address().to_string(),
                                  term.has_standbys() ? "access files" : "state", folder.string()));
  daemon.ready();

  term.wait_for_end(access_files);
  allocator.stop();
  job_tracker.stop();  // Ends held heartbeats and waits, which would delay the drain.
  access.stop();
  server.stop(drain_timeout);
}

}  // namespace muster::jobtracker
