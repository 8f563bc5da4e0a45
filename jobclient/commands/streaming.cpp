#include <map>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "common/job/job_check.h"
#include "common/streaming/properties.h"
#include "common/streaming/unsupported_properties.h"
#include "common/text/text.h"
#include "jobclient/cli/job_guard.h"
#include "jobclient/commands/commands.h"
#include "jobclient/commands/support/local_cluster.h"
#include "jobclient/commands/support/submission.h"
#include "jobclient/commands/support/waiting.h"
#include "jobclient/output/job_watcher.h"
#include "jobclient/streaming/hadoop_failure.h"
#include "jobclient/streaming/output_folder.h"
#include "jobclient/streaming/streaming_job.h"

namespace muster::jobclient {
namespace {

constexpr std::string_view streaming_help =
    R"(Takes the options of `hadoop jar hadoop-streaming.jar`, in any order:
  -input PATHS            Files, folders or globs, with commas; may be repeated
  -output FOLDER          For part-00000... and _SUCCESS; it must not exist
  -mapper COMMAND         Cut at spaces, with no shell; quotes group
  -reducer COMMAND        Or NONE, or aggregate (default: write the sorted lines)
  -combiner COMMAND       Runs on each map's sorted output
  -numReduceTasks N       How many parts (default: 1); 0 leaves the sort out
  -file PATH              Ship a file to each task
  -files PATH#NAME,...    The same, under another name
  -archives PATH#NAME,... Ship a tar, tar.gz or zip, and unpack it
  -cmdenv NAME=VALUE      Set a variable for the commands, on top of yours
  -partitioner CLASS      KeyFieldBasedPartitioner
  -inputformat CLASS      KeyValueTextInputFormat or NLineInputFormat
  -lazyOutput             Leave out the parts that are empty
  -D NAME=VALUE           A property, by its old name or its new; also -jobconf
  -verbose                List the properties and the splits

Exits as Hadoop does: 0 done; 1 the job failed, or bad arguments; 4 the output
exists; 5 an input is missing. Ctrl-C kills the job.)";

std::uint64_t count_slots(JobClient& client) {
  std::uint64_t slots = 0;
  for (std::optional<std::string> from = ""; from;) {
    const ListTrackersReply page = client.get_trackers({*from});
    for (const TrackerStatus& tracker : page.trackers) {
      const bool serves_caller =
          tracker.only_user.empty() || tracker.only_user == client.get_cluster_status().user;
      if (serves_caller && tracker.state == TrackerState::active) slots += tracker.cpus;
    }
    from = page.next;
  }
  return slots;
}

void print_plan(Console& console, const NewJob& job) {
  for (const auto& [name, value] : job.spec.program.map_reduce->properties) {
    console.warn(fmt::format("property {}={}", name, value));
  }
  for (const Item& item : job.items) console.warn("split " + item.text);
}

void print_grouped_counters(Console& console, const Counters& counters) {
  std::map<std::string, std::string> groups;
  for (const auto& [name, value] : counters) {
    const std::size_t slash = name.find('/');
    groups[slash == name.npos ? "Tasks" : name.substr(0, slash)] +=
        fmt::format("\t\t{}={}\n", printable(name.substr(slash + 1)), value);
  }
  console.write(Stream::err, fmt::format("Counters: {}\n", counters.size()));
  for (const auto& [group, lines] : groups) {
    console.write(Stream::err, fmt::format("\t{}\n{}", printable(group), lines));
  }
}

void finish_output(JobClient& client, const JobStatus& job, OutputFolder& output, bool shared) {
  try {
    if (!shared) output.download(client, job);
    output.commit(job);
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("job {} succeeded, but its output is not complete: {}",
                                         raw(job.id), error.what()));
  }
}

ExitCode run_map_reduce(Context& context, NewJob job, OutputFolder& output, bool shared) {
  JobClient& client = context.client();
  Console& console = context.console();
  JobGuard guard(client, console, std::chrono::seconds{0}, [&output] { output.abandon(); });
  const JobId id = guard.start([&] {
    output.create();
    return submit_one(context, {std::move(job)}, "").id;
  });
  console.write(Stream::err, fmt::format("Running job: {}\n", raw(id)));

  const JobStatus status = JobWatcher(client, console, id, {.progress_bar = true}).await_end();
  if (const auto code = guard.exit_code()) return *code;
  const bool succeeded = status.state == State::succeeded;
  if (succeeded) {
    finish_output(client, status, output, shared);
    print_grouped_counters(console, status.counters);
    console.write(Stream::err,
                  fmt::format("Output directory: {}\n", printable(output.path().native())));
  }
  report_unless_succeeded(console, status);
  context.print_if_json(status);
  return succeeded ? ExitCode::done : ExitCode::job_failed;
}

ExitCode stream(Context& context, const Arguments& arguments) {
  const bool shared = arguments.has("shared");
  const auto cpus = local_cpus(arguments);
  HadoopOptions options = parse_hadoop_options(arguments.operands);
  streaming::refuse_unsupported(options.job.properties);
  const streaming::Settings settings = streaming::read_settings(options.job);
  OutputFolder output(options.output, settings);
  const std::vector<InputSplit> files = find_input_files(options.inputs, settings.subfolders);
  for (const streaming::Step* step : {&settings.mapper, &settings.combiner, &settings.reducer}) {
    const std::string hint = streaming::hint_for(step->command, 0);
    if (!hint.empty()) context.console().warn("warning: " + hint);
  }
  streaming::set_property(options.job.properties, "mapred.output.dir", output.path());
  if (shared) options.job.output_folder = output.path();
  Shipment shipment(context.console());
  NewJob job = make_streaming_job(options, settings, shipment);

  std::optional<LocalCluster> cluster;
  if (arguments.has("local")) context.use_cluster(cluster.emplace(cpus).dir());
  add_maps(job, cut_into_splits(files, settings, count_slots(context.client())),
           shared ? nullptr : &shipment);
  check_job(job.spec);
  if (options.verbose) print_plan(context.console(), job);
  context.console().flush();
  shipment.send(context.client());
  return run_map_reduce(context, std::move(job), output, shared);
}

/// Hadoop exits 1 on every error, except the two of HadoopFailure.
ExitCode stream_with_hadoops_codes(Context& context, const Arguments& arguments) {
  try {
    return stream(context, arguments);
  } catch (const HadoopFailure&) {
    throw;
  } catch (const std::exception& error) {
    throw CommandFailure(ExitCode::job_failed, error.what());
  }
}

}  // namespace

Command streaming_command() {
  return {
      .name = "streaming",
      .summary = "Run a Hadoop Streaming map/reduce job",
      .operands = {"-input PATHS -output FOLDER [HADOOP OPTIONS]", 0, Operands::any},
      .options = {local_option,
                  cpus_total_option,
                  {"shared", "",
                   "All machines see the input and the output at these paths: ship neither"}},
      .details = streaming_help,
      .examples =
          "jobclient streaming --local -input logs -output sorted -mapper 'cut -f 3'\n"
          "jobclient streaming -input '*.gz' -output out -mapper map.py -file map.py \\\n"
          "    -reducer aggregate -numReduceTasks 8",
      .run = stream_with_hadoops_codes,
      .take_foreign_words = take_hadoop_words,
  };
}

}  // namespace muster::jobclient
