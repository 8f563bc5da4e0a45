#include "jobclient/input/job_input.h"

namespace muster::jobclient {
namespace {

std::vector<Option> make_job_option_table() {
  constexpr bool repeatable = true;
  std::vector<Option> table;
  std::string_view heading;
  const auto add = [&](const Option& option) { table.emplace_back(option).group = heading; };

  heading = "Arrays (or end the command with ::: WORD...)";
  add({"array", "RANGES", "A task for each index, {}: 1-100, 0-99:5 or 1,4,9-12"});
  add({"lines", "FILE", "A task for each line, {}; - reads stdin"});
  add({.name = "null",
       .help = "The lines end in NUL bytes, as from find -print0",
       .short_name = '0'});
  add({"csv", "FILE", "A task for each row; {column} is its cell"});
  add({"header", "LINE", "The table's header is in this line"});
  add({"no-header", "", "The table has no header; {1}, {2}, ... are its cells"});
  add({"comments", "skip|keep", "What to do with a table's rows that begin with #"});
  add({"quotes", "csv|text", "Whether a table's \" enclose a cell, or are part of it"});
  add({"items", "FILE", "A task for each JSON element or line; {key} is its value"});
  add({"lines-from", "JOB", "Wait for JOB, then a task for each line of its stdout"});
  add({"open", "", "Take more items from `jobclient add`, until `close`"});
  add({"batch", "N", "Give each task N items, each as an argument"});
  add({"pipe", "", "A task for each block of stdin's lines, which it reads"});
  add({"block", "SIZE", "The size of --pipe's blocks (default: 1M)"});
  add({"allow-empty", "", "Succeed if there is no item"});

  heading = "Program";
  add({"shell", "SCRIPT", "Run SCRIPT with bash; values stay text in it"});
  add({"cwd", "DIR", "The working folder on the tasktracker (default: this one)"});
  add({"env", "NAME=VALUE", "Set a variable", repeatable});
  add({"export", "all|none|A,B", "Which of your variables to pass (default: all)"});
  add({"stdin", "FILE", "Feed FILE to each task; with a placeholder, its own"});
  add({"stdout", "PATH", "Write stdout to PATH, with placeholders; none discards"});
  add({"stderr", "PATH", "Likewise for stderr"});
  add({"log", "PATH", "Append both streams to PATH as they are written"});
  add({"linger", "DURATION", "Wait for background processes (default: 10s)"});

  heading = "Files (with any of these, each task runs in a fresh folder)";
  add({"file", "PATH[#NAME]", "Ship a file or folder; with {}, each task its own", repeatable});
  add({"archive", "PATH[#NAME]", "Ship a tar, tar.gz or zip, unpacked into NAME", repeatable});
  add({"read-only", "", "Tasks share these on each machine, and may not change them"});
  add({"collect", "GLOB", "Keep these files of each task, for `jobclient fetch`", repeatable});

  heading = "Skipping tasks that are up to date";
  add({"creates", "PATH", "An output of each task, with placeholders", repeatable});
  add({"needs", "PATH", "An input: a file, a folder or a glob", repeatable});
  add({"force", "", "Run the tasks even if they are up to date"});

  heading = "Scheduling";
  add({"name", "NAME", "A name to use for the job (default: the program's)"});
  add({"cpus", "N|all", "CPUs and threads for each task (default: 1)"});
  add({"memory", "SIZE", "Memory for each task, and its limit: 4G, 2G-32G or auto"});
  add({"gpus", "N", "GPUs for each task, or a share of one: 2 or 0.25"});
  add({"resource", "NAME:N", "Other needs of each task, whole or a share: licence:1", repeatable});
  add({"pin", "", "Bind each task to CPUs of its own"});
  add({"nodes", "N", "Give each task its needs on each of N tasktrackers"});
  add({"each-node", "", "Run the command on all of them, not only the first"});
  add({"require", "KEY=VALUE", "Only on tasktrackers with this label", repeatable});
  add({"on", "NAME,...", "Only on these tasktrackers", repeatable});
  add({"not-on", "NAME,...", "Never on these", repeatable});
  add({"priority", "N", "Higher goes first among your jobs (default: 0)"});
  add({"max-running", "N", "Run at most N tasks at a time"});
  add({.name = "jobs",
       .value = "N",
       .help = "The same; with --local, N at once even past the cores",
       .short_name = 'j'});
  add({"hold", "", "Start nothing until `jobclient release`"});
  add({"begin", "TIME", "Start nothing before: 02:00, +2h or 2027-03-01T08:00"});

  heading = "Failures";
  add({"time-limit", "DURATION", "Fail an attempt that runs longer: 90s, 1h30m"});
  add({"signal", "NAME@DURATION", "Warn a task so long before its time is up: USR1@60s"});
  add({"retries", "N", "Run a failed task again up to N times (default: 0)"});
  add({"retry-delay", "DURATION", "Wait before a retry, doubling (default: 1s)"});
  add({"max-failures", "N", "Skip the rest once N tasks have failed"});
  add({"max-lost", "N", "Reruns of a task whose tasktracker is lost (default: 3)"});
  add({"speculate", "", "Run a second copy of a straggler; the first to end wins"});

  heading = "Dependencies";
  add({"after", "JOB", "Start once JOB has succeeded", repeatable});
  add({"after-any", "JOB", "Start once JOB has ended, however", repeatable});
  add({"after-each", "JOB", "Start each task once JOB's same task has succeeded", repeatable});

  return table;
}

}  // namespace

const std::vector<Option>& job_option_table() {
  static const std::vector<Option> table = make_job_option_table();
  return table;
}

}  // namespace muster::jobclient
