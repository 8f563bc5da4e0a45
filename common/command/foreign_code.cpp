#include "common/command/foreign_code.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>

#include "common/text/text.h"

namespace muster {
namespace {

/// Which of the words that are not options hold code.
enum class Operands : std::uint8_t {
  end_options,     ///< None. The first is a script's file, and the words after it are the script's.
  none,            ///< None, and options may follow them.
  first,           ///< The first, unless an option has given the code.
  first_after_c,   ///< The first, if there was a -c.
  all_after_first  ///< The first is a host or a database.
};

/// Lists are separated by spaces.
struct Interpreter {
  std::string_view programs;       ///< Without a version at the end.
  std::string_view code_options;   ///< Whose value is code.
  std::string_view file_options;   ///< Whose value says where the code is.
  std::string_view value_options;  ///< The others that take a value; twice if they take two.
  Operands operands;
  ForeignCode code;
};

constexpr ForeignCode other_shell{"the script of a shell that Muster does not start itself",
                                  R"(pass it as an argument: sh -c 'wc -l "$1"' sh {})"};
constexpr ForeignCode command_line{
    "a command line for another shell",
    R"x(quote it for that shell: --shell 'PROGRAM ... "wc -l $(printf %q {})"')x"};
constexpr ForeignCode program_text{"a program's text",
                                   "let the program read it from a variable: --env VALUE={}"};
constexpr ForeignCode query{"a query",
                            "let a script that binds it as a parameter read it: --env VALUE={}"};

// clang-format off
constexpr std::array interpreters = std::to_array<Interpreter>({
    {"sh ash dash bash ksh mksh zsh csh tcsh fish", "", "", "-o -O --rcfile --init-file",
     Operands::first_after_c, other_shell},
    {"ssh", "", "", "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w",
     Operands::all_after_first,
     {"the command of ssh",
      R"x(quote it for the other machine: --shell 'ssh HOST ls "$(printf %q {})"')x", "", true}},
    {"su runuser sg flock script", "-c --command", "", "", Operands::none, command_line},
    {"sbatch nix-shell", "--wrap --run --command", "", "", Operands::none, command_line},
    {"env", "-S --split-string", "", "-u -C", Operands::end_options, command_line},
    {"trap", "", "", "", Operands::first,
     {"the action of a trap", R"(assign it first: v={}; trap 'rm "$v"' EXIT)"}},
    {"python pypy ipython", "-c", "-m", "-W -X", Operands::end_options,
     {"Python code", "pass it as an argument: python3 -c 'import sys; print(sys.argv[1])' {}"}},
    {"perl", "-e -E", "", "-I -M -m", Operands::end_options,
     {"Perl code", "pass it as an argument: perl -e 'print $ARGV[0]' -- {}", "@"}},
    {"awk gawk mawk nawk", "-e --source", "-f --file", "-F -v", Operands::first,
     {"an awk program", R"(read it from a variable: --env V={} -- awk '$1 == ENVIRON["V"]')"}},
    {"sed", "-e --expression", "-f --file", "-l", Operands::first,
     {"a sed script", R"(use a tool that reads variables: --env V={} -- perl -pe 's/OLD/$ENV{"V"}/')"}},
    {"jq", "", "-f --from-file", "--arg --arg --argjson --argjson --slurpfile --slurpfile "
     "--rawfile --rawfile --indent -L", Operands::first,
     {"a jq filter", "pass it as an argument: jq --arg v {} '.name = $v'"}},
    {"ruby lua luajit R Rscript gnuplot", "-e", "", "-I -r", Operands::end_options, program_text},
    {"node nodejs bun", "-e -p --eval --print", "", "-r --require", Operands::end_options,
     program_text},
    {"julia", "-e -E --eval --print", "", "-t -p -J -L --threads", Operands::end_options,
     program_text},
    {"php", "-r -B -R -E", "-f", "-c -d", Operands::end_options, program_text},
    {"octave matlab", "--eval -batch -r", "", "", Operands::none, program_text},
    {"psql duckdb", "-c --command", "", "", Operands::none, query},
    {"mysql mariadb", "-e --execute", "", "-p -u -h", Operands::none, query},
    {"sqlite", "-cmd", "", "-init -separator -nullvalue", Operands::all_after_first, query},
});
// clang-format on

std::size_t times_listed(std::string_view list, std::string_view word) {
  std::size_t times = 0;
  for_each_piece(list, ' ', [&](std::string_view listed) { times += listed == word ? 1 : 0; });
  return times;
}

/// Each interpreter found costs a pass over the rest of the command. After this many, all the
/// remaining words count as code.
constexpr int most_interpreters = 20;

/// Reads the arguments of one program, and marks those that are code.
class ArgumentReader {
 public:
  ArgumentReader(const Interpreter& interpreter, const std::vector<std::string>& words,
                 std::size_t program, std::vector<const ForeignCode*>& marks)
      : interpreter_(interpreter), words_(words), marks_(marks), program_(program), at_(program) {}

