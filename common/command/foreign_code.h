/// Knows the programs that take code on their command line, such as `python -c` and `ssh`. Muster
/// cannot quote a value for their languages, so it lets only plain values stand there.
/// Pure functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster {

struct ForeignCode {
  std::string_view what;       ///< "Python code".
  std::string_view safe_form;  ///< How to hand that program a value as text.
  std::string_view also_special;
  bool spans_words = false;  ///< The program joins several arguments into its code.

  /// Whether the value has no character that could end a string or a word, or be expanded in one.
  [[nodiscard]] bool is_plain(std::string_view value) const;
};

/// For each word of a command, the code that it is part of, or null. The program may stand behind
/// any other, as in `sudo python -c`. A NUL byte in a word stands for a value.
std::vector<const ForeignCode*> find_foreign_code(const std::vector<std::string>& words);

}  // namespace muster
