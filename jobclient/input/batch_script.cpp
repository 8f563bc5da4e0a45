/// BatchScript, and check_batch_script() of submit_checks.h.
#include "jobclient/input/batch_script.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "common/command/placeholders.h"
#include "common/command/shell_command.h"
#include "common/command/variables.h"
#include "common/os/file_io.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/input/item_placement.h"
#include "jobclient/input/submit_checks.h"

namespace muster::jobclient {
namespace {

constexpr std::size_t most_script_bytes = 1 << 20;
constexpr std::size_t most_programs = 20;

constexpr std::array<std::string_view, 7> index_variables{
    "SLURM_ARRAY_TASK_ID", "PBS_ARRAY_INDEX", "PBS_ARRAYID", "LSB_JOBINDEX",
    "SGE_TASK_ID",         "HQ_TASK_ID",      "HQ_ENTRY"};

/// Adds the words of a simple command that may name what it runs: `job.sh` in `nice -n 5 job.sh`
/// and in `bash -e job.sh`, but not in `grep x job.sh`.
void add_programs(const std::vector<std::string>& words, std::vector<std::string>& programs) {
  bool after_option = false;
  for (const std::string& word : words) {
    if (word.empty()) continue;
    const bool runs_next = is_wrapper_program(word) || is_shell(word) ||
                           word.starts_with("python") ||
                           is_one_of(word, {"exec", "source", ".", "sudo", "Rscript", "perl", "do",
                                            "then", "else", "run", "{"});
    const bool is_setting = word.starts_with('-') || word.find('=') != word.npos ||
                            std::isdigit(word.front() & 0x7f) != 0;
    const bool may_be_value = std::exchange(after_option, word.starts_with('-'));
    if (runs_next || is_setting) continue;
    if (programs.size() < most_programs) programs.push_back(word);
    if (!may_be_value) return;
  }
}

std::vector<std::string> programs_in(const std::vector<std::string>& command) {
  std::vector<std::string> programs;
  const auto found = find_script(command);
  if (!found) {
    add_programs(command, programs);
    return programs;
  }
  std::string script = command[found->script];
  std::ranges::replace_if(
      script, [](char c) { return std::string_view{";&|()"}.find(c) != std::string::npos; }, '\n');
  for_each_piece(script, '\n', [&](std::string_view line) {
    std::vector<std::string> words;
    for_each_piece(line, ' ', [&](std::string_view word) { words.emplace_back(word); });
    add_programs(words, programs);
  });
  return programs;
}

/// The text of the program `name`. Empty if it is a binary, or is not on this machine.
std::string script_text(const std::string& name, const std::string& cwd, std::string_view path) {
  std::vector<std::filesystem::path> places{std::filesystem::path{cwd} / name};
  if (name.find('/') == name.npos) {
    for_each_piece(path, ':',
                   [&](auto folder) { places.push_back(std::filesystem::path{folder} / name); });
  }
  for (const std::filesystem::path& file : places) {
    std::error_code missing;
    if (!is_regular_file(file, missing) || ::access(file.c_str(), R_OK) != 0) continue;
    const bool is_binary = read_part(file, 0, 256).find('\0') != std::string::npos;
    return is_binary ? "" : read_part(file, 0, most_script_bytes);
  }
  return {};
}

BatchScript read_batch_script(const Program& program, const Submitter& submitter) {
  BatchScript script{.name = "the script"};
  if (const auto found = find_script(program.command))
    script.add(BatchScript::of(program.command[found->script]));
  for (const std::string& name : programs_in(program.command)) {
    const auto [known, is_new] = submitter.programs_read.try_emplace({program.cwd, name});
    if (is_new) {
      const std::string_view path = submitter.variable("PATH").value_or("");
      known->second = BatchScript::of(script_text(name, program.cwd, path), name);
    }
    script.add(known->second);
  }
  return script;
}

}  // namespace

BatchScript BatchScript::of(std::string_view text, const std::string& file) {
  BatchScript script;
  for_each_piece(text, '\n', [&script](std::string_view line) {
    const auto has = [line](std::string_view part) { return line.find(part) != line.npos; };
    if (line.starts_with("#SBATCH") || line.starts_with("#PBS") || line.starts_with("#BSUB")) {
      script.has_directives = true;
      script.has_array_directive |= line.starts_with("#SBATCH") && (has(" --array") || has(" -a"));
    }
    if (trim(line).starts_with('#')) return;
    script.reads_muster_variables |= has("MUSTER_TASK") || has("MUSTER_ITEM");
    script.enters_submit_folder |= has("cd $SLURM_SUBMIT_DIR") || has("cd ${SLURM_SUBMIT_DIR}");
    const auto* const used = std::ranges::find_if(index_variables, has);
    if (used != index_variables.end()) script.index_variable = *used;
  });
  const bool expects_anything =
      script.has_directives || script.enters_submit_folder || !script.index_variable.empty();
  if (expects_anything && !file.empty()) script.name = quote(file);
  return script;
}

void BatchScript::add(const BatchScript& other) {
  if (!other.name.empty()) name = other.name;
  if (!other.index_variable.empty()) index_variable = other.index_variable;
  has_directives |= other.has_directives;
  has_array_directive |= other.has_array_directive;
  reads_muster_variables |= other.reads_muster_variables;
  enters_submit_folder |= other.enters_submit_folder;
}

std::string check_batch_script(const JobSpec& spec, const Submitter& submitter) {
  const BatchScript script = read_batch_script(spec.program, submitter);
  const auto is_set = [&program = spec.program](std::string_view name) {
    return std::ranges::count(program.task_env, name, variable_name) > 0 ||
           std::ranges::count(program.env, name, variable_name) > 0;
  };
  const bool lacks_index = !script.index_variable.empty() && !script.reads_muster_variables &&
                           !is_set(script.index_variable);
  const std::string_view options =
      "give a Slurm script to --script, or else give --array, --cpus, --memory, --time-limit and "
      "--gpus to jobclient";
  if (lacks_index && (script.has_directives || (is_array(spec.array) && !places_item(spec)))) {
    throw UsageError(fmt::format(
        "{0} reads ${1}, which Muster does not set; use $MUSTER_TASK in its place, or add "
        "--env '{1}={{}}'. #SBATCH lines are not read: {2}",
        script.name, script.index_variable, options));
  }
  if (script.has_array_directive && !is_array(spec.array)) {
    throw UsageError(
        fmt::format("{} asks for an array, but #SBATCH lines are not read, so it would run once; "
                    "{}, and use $MUSTER_TASK as the index",
                    script.name, options));
  }
  if (script.enters_submit_folder && !is_set("SLURM_SUBMIT_DIR")) {
    throw UsageError(fmt::format(
        "{} goes to $SLURM_SUBMIT_DIR, which Muster does not set, and would run in your home; "
        "remove that line, since a task starts in your folder, or add --env "
        "SLURM_SUBMIT_DIR=\"$PWD\"",
        script.name));
  }
  if (!script.has_directives) return {};
  return fmt::format("the scheduler's directives in {} are not read; {}", script.name, options);
}

}  // namespace muster::jobclient
