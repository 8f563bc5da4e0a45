#include "jobclient/slurm/batch_script.h"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <unistd.h>

#include "common/os/file_io.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "jobclient/slurm/job_flags.h"

namespace muster::slurm {
namespace {

std::string origin_of(std::size_t line, const std::string& script) {
  return fmt::format("line {} of {}: ", line, printable(script));
}

/// Quotes and backslashes work as in a shell, but nothing is expanded. A `#` begins a comment.
Words words_of_directive(std::string_view line, const std::string& origin) {
  Words words;
  bool in_word = false;
  char open_quote = '\0';
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char next = line[at];
    if (open_quote == '\0' && next == '#') break;
    if (open_quote == '\0' && (next == ' ' || next == '\t')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (next == open_quote) {
      open_quote = '\0';
    } else if (open_quote == '\0' && (next == '"' || next == '\'')) {
      open_quote = next;
    } else {
      words.back() += next == '\\' && at + 1 < line.size() ? line[++at] : next;
    }
  }
  if (open_quote != '\0')
    throw OptionError(fmt::format("{}its {} is not closed", origin, open_quote));
  return words;
}

void check_script_text(std::string_view text, const std::string& name) {
  if (trim(text).empty()) throw UsageError("Batch script is empty!");
  const auto refuse = [&](std::size_t at, std::string_view problem) {
    const auto line = static_cast<std::size_t>(std::ranges::count(text.substr(0, at), '\n'));
    if (at != text.npos) throw UsageError(origin_of(line + 1, name) + std::string{problem});
  };
  if (text.starts_with("\xEF\xBB\xBF") || text.starts_with("\xFF\xFE") ||
      text.starts_with("\xFE\xFF")) {
    refuse(0, "a byte-order mark stands before the #!; save it as UTF-8 without one");
  }
  if (!text.starts_with("#!")) {
    refuse(0,
           "this does not look like a batch script; its first line must name an interpreter, as "
           "#!/bin/bash does");
  }
  refuse(text.find('\0'), "it holds a NUL byte; save it as UTF-8");
  refuse(text.find("\r\n"), "it ends in a DOS line break (CRLF); convert the script with dos2unix");
  refuse(text.substr(0, text.find('\n')).find('\r'),
         "it ends in an old Mac line break (CR); convert the script with mac2unix");
}

}  // namespace

BatchScript BatchScript::read(const std::string& path) {
  if (path == "-") return of(read_all(STDIN_FILENO, "stdin", limits::script_bytes), "sbatch");
  return of(read_file(path, limits::script_bytes), std::string{base_name(path)});
}

BatchScript BatchScript::of(std::string text, std::string name) {
  check_script_text(text, name);
  const std::string_view line = trim(std::string_view{text}.substr(0, text.find('\n')).substr(2));
  const std::string_view program = line.substr(0, line.find_first_of(" \t"));
  if (program.empty()) throw UsageError(origin_of(1, name) + "no interpreter follows the #!");
  Words interpreter{std::string{program}};
  if (program != line) interpreter.emplace_back(trim(line.substr(program.size())));
  return {std::move(text), std::move(name), std::move(interpreter)};
}

std::vector<Directive> BatchScript::directives(std::string_view marker) const {
  std::vector<Directive> found;
  std::string_view rest = text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (!trim(line).empty() && !trim(line).starts_with('#')) break;
    if (!line.starts_with(marker)) continue;
    const std::string origin = origin_of(number, name);
    found.push_back({words_of_directive(line.substr(marker.size()), origin), origin});
  }
  return found;
}

Options BatchScript::options() const {
  Options options;
  for (const auto& [words, origin] : directives("#SBATCH")) {
    const CommandLine line = parse_command_line(words, sbatch_flags(), Operands::anywhere, origin);
    for (const std::string& word : line.operands) {
      throw OptionError(is_one_of(word, {"hetjob", "packjob"})
                            ? origin + "hetjob is not supported: all nodes of a job get the same"
                            : fmt::format("{}{} is not an option", origin, quote(word)));
    }
    overlay_job_options(options, line.options);
  }
  return options;
}

}  // namespace muster::slurm
