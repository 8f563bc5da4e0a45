#include "jobtracker/daemon/options.h"

#include "common/cluster/cluster_location.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobtracker/access/admission.h"

namespace muster::jobtracker {
namespace {

constexpr Duration shortest_expiry = std::chrono::milliseconds{200};
/// A client that waits for a job must have time to read its output.
constexpr Duration shortest_keep = std::chrono::minutes{1};
constexpr std::int64_t most_threads = 256;
constexpr std::int64_t longest_queue = 10'000'000;

CommandLine::Setter count_into(std::size_t& count, std::int64_t most) {
  return [&count, most](const std::string& value) {
    count = static_cast<std::size_t>(parse_integer(value, 1, most));
  };
}

ipc::Address address_for_others(const std::string& value) {
  ipc::Address address = parse_host_and_port(value);
  if (address.host == "0.0.0.0" || address.host == "::") {
    throw UsageError(quote(value) + " names no machine; a wildcard belongs in --listen");
  }
  return address;
}

std::optional<ipc::Address> address_or_off(const std::string& value) {
  return value == "off" ? std::nullopt : std::optional(parse_host_and_port(value));
}

/// --listen and --http are applied before the options that call this.
std::filesystem::path file_for_https(const web::HttpSettings& http, const std::string& value) {
  if (!http.address) throw UsageError("HTTP is off; give --http HOST[:PORT], or leave this out");
  return std::filesystem::absolute(value);
}

void add_http_options(CommandLine& line, web::HttpSettings& http) {
  line.option("--http", "HOST[:PORT]|off",
              "Where to serve the dashboard, the HTTP API and /metrics (default: 127.0.0.1, or off "
              "with `--listen off`). With no port, one is picked at the first start and kept",
              [&http](const std::string& value) { http.address = address_or_off(value); });
  line.option(
      "--http-cert", "FILE", "Serve HTTPS, with this PEM certificate and its chain",
      [&http](const std::string& value) { http.certificate = file_for_https(http, value); });
  line.option("--http-key", "FILE", "The certificate's private key, if it is not in the same file",
              [&http](const std::string& value) { http.key = file_for_https(http, value); });
  line.flag("--http-insecure", "Allow plain HTTP beyond loopback, where others may read the tokens",
            http.insecure);
}

}  // namespace

CommandLine make_command_line(Options& options) {
  CommandLine line({
      .name = "jobtracker",
      .summary =
          "Muster's scheduler. It keeps the jobs, and hands their tasks to the tasktrackers.",
      .examples = "  jobtracker --detach                        a cluster on this machine\n"
                  "  jobtracker --listen 0.0.0.0:8021 --detach  for many: copy tracker-access.json "
                  "to each\n"
                  "  jobclient admin shutdown                   stop it; running tasks go on\n",
  });
  line.option(
      "--listen", "HOST[:PORT]|off",
      "Where to listen (default: 127.0.0.1). With no port, one is picked at the first start "
      "and kept. `off` leaves only the Unix socket in --dir",
      [&options](const std::string& value) {
        options.listen = address_or_off(value);
        if (!options.listen) options.http.address.reset();  // --http is applied after this.
      });
  add_http_options(line, options.http);
  line.repeated_option(
      "--advertise", "HOST[:PORT]",
      "The address that the access files name, if others reach this machine by "
      "another than it has; may repeat",
      [&options](const std::string& value) {
        if (!options.listen && !options.http.address) {  // Both are applied by now.
          throw UsageError("with `--listen off` there is no port to name");
        }
        options.advertise.push_back(address_for_others(value));
      });
  line.option("--tracker-expiry", "DURATION",
              "How long a tasktracker may be silent before its tasks run elsewhere (default: 30s)",
              [&options](const std::string& value) {
                options.tracker_expiry = parse_duration(value);
                if (options.tracker_expiry < shortest_expiry) {
                  throw UsageError(quote(value) + " is too short; the least is " +
                                   format_duration(shortest_expiry));
                }
              });
  line.option("--keep-finished", "DURATION",
              "Forget each job, with its output, so long after it has ended, such as 30d (default: "
              "keep all)",
              [&options](const std::string& value) {
                options.keep_finished = parse_age(value);
                if (*options.keep_finished < shortest_keep) {
                  throw UsageError(fmt::format(
                      "{} is too short; the least is {}, and without the option all jobs are kept",
                      quote(value), format_duration(shortest_keep)));
                }
              });
  line.option("--store", "URL",
              "Keep the state in PostgreSQL, at postgresql://USER@HOST/DATABASE, and not in --dir. "
              "Give the password in ~/.pgpass, PGPASSWORD or --config",
              [&options](const std::string& value) {
                // The value is not quoted, since it may hold a password.
                if (!value.starts_with("postgresql://") && !value.starts_with("postgres://")) {
                  throw UsageError("it must begin with postgresql://; leave it out for SQLite");
                }
                options.store = value;
              });
  line.option("--store-files", "DIR",
              "With --store: keep large outputs and shipped files in this folder, which all "
              "jobtrackers share, and not in the database",
              [&options](const std::string& value) {
                if (options.store.empty()) {  // --store is applied before this.
                  throw UsageError("it needs --store; without that, the files lie in --dir");
                }
                options.store_files = std::filesystem::absolute(value);
              });
  line.option(
      "--restore", "FILE",
      "Start from a file of `jobclient admin backup`; --dir, or --store, must be empty",
      [&options](const std::string& value) { options.restore = std::filesystem::absolute(value); });
  line.option(
      "--policy", "FILE",
      "Who may call which protocol (default: policy.toml in --dir, if it exists)",
      [&options](const std::string& value) { options.policy = std::filesystem::absolute(value); });
  line.repeated_option(
      "--admit", "ROLE=FILE",
      "Admit the user of an access file that you made, with its key and this role; may repeat",
      [&options](const std::string& value) { read_admission(value, options.admit); });
  line.option("--readers", "N", "Threads that read calls from the network (default: 1)",
              count_into(options.readers, most_threads));
  line.option("--handlers", "N", "Threads that move outputs to and from the disk (default: 4)",
              count_into(options.handlers, most_threads));
  line.option("--queue-size", "N",
              "Calls that may wait before callers are told to back off (default: 4096). Heartbeats "
              "have room of their own",
              count_into(options.queue.calls, longest_queue));
  return line;
}

}  // namespace muster::jobtracker
