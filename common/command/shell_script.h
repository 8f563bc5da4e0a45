/// Reads just enough of the shell's grammar to tell how each place in a script is quoted, and
/// whether a variable's value would be only text there. Pure functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "common/command/foreign_code.h"

namespace muster {

/// Stands in a script where a value will go. No argument can hold this byte.
inline constexpr char script_hole = '\0';

struct HoleContext {
  enum class Quotes : std::uint8_t { none, double_quotes, single_quotes };

  Quotes quotes = Quotes::none;
  bool after_backslash = false;       ///< One that would escape whatever is put in the hole.
  std::string_view unsafe_in;         ///< If not empty, where the hole is: "a here-document".
  const ForeignCode* code = nullptr;  ///< Set if the script hands the value to a program as code.

  /// The start and end of the innermost word that has the hole, if that word may be repeated: not
  /// an assignment or the target of a redirection.
  std::optional<std::pair<std::size_t, std::size_t>> word;
};

struct ScannedScript {
  /// In order. Where sh, dash and bash could read the script differently, those that follow are
  /// unsafe.
  std::vector<HoleContext> holes;
  /// Where one more word would be the last argument of the last command, if that is a simple one.
  std::optional<std::size_t> argument_at;
  bool uses_name = false;       ///< $0
  bool uses_arguments = false;  ///< $1, $@ and the like, outside its functions.
};

ScannedScript scan_script(std::string_view script);

}  // namespace muster
