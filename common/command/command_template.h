/// Turns a job's command, with its placeholders, into what one task runs.
/// A pure value: built once for a job, then expanded for each task, on any thread.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <muster/common/ids.h>
#include <muster/common/job_spec.h>

#include "common/command/foreign_code.h"
#include "common/command/placeholders.h"
#include "common/command/shell_script.h"

namespace muster {

/// What one task runs. The paths mean what they do in `Program`; a relative one starts at its cwd.
struct Invocation {
  std::vector<std::string> argv;
  std::vector<std::string> env;  ///< "NAME=value" entries that differ from task to task.
  std::string cwd;               ///< From `Program::cwd`.
  std::string stdin_path;
  std::string stdout_path;
  std::string stderr_path;
  std::string log_path;
  std::vector<std::string> collect;  ///< Globs, in which a value matches only itself.
  std::vector<std::string> creates;
  std::vector<std::string> needs;
};

/// A line that would do the same in a shell.
std::string shell_line(const Invocation& task);

/// A value is always text. In the script of sh, dash or bash a placeholder therefore becomes a
/// quoted reference to a variable, and the value travels in the environment.
///
/// For a batch, a word with a placeholder for the item is repeated for each item, in a script too.
class CommandTemplate {
 public:
  /// Throws UsageError for an empty command, an unknown placeholder, or a placeholder at a place
  /// in a script where the shell would not treat its value as text, or at one that has no room for
  /// the several values of a batch.
  CommandTemplate(const Program& program, const ArraySpec& array);

  /// `item` is ignored unless the array has items; values that it lacks are empty.
  /// Throws UsageError, which fails this task alone, if its values make a path empty or the
  /// command longer than Linux allows.
  [[nodiscard]] Invocation expand(TaskNumber task, const Item& item) const;

  /// The entries of `Program::task_env` that are the same for all tasks.
  [[nodiscard]] const std::vector<std::string>& fixed_env() const { return fixed_env_; }

  /// Throws UsageError if a value that is not plain would become part of another language's code.
  void check_values_in_code(const Item& item) const;

 private:
  void note_values_in_code();
  void compile_script(const Pattern& script, bool wrapped);
  Pattern compile_part(const Pattern& part, std::span<const HoleContext>& contexts, bool wrapped);
  void refuse_single_values() const;

  /// The items of the task: those of its batch, or `item` itself.
  [[nodiscard]] std::vector<Item> items_of(const Item& item) const;
  [[nodiscard]] std::string fill_script(TaskNumber task, std::size_t items) const;

  /// A path for each pattern, and for each of `items` if the pattern has a placeholder for them.
  /// A backslash goes before each of the `special` characters in a value.
  [[nodiscard]] static std::vector<std::string> fill_paths(const std::vector<Pattern>& patterns,
                                                           TaskNumber task,
                                                           const std::vector<Item>& items,
                                                           std::string_view special = {});

  bool batched_ = false;
  std::size_t fields_ = 0;
  std::vector<Pattern> argv_;  ///< With an empty one for the script.
  std::optional<std::size_t> script_at_;
  /// In a batch every second part is a word to repeat, with a `script_hole` for the item's
  /// position.
  std::vector<Pattern> script_parts_;
  std::vector<Placeholder> variables_;
  std::set<std::pair<Placeholder, const ForeignCode*>> values_in_code_;
  std::vector<std::string> fixed_env_;
  std::vector<Pattern> env_;
  Pattern cwd_;
  Pattern stdin_path_;
  Pattern stdout_path_;
  Pattern stderr_path_;
  Pattern log_path_;
  std::vector<Pattern> collect_;
  std::vector<Pattern> creates_;
  std::vector<Pattern> needs_;
};

}  // namespace muster
