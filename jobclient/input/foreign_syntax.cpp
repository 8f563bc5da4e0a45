/// refuse_foreign_syntax() of submit_checks.h.
#include <algorithm>
#include <cctype>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "common/command/placeholders.h"
#include "common/command/shell_command.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/input/submit_checks.h"

namespace muster::jobclient {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

struct ForeignText {
  std::size_t size = 0;
  std::string_view advice;
};

std::string_view after_digits(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(decimal_digits), text.size()));
}

/// A replacement string of GNU parallel at the start of `text`, which begins with a brace.
std::optional<ForeignText> parallel_placeholder(std::string_view text) {
  constexpr std::string_view compute = "compute it in a script: --shell 'v={}; CMD \"${v%.*.*}\"'";
  constexpr std::size_t longest = 1000;
  text = text.substr(0, longest);
  const std::string_view name = text.substr(1, text.find('}') - 1);
  if (after_digits(text.substr(1)).starts_with('=')) {
    const std::size_t end = text.find("=}", text.find('=') + 1);
    return end == text.npos ? std::nullopt : std::optional{ForeignText{end + 2, compute}};
  }
  if (name.size() + 2 > text.size()) return std::nullopt;
  const std::string_view base = without_path_form(name);
  if (base.size() > 1 && base.starts_with('-') && after_digits(base.substr(1)).empty()) {
    return ForeignText{name.size() + 2, "count groups and columns from the first: {1}, {2}, ..."};
  }
  if (is_one_of(name, {"..", "...", "/..", "/...", "+/", "+.", "+..", "+...", "##", "0#"}) ||
      name.starts_with("%.")) {
    return ForeignText{name.size() + 2, compute};
  }
  return std::nullopt;
}

void refuse_parallel_placeholders(std::string& text, const ArraySpec& array) {
  for (auto open = text.find('{'); open != text.npos; open = text.find('{', open + 1)) {
    const auto found = parallel_placeholder(std::string_view{text}.substr(open));
    if (!found || (open > 0 && text[open - 1] == '$')) continue;
    const std::string written = text.substr(open, found->size);
    if (std::ranges::count(array.fields, written.substr(1, written.size() - 2)) > 0) continue;
    if (open > 0 && text.compare(open - 1, written.size() + 2, '{' + written + '}') == 0) {
      text.replace(--open, written.size() + 2, written);
      continue;
    }
    throw UsageError(fmt::format("there is no {0}: {1}. Write {{{0}}} for a literal {0}",
                                 printable(written), found->advice));
  }
}

/// A pattern of Slurm, LSF or HyperQueue at the start of `text`, which begins with a percent sign.
std::optional<ForeignText> scheduler_pattern(std::string_view text) {
  if (text.starts_with("%{") && text.size() > 2 && std::isupper(text[2] & 0x7f) != 0) {
    return ForeignText{std::min(text.find('}'), text.size() - 1) + 1, "{#} is the task's number"};
  }
  // Not the %20 of a URL, nor the start of a word, as in 100%accurate.
  const std::string_view rest = after_digits(text.substr(1));
  const std::size_t size = text.size() - rest.size() + 1;
  if (rest.empty() || size > (text[1] == '0' ? 4 : 3)) return std::nullopt;
  if (rest.size() > 1 && std::isalnum(rest[1] & 0x7f) != 0) return std::nullopt;
  if (rest[0] == 'a' || rest[0] == 'I') return ForeignText{size, "write {#} for the task's number"};
  if (std::string_view{"jJANxu"}.find(rest[0]) == text.npos) return std::nullopt;
  return ForeignText{size,
                     "a path has {#} for the task's number and {} for its item; for the job's id "
                     "or the machine, redirect in a script: --shell 'CMD > out-$MUSTER_JOB.txt'"};
}

void refuse_scheduler_patterns(std::string& path) {
  for (auto at = path.find('%'); at != path.npos; at = path.find('%', at + 1)) {
    const auto found = scheduler_pattern(std::string_view{path}.substr(at));
    if (!found) continue;
    if (at > 0 && path[at - 1] == '%') {
      path.erase(--at, 1);
      continue;
    }
    throw UsageError(fmt::format("there is no {0} in {1}: {2}. Write %{0} for a literal {0}",
                                 printable(path.substr(at, found->size)), quote(path),
                                 found->advice));
  }
  for (const auto* variable : {"$MUSTER_", "${MUSTER_", "$SLURM_", "${SLURM_"}) {
    if (path.find(variable) == path.npos) continue;
    throw UsageError(
        fmt::format("no variable is replaced in {}; write {{#}} for the task's number, or "
                    "redirect in a --shell script",
                    quote(path)));
  }
}

/// bash expands {1..N} before variables, and a value travels in a variable.
void refuse_sequence_to_value(std::string_view script) {
  for (auto dots = script.find("..{"); dots != script.npos; dots = script.find("..{", dots + 1)) {
    const std::size_t open = script.substr(0, dots).find_last_not_of(decimal_digits);
    if (open == script.npos || open + 1 == dots || script[open] != '{') continue;
    if (script.compare(dots + 2, 3, "{#}") == 0) continue;
    throw UsageError("bash cannot count up to a value in {1..N}; write $(seq 1 {})");
  }
}

void refuse_placeholders_without_array(const std::string& path) {
  for (const auto* placeholder : {"{}", "{#}", "{.}", "{/}", "{//}", "{/.}", "{1}"}) {
    if (path.find(placeholder) == path.npos) continue;
    throw UsageError(
        fmt::format("{} has the placeholder {}, but the job is no array; leave it out, or add a "
                    "source such as --array 1",
                    quote(path), placeholder));
  }
}

}  // namespace

void refuse_foreign_syntax(JobSpec& spec) {
  Program& program = spec.program;
  std::vector paths{&program.stdout_path, &program.stderr_path, &program.log_path,
                    &program.task_cwd};
  for (std::string& path : program.creates) paths.push_back(&path);
  for (std::string& path : program.needs) paths.push_back(&path);
  for (std::string* path : paths) {
    refuse_scheduler_patterns(*path);
    is_array(spec.array) ? refuse_parallel_placeholders(*path, spec.array)
                         : refuse_placeholders_without_array(*path);
  }
  if (!is_array(spec.array)) return;
  if (const auto found = find_script(program.command); found && spec.array.has_items()) {
    refuse_sequence_to_value(program.command[found->script]);
  }
  for (std::string& word : program.command) refuse_parallel_placeholders(word, spec.array);
  for (std::string& entry : program.task_env) refuse_parallel_placeholders(entry, spec.array);
}

}  // namespace muster::jobclient
