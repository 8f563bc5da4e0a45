#include "tasktracker/reuse/reuse_planner.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "common/command/variables.h"
#include "common/job/shipping_check.h"
#include "common/text/text.h"

namespace muster::tasktracker {
namespace {

bool is_script(std::string_view word, std::string_view word_before) {
  constexpr std::array endings{".awk", ".bash", ".jar", ".jl", ".js", ".lua", ".m",
                               ".pl",  ".py",   ".R",   ".r",  ".rb", ".sh"};
  return std::ranges::any_of(endings, [word](const char* end) { return word.ends_with(end); }) ||
         matches_any(base_name(word_before), {".", "bash", "julia", "node", "perl", "python*",
                                              "Rscript", "ruby", "sh", "source", "zsh"});
}

/// Looks at the words inside a script too.
void find_programs(const std::vector<std::string>& command, ReusePlan& plan) {
  std::string before;
  std::set<std::pair<bool, std::string>> seen;
  const auto consider = [&](const std::string& word) {
    if (word.empty() || word.starts_with('-')) return;
    const bool script = is_script(word, std::exchange(before, word));
    if (word.find_first_of("{$*") != word.npos || (!script && word.find('/') == word.npos)) return;
    if (seen.emplace(script, word).second) (script ? plan.scripts : plan.programs).push_back(word);
  };
  for (const std::string& argument : command) {
    consider(argument);
    std::vector<std::string> words;
    boost::split(words, argument, boost::is_any_of(" \t\n;&|()<>\"'`="));
    if (words.size() > 1) std::ranges::for_each(words, consider);
  }
}

void add_files(Hash& hash, const std::vector<ShippedFile>& files) {
  for (const ShippedFile& file : files) {
    hash.add(file.name).add(file.sha256).add(file.archive ? "archive" : "file");
  }
}

bool is_shipped(const std::string& path, const std::vector<ShippedFile>& files) {
  const std::string name = plain_name(path).value_or("");
  return std::ranges::any_of(files, [&name](const ShippedFile& file) {
    return name == file.name || name.starts_with(file.name + '/');
  });
}

/// One spelling for each, so that `./out/` and `out` share a record.
std::vector<std::string> normalized(std::vector<std::string> paths) {
  for (std::string& path : paths) {
    if (path.find("./") != path.npos || path.find("//") != path.npos) {
      std::filesystem::path plain;
      for (const std::filesystem::path& part : std::filesystem::path{path}) {
        if (part != "." && !part.empty()) plain /= part;
      }
      path = plain.empty() ? "." : plain;
    }
    if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  }
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  return paths;
}

}  // namespace

ReusePlanner::ReusePlanner(const Program& program, const std::vector<std::string>& fixed_env)
    : common_{.force = program.force}, files_(program.files) {
  std::vector<std::string> code = program.command;
  if (!program.script.empty()) {
    script_.add(program.script);
    code.push_back(program.script);
  }
  find_programs(code, common_);
  code.push_back(program.launcher);
  for (const std::string& word : code) {
    common_.command_reads_item |= word.find("MUSTER_ITEM") != std::string::npos;
    common_.command_reads_task |= word.find("MUSTER_TASK") != std::string::npos;
  }
  std::vector<std::string> env = fixed_env;
  std::ranges::sort(env);
  for (const std::string& entry : env) env_.add(entry);
  folder_.add(program.resolved_cwd.empty() ? program.cwd : program.resolved_cwd);
  streams_.add(program.stdin_data);
  add_files(files_hash_, program.files);
}

ReusePlan ReusePlanner::plan(const Invocation& task, TaskNumber number, const std::string& item,
                             const std::vector<ShippedFile>& own_files) const {
  ReusePlan plan = common_;
  plan.creates = normalized(task.creates);
  plan.needs = task.needs;
  if (!task.stdin_path.empty() && !is_shipped(task.stdin_path, files_) &&
      !is_shipped(task.stdin_path, own_files)) {
    plan.needs.push_back(task.stdin_path);
  }
  plan.needs = normalized(std::move(plan.needs));
  if (task.argv.front().find('/') != std::string::npos) plan.programs.push_back(task.argv.front());
  const auto is_block = [](const ShippedFile& file) { return file.name == block_file_name; };
  if (!files_.empty() || !std::ranges::all_of(own_files, is_block)) {  // It runs in a sandbox.
    for (std::vector<std::string>* words : {&plan.programs, &plan.scripts}) {
      std::erase_if(*words, [](const std::string& word) { return !word.starts_with('/'); });
    }
  }
  plan.programs = normalized(std::move(plan.programs));

  Hash command = script_;
  Hash env = env_;
  for (const std::string& word : task.argv) command.add(word);
  for (const std::string& entry : task.env) {
    (entry.starts_with("MUSTER_VALUE_") ? command : env).add(entry);  // Those of a shell script.
  }
  Hash streams = Hash{streams_}.add(task.stdin_path).add(task.stdout_path);
  // With these, what is kept as its stdout may be both streams.
  if (!task.log_path.empty() || task.stderr_path.starts_with("/dev/")) streams.add("together");
  Hash files = files_hash_;
  add_files(files, own_files);
  plan.fingerprint = {.command = command.value(),
                      .env = env.value(),
                      .folder = Hash{folder_}.add(task.cwd).value(),
                      .streams = streams.value(),
                      .shipped_files = files.value(),
                      .item = Hash{}.add(item).value(),
                      .task = Hash{}.add(number).value()};
  return plan;
}

}  // namespace muster::tasktracker
