#include "jobclient/input/unread_input.h"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/command/foreign_code.h"
#include "common/command/placeholders.h"
#include "common/command/shell_command.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

/// How long to wait for the writer of an empty pipe to close it, before input is assumed to come.
constexpr int pipe_close_timeout_ms = 200;

struct stat stdin_status() {
  struct stat status{};
  ::fstat(STDIN_FILENO, &status);
  return status;
}

bool stdin_has_bytes() {
  int bytes = 0;
  return ::ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

/// In `slow | jobclient`, the stage before this one is another child of the same shell. A pipe that
/// is only held open, as by ssh or a program that started this one, has no such writer.
bool follows_a_pipeline_stage() {
  const struct stat input = stdin_status();
  if (!S_ISFIFO(input.st_mode)) return false;
  std::ifstream siblings(fmt::format("/proc/{0}/task/{0}/children", ::getppid()));
  for (pid_t sibling = 0; siblings >> sibling;) {
    struct stat output{};
    if (::stat(fmt::format("/proc/{}/fd/1", sibling).c_str(), &output) != 0) continue;
    if (output.st_ino == input.st_ino && output.st_dev == input.st_dev) return true;
  }
  return false;
}

bool stdin_brings_input() {
  const struct stat input = stdin_status();
  if (S_ISREG(input.st_mode)) return input.st_size > 0;
  if (!S_ISFIFO(input.st_mode)) return S_ISSOCK(input.st_mode) && stdin_has_bytes();
  pollfd pipe{.fd = STDIN_FILENO, .events = POLLIN};
  return ::poll(&pipe, 1, pipe_close_timeout_ms) == 0 || stdin_has_bytes();
}

bool stdin_is_taken(const OptionValues& options) {
  return std::ranges::any_of(options, [](const auto& option) {
    return is_one_of(option.first, {"stdin", "pipe"}) ||
           std::ranges::any_of(option.second, [](const auto& value) {
             return is_one_of(value, {"-", "/dev/stdin", "/dev/fd/0"});
           });
  });
}

/// Whether the command has a placeholder. The braces of `find -exec`, or of a language such as
/// Python, do not count.
bool expects_item(const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  if (const auto found = find_script(command)) {
    words.clear();
    for_each_piece(command[found->script], ' ', [&](auto word) { words.emplace_back(word); });
  }
  const std::vector<const ForeignCode*> code = find_foreign_code(words);
  bool expects = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (is_one_of(base_name(word), {"find", "fd", "fdfind", "xargs", "parallel", "jobclient"})) {
      return expects;
    }
    for (const auto* placeholder : {"{}", "{.}", "{/}", "{//}", "{/.}"}) {
      expects |= code[i] == nullptr && word.find(placeholder) != word.npos;
    }
  }
  return expects;
}

}  // namespace

void refuse_piped_items(const OptionValues& options, const JobSpec& spec) {
  if (is_array(spec.array) || stdin_is_taken(options)) return;
  if (!expects_item(spec.program.command) || !stdin_brings_input()) return;
  throw UsageError(
      "the command has a placeholder and input waits on stdin, but the job has no items; add "
      "--lines - for a task for each line, or </dev/null if the braces are meant as text");
}

bool has_unread_input(const OptionValues& options) {
  if (stdin_is_taken(options) || ::isatty(STDIN_FILENO) != 0) return false;
  // A file that is partly read belongs to whoever is reading it.
  return follows_a_pipeline_stage() ||
         (stdin_has_bytes() && ::lseek(STDIN_FILENO, 0, SEEK_CUR) <= 0);
}

}  // namespace muster::jobclient
