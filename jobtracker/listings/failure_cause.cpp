#include "jobtracker/listings/failure_cause.h"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include <fmt/core.h>

#include "common/os/sha256.h"
#include "common/text/text.h"

namespace muster::jobtracker {
namespace {

/// R, Node.js, Rust and make print a few lines of their own after the error.
constexpr std::size_t last_lines_searched = 5;
constexpr std::size_t longest_message = 300;
constexpr std::size_t cause_digits = 8;

using WordSet = std::set<std::string_view>;

/// A line as a terminal leaves it: without colours, and without what was written over.
std::string as_shown(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  line.remove_prefix(line.rfind('\r') + 1);
  std::string shown;
  for (auto escape = line.find("\033["); escape != line.npos; escape = line.find("\033[")) {
    shown += line.substr(0, escape);
    line.remove_prefix(
        std::min(line.find_first_not_of("0123456789;?", escape + 2), line.size() - 1) + 1);
  }
  return shown.append(line);
}

bool speaks_of_error(const std::string& line) {
  const std::string lower = lower_case(line);
  return std::ranges::any_of(std::array{"error", "exception", "fatal"},
                             [&](const char* word) { return lower.find(word) != lower.npos; });
}

/// The last line near the end that speaks of an error, else the last line. Indented lines are the
/// frames of a stack, and count only if there is no other.
std::string message_in(std::string_view tail) {
  std::vector<std::string> lines;
  std::string indented;
  for_each_piece(tail, '\n', [&](std::string_view piece) {
    const std::string line = as_shown(piece);
    const std::string_view text = trim(line);
    if (text.empty()) return;
    (text.front() == line.front() ? lines.emplace_back() : indented) = text;
  });
  if (lines.empty()) return indented;
  const auto stop =
      lines.rbegin() + static_cast<std::ptrdiff_t>(std::min(lines.size(), last_lines_searched));
  const auto error = std::find_if(lines.rbegin(), stop, speaks_of_error);
  return error != stop ? *error : lines.back();
}

/// Java's "java.io.IOException:", or what begins the last line of Python's traceback, such as
/// "socket.timeout:". Any other word with a dot is taken for a file's name.
std::string_view exception_in(std::string_view message, std::string_view tail) {
  const std::string_view first = message.substr(0, message.find_first_of(": "));
  if (tail.find("  File \"") != tail.npos && first.find('/') == first.npos) return first;
  const std::size_t end = std::min(message.find("Error:"), message.find("Exception:"));
  return end == message.npos ? "" : message.substr(0, end).substr(message.rfind(' ', end) + 1);
}

std::string_view without_punctuation(std::string_view word) {
  constexpr std::string_view marks = ".,:;!?()[]{}<>";
  word.remove_prefix(std::min(word.find_first_not_of(marks), word.size()));
  return word.substr(0, word.find_last_not_of(marks) + 1);
}

/// The words of the text that would be the same for another task.
std::string fixed_words(std::string_view text, const WordSet& of_item) {
  std::string fixed;
  while (!text.empty()) {
    const char first = text.front();
    const bool quoted = first == '\'' || first == '"';
    const std::string_view word =
        text.substr(0, text.find(' ', quoted ? std::min(text.find(first, 1), text.size()) : 0));
    const std::string_view bare = without_punctuation(word);
    const bool varies = quoted || of_item.contains(bare) ||
                        bare.find_first_of("/.'\"`0123456789") != bare.npos ||
                        bare.starts_with("‘");
    if (!varies && !bare.empty()) fixed.append(bare) += ' ';
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return fixed;
}

WordSet words_of(const Item& item) {
  WordSet words;
  const auto add = [&](std::string_view word) {
    // A message has these whatever the item.
    if (!is_one_of(word, {"no", "not", "in", "to", "of", "on", "or", "is", "for", "file"}))
      words.insert(without_punctuation(word));
  };
  for_each_piece(item.text, ' ', add);
  for (const std::string& value : item.values) for_each_piece(value, ' ', add);
  return words;
}

}  // namespace

std::string_view stderr_tail_of(const AttemptResult& result) {
  const std::string_view all = result.err.data;
  return all.empty() ? result.stderr_tail
                     : all.substr(all.size() - std::min(all.size(), max_stderr_tail));
}

FailureCause cause_of(const AttemptResult& result, const Item& item) {
  // A task that was stopped from outside wrote its last line before anything had gone wrong.
  const bool ended_itself = result.signal ? result.signal == "SIGABRT" : result.exit_code != 0;
  const bool was_stopped = !ended_itself || result.past_time_limit || result.past_memory_limit;
  const std::string message =
      was_stopped ? "" : message_in(stderr_tail_of(result)).substr(0, longest_message);
  const WordSet of_item = words_of(item);
  Sha256 hash;
  hash.add(fmt::format("{}\n{}\n{}\n{}\n{}", result.exit_code.value_or(-1),
                       result.signal.value_or(""), fixed_words(result.error, of_item),
                       fixed_words(message, of_item),
                       exception_in(message, stderr_tail_of(result))));
  return {hash.finish().substr(0, cause_digits), message};
}

}  // namespace muster::jobtracker
