#include "common/command/shell_script.h"

#include <algorithm>
#include <string>
#include <utility>

#include "common/text/text.h"

namespace muster {
namespace {

/// A recursive descent in which each method starts past what opens its construct and returns past
/// what closes it. It accepts anything: finding syntax errors is the shell's job.
class ScriptScanner {
 public:
  explicit ScriptScanner(std::string_view script) : script_(script) {}

  ScannedScript scan() && {
    const auto last = commands(/*nested=*/false);
    return {std::move(holes_), last.argument_at, uses_.name, uses_.arguments};
  }

 private:
  using Quotes = HoleContext::Quotes;

  static constexpr int max_depth = 100;
  static constexpr std::string_view arithmetic = "arithmetic";
  static constexpr std::string_view unclear = "a script whose quoting differs between shells";

  struct HereDocument {
    std::string delimiter;
    bool strips_tabs = false;
    bool quoted = false;
  };

  /// What is known about the command that is being read.
  struct CommandState {
    bool at_start = true;
    int open_cases = 0;
    bool has_program = false;
    bool is_let = false;
    std::optional<std::size_t> test_holes;  ///< Inside [[ ]]: how many holes came before it.
    bool test_computes = false;
    std::optional<std::size_t> argument_at;
    std::optional<std::size_t> here_string;                  ///< How many holes came before one.
    std::vector<std::string> words;                          ///< Without their quotes.
    std::vector<std::pair<std::size_t, std::size_t>> holes;  ///< Each with the index of its word.
  };

  struct Uses {
    bool name = false;
    bool arguments = false;
  };

  [[nodiscard]] bool at_end() const { return at_ >= script_.size(); }
  [[nodiscard]] bool at_one_of(std::string_view characters) const {
    return !at_end() && characters.find(script_[at_]) != std::string_view::npos;
  }
  [[nodiscard]] bool at_word_end() const { return at_end() || at_one_of(" \t\n;&|<>()"); }

  [[nodiscard]] bool at_redirection() const {
    return at_one_of("<>") || script_.substr(at_).starts_with("&>");
  }
  static bool is_quote(char c) { return c == '\'' || c == '"' || c == '\\'; }

