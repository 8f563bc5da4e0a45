#include <array>
#include <cmath>

#include <fmt/format.h>

#include "common/os/host.h"
#include "common/os/system_time.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/slurm/commands.h"
#include "jobclient/slurm/host_list.h"
#include "jobclient/slurm/jobs.h"
#include "jobclient/slurm/listing.h"
#include "jobclient/slurm/values.h"

namespace muster::slurm {
namespace {

using namespace std::chrono_literals;

/// Which of a job's two rows have a field: its own, and that of its script, `7.batch`.
enum class Rows : std::uint8_t { both, job, script };

struct AccountField {
  std::string_view name;
  int width = 10;  ///< Negative: to the left.
  Rows rows = Rows::both;
  std::function<std::string(const Job&)> value;
};

std::string cpu_time_text(Duration time) {
  if (time < 1ms || time >= 1h) return long_duration(time);
  return fmt::format("{}.{:03}", long_duration(time).substr(3), time % 1s / 1ms);
}

std::string accounted_state(const Job& job) {
  return std::string{
      state_name(job.state == JobState::completing ? JobState::cancelled : job.state)};
}

/// `memory` writes a size.
std::vector<AccountField> account_fields(
    Cluster& cluster, const std::function<std::string(std::uint64_t, char)>& memory) {
  const auto note = [](const char* key, const char* otherwise = "") {
    return [key, otherwise](const Job& job) { return job.note(key, otherwise); };
  };
  const auto nothing = [](const Job&) { return std::string{}; };
  const auto cpus = [](const Job& job) { return std::to_string(job.cpus()); };
  const auto nodes = [](const Job& job) { return std::to_string(job.node_count()); };
  const auto submitted = [](const Job& job) { return moment_text(job.status->submitted, ""); };
  const auto used_cpu = [](const Job& job) {
    return cpu_time_text(job.attempt ? job.attempt->cpu_time : 0s);
  };
  const auto held_cpu = [](const Job& job) {
    return job.elapsed() / 1s * static_cast<std::int64_t>(job.cpus());
  };
  const auto peak = [memory](const Job& job) {
    return job.attempt && job.has_ended() ? memory(job.attempt->peak_memory, 'K') : "";
  };
  const auto path = [&cluster](const char* stream) {
    return [&cluster, stream](const Job& job) {
      return job.path(stream, cluster.login_of(job.status->user));
    };
  };
  using enum Rows;
  std::vector<AccountField> fields{
      {"JobID", -12, both, &Job::id},
      {"JobIDRaw", -12, both, &Job::id},
      {"JobName", 10, both, &Job::name},
      {"State", 10, both, accounted_state},
      {"ExitCode", 8, both, &Job::exit_code},
      {"DerivedExitCode", 15, job, &Job::exit_code},
      {"Reason", 22, job, &Job::reason},
      {"Partition", 10, job, &Job::partition},
      {"User", 9, job, [&cluster](const Job& one) { return cluster.login_of(one.status->user); }},
      // With an account, Snakemake would go on to ask sacctmgr.
      {"Account", 10, both, nothing},
      {"Cluster", 10, both, [](const Job&) { return "muster"; }},
      {"Comment", 14, job, note("comment")},
      {"QOS", 10, job, note("qos")},
      {"WCKey", 10, job, note("wckey")},
      {"Constraints", 19, job, note("constraint")},
      {"WorkDir", 20, job, note("chdir")},
      {"StdOut", 20, job, path("output")},
      {"StdErr", 20, job, path("error")},
      {"Priority", 10, job,
       [](const Job& one) { return std::to_string(one.status->options.priority); }},
      {"Restarts", 8, job, [](const Job& one) { return std::to_string(one.restarts); }},
      {"NodeList", 15, both,
       [](const Job& one) { return one.attempt ? compress_hosts(one.nodes()) : "None assigned"; }},
      {"NNodes", 8, both, nodes},
      {"AllocNodes", 10, both, nodes},
      {"ReqNodes", 8, both, nodes},
      {"AllocCPUS", 10, both, cpus},
      {"NCPUS", 10, both, cpus},
      {"ReqCPUS", 8, both, cpus},
      {"NTasks", 8, script, [](const Job&) { return "1"; }},
      {"AllocTRES", 10, both, &Job::resources},
      {"ReqTRES", 10, job, &Job::resources},
      {"ReqMem", 10, job,
       [memory](const Job& one) {
         return memory(one.status->options.resources.memory * one.node_count(), 0);
       }},
      {"MaxRSS", 10, script, peak},
      {"AveRSS", 10, script, peak},
      {"Submit", 19, both, submitted},
      {"Eligible", 19, both, submitted},
      {"Start", 19, both,
       [](const Job& one) {
         return moment_text(one.start(), one.has_ended() ? "None" : "Unknown");
       }},
      {"End", 19, both, [](const Job& one) { return moment_text(one.end(), "Unknown"); }},
      {"Elapsed", 10, both, [](const Job& one) { return long_duration(one.elapsed()); }},
      {"ElapsedRaw", 10, both, [](const Job& one) { return std::to_string(one.elapsed() / 1s); }},
      {"Timelimit", 10, job,
       [](const Job& one) {
         return one.status->options.time_limit ? long_duration(*one.status->options.time_limit)
                                               : "UNLIMITED";
       }},
      {"TimelimitRaw", 12, job,
       [](const Job& one) {
         return one.status->options.time_limit
                    ? std::to_string(*one.status->options.time_limit / 1min)
                    : "UNLIMITED";
       }},
      {"TotalCPU", 10, both, used_cpu},
      {"AveCPU", 10, script, used_cpu},
      {"CPUTime", 10, both,
       [held_cpu](const Job& one) { return long_duration(held_cpu(one) * 1s); }},
      {"CPUTimeRAW", 10, both,
       [held_cpu](const Job& one) { return std::to_string(held_cpu(one)); }}};
  for (const char* unmeasured :
       {"AveDiskRead", "AveDiskWrite", "AveVMSize", "ConsumedEnergy", "Group", "MaxDiskRead",
        "MaxDiskWrite", "MaxVMSize", "SystemCPU", "UserCPU"}) {
    fields.push_back({unmeasured, 10, both, nothing});
  }
  return fields;
}

class Report {
 public:
  Report(const Options& given, Cluster& cluster)
      : is_parsable_(given.has("parsable") || given.has("parsable2")),
        ends_in_delimiter_(!given.has("parsable2")),
        delimiter_(!is_parsable_            ? " "
                   : given.has("delimiter") ? given.text("delimiter")
                                            : "|"),
        fields_(account_fields(cluster, memory_writer(given))) {
    Words names = given.list("format");
    if (given.has("brief")) names = {"JobID", "State", "ExitCode"};
    if (given.has("long"))
      names = split(
          "JobID,JobIDRaw,JobName,Partition,MaxRSS,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,"
          "ReqMem,ReqTRES,AllocTRES");
    if (names.empty()) names = split(environment_variable("SACCT_FORMAT"));
    if (names.empty()) names = split("JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode");
    for (const std::string& name : names) add_column(name);
  }