  void read() {
    bool options_ended = false;
    while (++at_ < words_.size()) {
      const std::string_view word = words_[at_];
      if (!options_ended && word == "--") {
        options_ended = true;
      } else if (!options_ended && word.size() > 1 && starts_option(word[0])) {
        options(word);
      } else if (!operand()) {
        return;
      }
    }
  }

 private:
  /// A shell turns an option off with a plus.
  bool starts_option(char sign) const {
    return sign == '-' || (sign == '+' && interpreter_.operands == Operands::first_after_c);
  }

  void mark() {
    if (at_ < marks_.size() && marks_[at_] == nullptr) marks_[at_] = &interpreter_.code;
  }

  /// Returns whether the option takes a value.
  bool option(std::string_view name, bool value_is_attached) {
    const bool is_code = times_listed(interpreter_.code_options, name) > 0;
    const bool gives_code = is_code || times_listed(interpreter_.file_options, name) > 0;
    const std::size_t values = gives_code ? 1 : times_listed(interpreter_.value_options, name);
    if (!value_is_attached) at_ += values;
    if (is_code) mark();
    has_code_ |= gives_code;
    return values > 0;
  }

  /// `--name=value`, `-name`, or letters such as `-ne`.
  void options(std::string_view word) {
    const std::string_view name = word.substr(0, word.find('='));
    if (option(name, name.size() < word.size()) || word.starts_with("--")) return;
    for (std::size_t letter = 1; letter < word.size(); ++letter) {
      has_c_ |= word[letter] == 'c';
      if (option(std::string{'-', word[letter]}, letter + 1 < word.size())) return;
    }
  }

  /// Returns whether more code may follow.
  bool operand() {
    switch (interpreter_.operands) {
      case Operands::none:
        return true;
      case Operands::first:
        // In `grep awk {}` the value is a file, and awk is not run.
        if (!has_code_ && (program_ == 0 || words_[at_] != std::string{'\0'})) mark();
        has_code_ = true;
        return true;
      case Operands::first_after_c:
        if (has_c_) mark();
        break;
      case Operands::all_after_first:
        while (++at_ < words_.size()) mark();
        break;
      case Operands::end_options:
        break;
    }
    return false;
  }

  const Interpreter& interpreter_;
  const std::vector<std::string>& words_;
  std::vector<const ForeignCode*>& marks_;
  std::size_t program_;
  std::size_t at_;
  bool has_code_ = false;
  bool has_c_ = false;
};

}  // namespace

std::vector<const ForeignCode*> find_foreign_code(const std::vector<std::string>& words) {
  std::vector<const ForeignCode*> marks(words.size());
  int found = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (found > most_interpreters) marks[at] = &program_text;
    if (marks[at] != nullptr) continue;
    std::string_view name = base_name(words[at]);
    name = name.substr(0, name.find_last_not_of("0123456789.") + 1);
    if (name == "ssh" && at > 0 && words[at - 1] == "-e") continue;  // As rsync's transport.
    for (const Interpreter& interpreter : interpreters) {
      if (times_listed(interpreter.programs, name) == 0) continue;
      ++found;
      ArgumentReader{interpreter, words, at, marks}.read();
    }
  }
  return marks;
}

bool ForeignCode::is_plain(std::string_view value) const {
  if (value.find_first_of(also_special) != value.npos) return false;
  constexpr std::string_view marks = "_-+=.,/:@%";
  return std::ranges::all_of(value, [marks](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 || marks.find(static_cast<char>(c)) != marks.npos;
  });
}

}  // namespace muster
