#include "jobclient/input/sources/misspelling.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "common/protocol/limits.h"
#include "common/text/spelling.h"
#include "common/text/text.h"

namespace muster::jobclient {
namespace {

/// Signs of awk, jq, JSON, the shell and format strings, unless the name has them too.
constexpr std::string_view code_marks = "$\"';,:=\\|!*@+<>`";

bool is_word_character(unsigned char c) { return std::isalnum(c) != 0 || c >= 0x80; }

std::string letters_and_digits(std::string_view name) {
  auto key = lower_case(name);
  std::erase_if(key, [](unsigned char c) { return !is_word_character(c); });
  return key;
}

std::string first_word(std::string_view name) {
  return lower_case({name.begin(), std::ranges::find_if_not(name, is_word_character)});
}

bool ends_in_unit(std::string_view name) {
  return name.ends_with(']') && name.find(" [") != std::string_view::npos;
}

bool resembles(std::string_view braced, std::string_view name, std::size_t distance) {
  const auto letters = letters_and_digits(name).size();
  const auto is_foreign = [&](char c) {
    return code_marks.find(c) != std::string_view::npos && name.find(c) == std::string_view::npos;
  };
  // As in {.name} and {"name": 1}.
  if (braced.front() != name.front() && (braced.front() == '.' || is_foreign(braced.front()))) {
    return false;
  }
  if (std::ranges::any_of(braced, is_foreign)) return distance == 0 && letters >= 4;
  const auto word = first_word(name);
  return distance <= (letters + 1) / 4 || (word.size() >= 3 && word == first_word(braced)) ||
         (ends_in_unit(braced) && ends_in_unit(name));
}

}  // namespace

std::optional<std::string> intended_name(std::string_view braced,
                                         const std::vector<std::string>& names) {
  const auto key = letters_and_digits(braced);
  const bool is_block = braced.starts_with(' ') && braced.ends_with(' ');
  if (is_block || is_all_digits(key) || braced.size() > limits::name_bytes) {
    return std::nullopt;
  }
  std::optional<std::pair<std::size_t, std::string>> best;
  for (const auto& name : names) {
    if (name.empty() || name.size() > limits::name_bytes) continue;
    const auto distance = edit_distance(key, letters_and_digits(name));
    if (best && best->first <= distance) continue;
    if (resembles(trim(braced), name, distance)) best = {distance, name};
  }
  return best ? std::optional{best->second} : std::nullopt;
}

}  // namespace muster::jobclient