  std::string names() const {
    std::string text;
    for (const AccountField& field : fields_) text += fmt::format("{}\n", field.name);
    return text;
  }

  std::string header() const {
    std::string names =
        line([](const AccountField& column) { return std::string{column.name}; }, false);
    if (is_parsable_) return names;
    return names + line([](const AccountField& column) {
             return std::string(std::abs(column.width), '-');
           });
  }

  std::string row(const Job& job, Rows which) const {
    return line([&](const AccountField& column) -> std::string {
      if (column.rows != Rows::both && column.rows != which) return "";
      if (which == Rows::script && column.name == "JobName") return "batch";
      const bool is_id = column.name.starts_with("JobID");
      const bool is_free_text = is_one_of(
          column.name, {"JobName", "Comment", "QOS", "WCKey", "Constraints", "Partition"});
      return as_one_field(column.value(job), is_parsable_ || is_free_text ? delimiter_ : "") +
             (is_id && which == Rows::script ? ".batch" : "");
    });
  }

 private:
  /// By --units, else by the field's own unit, else by the size.
  static std::function<std::string(std::uint64_t, char)> memory_writer(const Options& given) {
    const auto read = [](const std::string& text) {
      if (!is_one_of(lower_case(text), {"k", "m", "g", "t"})) throw UsageError("give K, M, G or T");
      return static_cast<char>(std::toupper(text.front()));
    };
    return [chosen = given.read("units", read)](std::uint64_t bytes, char own) {
      const char unit = chosen.value_or(own);
      if (unit == '\0') return memory_text(bytes);
      const double count =
          static_cast<double>(bytes) / static_cast<double>(parse_size(std::string{'1', unit}));
      return fmt::format("{:.{}f}{}", count, unit == 'K' || count == std::floor(count) ? 0 : 2,
                         unit);
    };
  }

  /// `State%20`, in any letter case, and perhaps cut short.
  void add_column(const std::string& entry) {
    const std::size_t mark = entry.find('%');
    const std::string name = lower_case(entry.substr(0, mark));
    if (name == "all")
      return static_cast<void>(columns_.insert(columns_.end(), fields_.begin(), fields_.end()));
    const auto lower_name = [](const AccountField& field) { return lower_case(field.name); };
    auto field = std::ranges::find(fields_, name, lower_name);
    if (field == fields_.end())
      field = std::ranges::find_if(
          fields_, [&name](const std::string& whole) { return whole.starts_with(name); },
          lower_name);
    if (field == fields_.end())
      throw UsageError(fmt::format("Invalid field requested: \"{}\"", entry));
    columns_.push_back(*field);
    constexpr int widest = 4096;
    const std::int64_t width =
        mark == entry.npos ? 0 : parse_integer(entry.substr(mark + 1), -widest, widest);
    if (width != 0) columns_.back().width = static_cast<int>(width);
  }