  bool take(std::string_view text) {
    if (!script_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  /// Steps over one character, which may be a hole.
  void step(Quotes quotes, bool after_backslash = false) {
    if (at_end()) return;
    const char letter = script_[at_++];
    if (letter == '$' && quotes != Quotes::single_quotes && !after_backslash) note_parameter();
    if (letter != script_hole) return;
    holes_.push_back({quotes, after_backslash, unsafe_from_here_});
    is_quoted_for_shell_.push_back(false);
    holes_without_word_.push_back(holes_.size() - 1);
  }

  /// The word from `start` to here has ended. It has all holes except the first `before`.
  void end_word(std::size_t start, std::size_t before, bool may_repeat) {
    while (!holes_without_word_.empty() && holes_without_word_.back() >= before) {
      if (may_repeat) holes_[holes_without_word_.back()].word = {start, at_};
      holes_without_word_.pop_back();
    }
  }

  /// Notes whether the parameter whose name starts here is $0 or an argument.
  void note_parameter() {
    uses_.name |= at_one_of("0");
    uses_.arguments |= function_braces_ == 0 && at_one_of("123456789@*#");
  }

  /// Marks as unsafe all holes except the first `before`.
  void forbid(std::size_t before, std::string_view place) {
    for (auto i = before; i < holes_.size(); ++i) holes_[i].unsafe_in = place;
  }

  void skip_blanks() {
    while (take(" ") || take("\t") || take("\\\n")) continue;
  }

  void skip_line() {
    while (!at_end() && !at_one_of("\n")) step(Quotes::none);
  }

  template <class Read>
  void descend(Read read) {
    if (++depth_ > max_depth) {
      unsafe_from_here_ = "a script that is nested too deeply";
      while (!at_end()) step(Quotes::none);
    }
    read();
    --depth_;
  }

  CommandState commands(bool nested) {
    CommandState state;
    for (skip_blanks(); !at_end(); skip_blanks()) {
      if (take("#")) {
        const Uses outside = uses_;
        const auto start = at_;
        const auto before = holes_.size();
        skip_line();
        end_word(start, before, /*may_repeat=*/true);
        uses_ = outside;
      } else if (at_redirection() || !at_word_end()) {
        if (script_.substr(at_).starts_with("<<<")) state.here_string = holes_.size();
        at_redirection() ? redirection() : command_word(state);
        state.argument_at = state.has_program ? std::optional{at_} : std::nullopt;
      } else {
        end_command(state);
        if (take("\n")) {
          here_document_bodies();
          continue;
        }
        state.argument_at.reset();
        if (take("((")) {
          descend([&] { expression("(", ")", 2); });
        } else if (take("(")) {
          subshell();
        } else if (script_[at_++] == ')' && nested && state.open_cases == 0) {
          break;  // Inside a `case`, a lone parenthesis only ends a pattern.
        }
      }
    }
    end_command(state);
    return state;
  }

  /// Reads a subshell, the `()` of a function, or a function's body in parentheses.
  void subshell() {
    skip_blanks();
    const bool is_body = std::exchange(function_follows_, at_one_of(")"));
    const bool used_arguments = uses_.arguments;
    descend([&] { commands(/*nested=*/true); });
    if (is_body) uses_.arguments = used_arguments;
  }

  void end_command(CommandState& state) {
    std::vector<std::string>& words = state.words;
    // `bash <<< SCRIPT` is `bash -c SCRIPT`.
    if (state.here_string && words.size() == 1) {
      words.emplace_back("-c");
      note_word(state, "", *state.here_string);
    }
    if (!state.holes.empty()) {
      const std::vector<const ForeignCode*> code = find_foreign_code(words);
      const bool quotes = words.size() > 1 && words[0] == "printf" && words[1].starts_with("%q");
      for (const auto& [hole, word] : state.holes) {
        if (quotes) is_quoted_for_shell_[hole] = true;
        if (code[word] != nullptr && !is_quoted_for_shell_[hole]) holes_[hole].code = code[word];
      }
    }
    const bool loops_over_arguments =
        words.size() > 1 && words[0] == "for" && (words.size() == 2 || words[2] == "do");
    uses_.arguments |= loops_over_arguments && function_braces_ == 0;
    state.here_string.reset();
    state.words.clear();
    state.holes.clear();
    state.at_start = true;
    state.has_program = state.is_let = false;
  }

  /// Also a hole inside $(...) is part of the word, since the command there may print its value.
  void note_word(CommandState& state, std::string_view text, std::size_t holes_before) {
    for (auto hole = holes_before; hole < holes_.size(); ++hole) {
      state.holes.emplace_back(hole, state.words.size());
    }
    std::erase_if(state.words.emplace_back(text), is_quote);
  }

  /// Inside a function, $1 is the function's own.
  void follow_braces(CommandState& state, std::string_view text) {
    if (text == "function" && state.at_start) function_follows_ = true;
    if (text == "{" && (state.at_start || function_follows_)) {
      state.at_start = true;
      ++braces_;
      if (std::exchange(function_follows_, false) && function_braces_ == 0) {
        function_braces_ = braces_;
      }
    }
    if (text == "}" && state.at_start && braces_-- == function_braces_) function_braces_ = 0;
  }

  void command_word(CommandState& state) {
    const auto before = holes_.size();
    const auto text = word();
    const bool assigns = state.at_start && text.find('=') < text.find_first_of("/$\"'");
    const bool is_subject = !state.words.empty() && state.words.back() == "case";
    const bool declares =
        !state.words.empty() && text.find('=') < text.find(script_hole) &&
        is_one_of(state.words.front(), {"export", "local", "declare", "typeset", "readonly"});
    end_word(at_ - text.size(), before, !assigns && !declares && !is_subject && !state.test_holes);
    note_word(state, text, before);
    follow_braces(state, text);
    if (state.is_let || assigns_to_element(text)) forbid(before, arithmetic);
    if (state.test_holes) {
      state.test_computes |= is_one_of(text, {"-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v"});
      if (text == "]]") {
        if (state.test_computes) forbid(*state.test_holes, arithmetic);
        state.test_holes.reset();
        state.test_computes = false;
      }
    } else if (text == "[[") {
      state.test_holes = before;
    }
    if (!state.at_start) {
      // `case x in esac` has no pattern, so its end does not stand where a command could.
      state.at_start = state.open_cases > 0 && text == "in";
      return;
    }
    if (assigns) return;  // The program is still to come.
    if (text == "case") ++state.open_cases;
    if (text == "esac" && state.open_cases > 0) --state.open_cases;
    state.is_let = text == "let";
    state.at_start = is_one_of(
        text, {"if", "then", "elif", "else", "while", "until", "do", "{", "!", "time", "esac"});
    state.has_program = !state.at_start && !is_one_of(text, {"done", "fi", "}", "[["});
  }

  /// `name[HOLE]=...`: bash computes the subscript.
  static bool assigns_to_element(std::string_view text) {
    const auto close = std::min(text.find("]="), text.find("]+="));
    return close != std::string_view::npos && text.find_first_of("[=\"'") == text.find('[') &&
           text.find(script_hole, text.find('[')) < close;
  }

  std::string_view word() {
    const auto start = at_;
    while (!at_word_end()) unquoted_piece();
    return script_.substr(start, at_ - start);
  }

  void unquoted_piece() {
    if (take("'")) {
      while (!at_end() && !take("'")) step(Quotes::single_quotes);
    } else if (take("\"")) {
      while (!at_end() && !take("\"")) piece(Quotes::double_quotes);
    } else if (take("$'")) {
      escaped_string();
    } else {
      piece(Quotes::none);
    }
  }

  /// Reads one construct that means the same inside double quotes and outside.
  void piece(Quotes quotes) {
    const auto before = holes_.size();
    if (take("\\")) {
      step(quotes, /*after_backslash=*/true);
    } else if (take("`")) {
      while (!at_end() && !take("`")) {
        take("\\");
        step(quotes);
      }
      forbid(before, "backticks");
    } else if (take("$((")) {
      descend([&] { expression("(", ")", 2); });
    } else if (take("$[")) {
      descend([&] { expression("[", "]", 1); });
    } else if (take("$(")) {
      auto outer = std::exchange(here_documents_, {});
      descend([&] { commands(/*nested=*/true); });
      if (!here_documents_.empty()) unsafe_from_here_ = unclear;
      here_documents_ = std::move(outer);
    } else if (take("${")) {
      if (!at_one_of("#")) note_parameter();
      descend([&] { parameter(quotes); });
      forbid(before, "${...}");
    } else if (!take("$$")) {
      step(quotes);
    }
  }

  void expression(std::string_view open, std::string_view close, int unclosed) {
    const auto before = holes_.size();
    while (!at_end() && unclosed > 0) {
      if (take(open)) {
        ++unclosed;
      } else if (take(close)) {
        --unclosed;
      } else {
        unquoted_piece();
      }
    }
    forbid(before, arithmetic);
  }

  void parameter(Quotes outer) {
    while (!at_end() && !take("}")) {
      const auto piece_start = at_;
      unquoted_piece();
      // In "${x:-'}'}" the shells disagree on whether the single quotes count.
      const auto text = script_.substr(piece_start, at_ - piece_start);
      if (outer == Quotes::double_quotes && text.starts_with('\'') &&
          text.find_first_of("}\"") != std::string_view::npos) {
        unsafe_from_here_ = unclear;
      }
    }
  }

  /// $'...' is bash's. To dash it is a dollar and plain single quotes, which \' ends.
  void escaped_string() {
    const auto before = holes_.size();
    while (!at_end() && !take("'")) {
      if (take("\\") && at_one_of("'")) unsafe_from_here_ = unclear;
      step(Quotes::single_quotes);
    }
    forbid(before, "$'...'");
  }

  void redirection() {
    const auto before = holes_.size();
    take("&");
    const bool is_here_string = take("<<<");
    if (take("<(") || take(">(")) {
      descend([&] { commands(/*nested=*/true); });
    } else if (!is_here_string && take("<<")) {
      HereDocument document{.strips_tabs = take("-")};
      skip_blanks();
      document.delimiter = word();
      document.quoted = std::erase_if(document.delimiter, is_quote) > 0;
      here_documents_.push_back(std::move(document));
      forbid(before, "a here-document");
    } else if (take(">&") || take("<&")) {
      skip_blanks();
      word();
      forbid(before, "the target of >& or <&");  // bash expands it twice.
    } else {
      if (!is_here_string && !take(">|")) ++at_;
      skip_blanks();
      word();
    }
    end_word(at_, before, /*may_repeat=*/false);
  }

  void here_document_bodies() {
    const auto before = holes_.size();
    for (const auto& document : std::exchange(here_documents_, {})) {
      for (bool continued = false; !at_end();) {
        while (document.strips_tabs && take("\t")) continue;
        const auto start = at_;
        skip_line();
        const auto line = script_.substr(start, at_ - start);
        take("\n");
        if (line == document.delimiter && !continued) break;
        const auto backslashes = line.size() - (line.find_last_not_of('\\') + 1);
        continued = !document.quoted && backslashes % 2 == 1;
      }
    }
    forbid(before, "a here-document");
  }

  std::string_view script_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::string_view unsafe_from_here_;         ///< Set once the quoting of the rest cannot be known.
  std::vector<HereDocument> here_documents_;  ///< Whose bodies start at the next line.
  std::vector<HoleContext> holes_;
  std::vector<bool> is_quoted_for_shell_;        ///< For each hole: whether `printf %q` has it.
  std::vector<std::size_t> holes_without_word_;  ///< Their words have not ended yet.
  Uses uses_;
  int braces_ = 0;
  int function_braces_ = 0;  ///< Inside a function: the count of braces at its opening one.
  bool function_follows_ = false;
};

}  // namespace

ScannedScript scan_script(std::string_view script) { return ScriptScanner{script}.scan(); }

}  // namespace muster
