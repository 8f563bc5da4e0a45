#include "jobclient/input/program_input.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>

#include "common/command/shell_command.h"
#include "common/job/job_check.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/input/environment.h"

namespace muster::jobclient {
namespace {

/// A path with a placeholder is mostly in quotes, where the shell leaves the tilde alone.
std::string with_home(const std::string& path, const Submitter& submitter) {
  if (path != "~" && !path.starts_with("~/")) return path;
  const auto home = submitter.variable("HOME");
  if (!home) throw UsageError("HOME is not set, so ~ means nothing; write the whole path");
  return std::string{*home} + path.substr(1);
}

/// `<(...)` and `>(...)` become the path of a descriptor, which only this process has.
void refuse_own_descriptor(const std::string& word) {
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    const std::size_t at = word.rfind(folder);
    if (at == word.npos || (at > 0 && word[at - 1] != '=')) continue;
    const auto descriptor =
        static_cast<int>(std::strtol(word.c_str() + at + folder.size(), nullptr, 10));
    if (descriptor <= 2 || ::fcntl(descriptor, F_GETFD) != 0) continue;
    throw UsageError(
        fmt::format("{} is open in your shell, and no task can reach it; write the <(...) or "
                    ">(...) inside a --shell script",
                    quote(word.substr(at))));
  }
}

void set_folder(Program& program, const std::string& folder) {
  if (folder.find('{') != std::string::npos) {
    program.task_cwd = folder;
    return;
  }
  program.cwd = std::filesystem::path{program.cwd} / folder;
  if (folder.starts_with('/')) program.resolved_cwd.clear();
  if (!program.resolved_cwd.empty()) program.resolved_cwd += '/' + folder;
}

}  // namespace

Program given_program(const OptionValues& options, const std::vector<std::string>& command,
                      const Submitter& submitter) {
  Program program{.command = command,
                  .cwd = submitter.cwd,
                  .task_env = given_variables(options),
                  .resolved_cwd = submitter.resolved_cwd,
                  .process = submitter.process};
  std::ranges::for_each(command, refuse_own_descriptor);
  options.each("shell", [&](const std::string& script) {
    if (!command.empty()) {
      throw UsageError(fmt::format("it takes the whole script as one word, but {} follows it",
                                   quote(command.front())));
    }
    program.command = {script_shell, "-c", script};
  });
  if (program.command.empty()) {
    throw UsageError("there is no command; put it after --, or give --shell SCRIPT");
  }
  options.each("cwd", [&](const auto& text) { set_folder(program, with_home(text, submitter)); });
  options.each("stdin", [&](const auto& text) { program.stdin_path = with_home(text, submitter); });
  const auto output = [&](std::string_view option, std::string& path) {
    options.each(option, [&](const std::string& text) {
      refuse_own_descriptor(text);
      path = text == "/dev/null" ? "none" : with_home(text, submitter);
    });
  };
  output("stdout", program.stdout_path);
  output("stderr", program.stderr_path);
  output("log", program.log_path);
  if (options.contains("log") && !names_output_file(program.log_path)) {
    throw UsageError("--log: it must name a file; to discard a stream, give --stdout none");
  }
  options.each("creates",
               [&](const auto& text) { program.creates.push_back(with_home(text, submitter)); });
  options.each("needs",
               [&](const auto& text) { program.needs.push_back(with_home(text, submitter)); });
  program.force = options.contains("force");
  options.each("linger", [&](const std::string& text) { program.linger = parse_duration(text); });
  return program;
}

void run_function_with_bash(Program& program, const Submitter& submitter) {
  std::vector<std::string>& command = program.command;
  if (!submitter.variable("BASH_FUNC_" + command.front() + "%%")) return;
  command.insert(command.begin(), {script_shell, "-c", R"("$0" "$@")"});
}

}  // namespace muster::jobclient