  std::string line(const std::function<std::string(const AccountField&)>& cell,
                   bool marks_cuts = true) const {
    std::string text;
    for (const AccountField& column : columns_) {
      std::string value = cell(column);
      const auto width = static_cast<std::size_t>(std::abs(column.width));
      if (!is_parsable_) {
        if (marks_cuts && fmt::format("{:.{}}", value, width) != value)
          value = fmt::format("{:.{}}+", value, width - 1);
        value = fmt::format(fmt::runtime(column.width < 0 ? "{0:<{1}.{1}}" : "{0:>{1}.{1}}"), value,
                            width);
      }
      text += value + delimiter_;
    }
    if (!ends_in_delimiter_) text.resize(text.size() - delimiter_.size());
    return text + '\n';
  }

  bool is_parsable_;
  bool ends_in_delimiter_;
  std::string delimiter_;
  std::vector<AccountField> fields_;
  std::vector<AccountField> columns_;
};

Selection accounted_jobs(Call& call) {
  Options& given = call.options;
  for (const std::string& account : given.list("accounts")) given.add("account", {account});
  for (const std::string& user : given.list("uid")) given.add("user", {user});
  Selection selection = Selection::of(given, call.cluster);
  selection.ids = parse_job_refs(given.values("jobs"));
  if (selection.ids.empty() && selection.users.empty() && !given.has("allusers"))
    selection.users = {call.cluster.own_user()};
  if (given.has("state")) selection.states = parse_states(given.list("state"));
  if (selection.states.contains(JobState::cancelled)) selection.states.insert(JobState::completing);
  selection.one_by_one = given.has("array");
  const auto moment = [](const std::string& text) {
    return parse_moment(text, now().wall, Day::today);
  };
  selection.ended_since = given.read("starttime", moment);
  if (!selection.ended_since && selection.ids.empty()) selection.ended_since = moment("today");
  return selection;
}

int sacct(Call& call) {
  const Options& given = call.options;
  const Report report{given, call.cluster};
  if (given.has("helpformat")) {
    call.console.print(report.names());
    return 0;
  }
  const Selection selection = accounted_jobs(call);
  const auto until = given.read("endtime", [](const std::string& text) {
    return parse_moment(text, now().wall, Day::today);
  });
  const auto names_step = [&selection](std::string_view step) {
    return std::ranges::count(selection.ids, step, &JobRef::step) > 0;
  };
  const bool shows_jobs = selection.ids.empty() || names_step("");
  const bool shows_scripts = !given.has("allocations") && (shows_jobs || names_step("batch"));

  const std::vector<Job> jobs = find_jobs(call.cluster, selection);
  if (!given.has("noheader")) call.console.print(report.header());
  for (const Job& job : jobs) {
    // A time on the command line has no fraction of a second, and `now` is by another clock.
    if (until && given.text("endtime") != "now" && job.status->submitted >= *until + 1s) continue;
    if (shows_jobs) call.console.print(report.row(job, Rows::job));
    if (shows_scripts && job.attempt) call.console.print(report.row(job, Rows::script));
  }
  return 0;
}

constexpr auto sacct_flags = std::to_array<Flag>({{"accounts=", 'A'},
                                                  {"allocations", 'X'},
                                                  {"allusers", 'a'},
                                                  {"array"},
                                                  {"brief", 'b'},
                                                  {"delimiter="},
                                                  {"endtime=", 'E'},
                                                  {"format=", 'o'},
                                                  {"help", 'h'},
                                                  {"helpformat", 'e'},
                                                  {"jobs=", 'j'},
                                                  {"long", 'l'},
                                                  {"name="},
                                                  {"nodelist=", 'N'},
                                                  {"noheader", 'n'},
                                                  {"parsable", 'p'},
                                                  {"parsable2", 'P'},
                                                  {"partition=", 'r'},
                                                  {"starttime=", 'S'},
                                                  {"state=", 's'},
                                                  {"uid="},
                                                  {"units="},
                                                  {"usage"},
                                                  {"user=", 'u'},
                                                  {"version", 'V'},
                                                  {"allclusters", 'L'},
                                                  {"clusters=", 'M'},
                                                  {"duplicates", 'D'},
                                                  {"federation"},
                                                  {"local"},
                                                  {"noconvert"},
                                                  {"truncate", 'T'},
                                                  {"verbose", 'v'},
                                                  {"json", 0, "use `jobclient tasks --json`"},
                                                  {"yaml", 0, "use `jobclient tasks --json`"}});

}  // namespace

Command sacct_command() { return {sacct_flags, Operands::anywhere, "", sacct}; }

}  // namespace muster::slurm
