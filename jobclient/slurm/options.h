/// A command line, or an #SBATCH line, in Slurm's syntax: `--k=v`, `--k v`, `-k v`, bundled letters
/// and long names that are cut short. For the main thread.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/text/usage_error.h"

namespace muster::slurm {

using Words = std::vector<std::string>;

/// An option is unknown or has a bad value. sbatch and srun have an exit code of their own for it.
struct OptionError : UsageError {
  using UsageError::UsageError;
};

/// An option that is accepted has no effect unless the command reads it.
struct Flag {
  std::string_view usage;  ///< Its name, then `=` if it needs a value, or `?` if it may have one.
  char letter = '\0';
  std::string_view refusal;  ///< If set, why it cannot be given.

  std::string name() const { return std::string{usage.substr(0, usage.find_first_of("=?"))}; }
};

/// The options that were given, by their full names. Of several values the last counts.
class Options {
 public:
  struct Value {
    std::string text;
    std::string origin;  ///< Goes before an error: "line 3 of job.sh: ".
  };

  bool has(std::string_view name) const { return values_.contains(name); }
  /// Empty if it was not given.
  std::string text(std::string_view name) const;
  /// All its values, whole or cut at the commas.
  Words values(std::string_view name) const;
  Words list(std::string_view name) const;
  std::string origin(std::string_view name) const;

  /// `parse(text)` if it was given. A UsageError gets the option's name and origin.
  template <class Parse>
  auto read(std::string_view name, Parse parse) const {
    std::optional<decltype(parse(std::string{}))> value;
    if (has(name)) blaming(name, [&] { value = parse(text(name)); });
    return value;
  }
  /// `use(text)` in the same way.
  void use(std::string_view name, const std::function<void(const std::string&)>& use) const {
    if (has(name)) blaming(name, [&] { use(text(name)); });
  }
  std::optional<std::uint32_t> count(std::string_view name) const;

  void add(const std::string& name, Value value) { values_[name].push_back(std::move(value)); }
  void erase(const std::string& name) { values_.erase(name); }
  /// Those of `upper` take the place of these.
  void overlay(const Options& upper);

 private:
  void blaming(std::string_view name, const std::function<void()>& read) const;

  std::map<std::string, std::vector<Value>, std::less<>> values_;
};

enum class Operands : std::uint8_t { anywhere, end_options };

struct CommandLine {
  Options options;
  Words operands;
};

/// Throws OptionError, which begins with `origin`.
CommandLine parse_command_line(Words words, std::span<const Flag> flags, Operands operands,
                               const std::string& origin = {});

/// The pieces that are not empty.
Words split(std::string_view text, char separator = ',');

}  // namespace muster::slurm
