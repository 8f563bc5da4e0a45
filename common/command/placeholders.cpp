#include "common/command/placeholders.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster {
namespace {

using Form = Placeholder::Form;
using Source = Placeholder::Source;

// "/." comes before "." and "//" before "/", which they end in.
constexpr std::array<std::pair<std::string_view, Form>, 4> path_forms{
    {{"/.", Form::stem}, {"//", Form::folder}, {"/", Form::file_name}, {".", Form::no_extension}}};

std::pair<std::string_view, Form> split_path_form(std::string_view name) {
  for (const auto& [suffix, form] : path_forms) {
    if (name.ends_with(suffix)) return {name.substr(0, name.size() - suffix.size()), form};
  }
  return {name, Form::whole};
}

std::string_view without_extension(std::string_view path) {
  const auto last = path.find_last_of("./");
  return last != std::string_view::npos && path[last] == '.' ? path.substr(0, last) : path;
}

/// As dirname(1) has it.
std::string_view folder_part(std::string_view path) {
  const auto cut_slashes = [&] { path = path.substr(0, path.find_last_not_of('/') + 1); };
  const std::string_view root = path.starts_with('/') ? "/" : ".";
  cut_slashes();
  path.remove_suffix(base_name(path).size());
  cut_slashes();
  return path.empty() ? root : path;
}

std::string_view apply_form(Form form, std::string_view value) {
  switch (form) {
    case Form::whole:
      break;
    case Form::no_extension:
      return without_extension(value);
    case Form::file_name:
      return base_name(value);
    case Form::folder:
      return folder_part(value);
    case Form::stem:
      return without_extension(base_name(value));
  }
  return value;
}

bool is_numeral(std::string_view name) { return !name.empty() && is_all_digits(name); }

/// What a column's name holds if it gives a unit: "dose (mg/kg)".
constexpr std::string_view unit_marks = "()/%";

/// GNU parallel's number of the slot, which Muster lacks.
constexpr std::string_view slot_name = "%";

/// One word or several, as columns are named and as programs seldom put between braces.
bool is_phrase(std::string_view name) {
  const auto is_letter = [](unsigned char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c >= 0x80;
  };
  const auto belongs = [&](unsigned char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '-' || c == '.' || c == ' ' ||
           unit_marks.find(static_cast<char>(c)) != std::string_view::npos;
  };
  return !name.empty() && is_letter(name.front()) && name.back() != ' ' &&
         name.find("..") == std::string_view::npos && std::ranges::all_of(name, belongs);
}

/// A pair of braces with no other brace inside.
struct Braces {
  std::size_t open = 0;
  std::size_t end = 0;
  std::string_view name;
  bool doubled = false;
};

std::optional<Braces> next_braces(std::string_view text, std::size_t from) {
  for (auto open = text.find('{', from); open != std::string_view::npos;) {
    const auto close = text.find_first_of("{}", open + 1);
    if (close == std::string_view::npos) break;
    const auto before = text.substr(0, open);
    if (text[close] == '}' && !before.ends_with('$')) {
      const bool doubled = before.ends_with('{') && text.substr(close).starts_with("}}");
      if (!doubled || !before.ends_with("${")) {
        return Braces{open, close + 1, text.substr(open + 1, close - open - 1), doubled};
      }
    }
    open = text.find('{', close);
  }
  return std::nullopt;
}

void append_literal(Pattern& pattern, std::string_view text) {
  if (text.empty()) return;
  if (pattern.empty() || !std::holds_alternative<std::string>(pattern.back())) {
    pattern.emplace_back(std::string{});
  }
  std::get<std::string>(pattern.back()) += text;
}

}  // namespace

std::string index_text(TaskNumber index, std::uint32_t digits) {
  return fmt::format("{:0{}}", index, digits);
}

std::string Placeholder::value(TaskNumber task, const Item& item) const {
  if (source == Source::task_number) return std::string{apply_form(form, index_text(task, digits))};
  if (source == Source::item) return std::string{apply_form(form, item.text)};
  return field < item.values.size() ? std::string{apply_form(form, item.values[field])} : "";
}

PlaceholderParser::PlaceholderParser(const ArraySpec& array)
    : is_array_(is_array(array)),
      has_items_(array.has_items()),
      digits_(array.digits),
      fields_(array.fields) {
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    has_names_ |= fields_[i] != std::to_string(i + 1);
    has_spaced_names_ |= fields_[i].find(' ') != std::string::npos;
    has_units_ |= fields_[i].find_first_of(unit_marks) != std::string::npos;
    fields_by_key_.emplace(lower_case(fields_[i]), i);
  }
}

Pattern PlaceholderParser::parse(std::string_view text) const {
  Pattern pattern;
  std::size_t done = 0;
  for (auto braces = next_braces(text, 0); is_array_ && braces;
       braces = next_braces(text, braces->end)) {
    const auto placeholder = find(braces->name);
    const auto name = without_path_form(braces->name);
    if (braces->doubled) {
      const bool reserved =
          is_numeral(name) || braces->name == slot_name || (has_names_ && is_phrase(name));
      if (!placeholder && !reserved) continue;
      append_literal(pattern, text.substr(done, braces->open - 1 - done));
      append_literal(pattern, text.substr(braces->open, braces->end - braces->open));
      done = braces->end + 1;
    } else if (placeholder) {
      const bool has_groups = fields_.size() > 1 && !has_names_;
      if (has_groups && name.empty() && placeholder->form != Form::whole) {
        throw UsageError(
            fmt::format("with several ::: groups, {{{0}}} must say which: {{1{0}}}", braces->name));
      }
      append_literal(pattern, text.substr(done, braces->open - done));
      pattern.emplace_back(*placeholder);
      done = braces->end;
    } else if (braces->name == slot_name) {
      throw UsageError(
          "there is no {%}: to give each task a GPU or another unit of its own, use --resource. "
          "Write {{%}} for a literal {%}");
    } else if (looks_like_placeholder(name, braces->open == 0 || text[braces->open - 1] == ' ')) {
      refuse(braces->name);
    }
  }
  append_literal(pattern, text.substr(done));
  return pattern;
}

std::optional<Placeholder> PlaceholderParser::find(std::string_view name) const {
  if (name == "#") return Placeholder{.source = Source::task_number};
  const auto [base, form] = split_path_form(name);
  if (base.empty() || (base == "1" && has_items_ && fields_.empty())) {
    return Placeholder{
        .source = has_items_ ? Source::item : Source::task_number, .form = form, .digits = digits_};
  }
  // A column may itself end in what looks like a path form: "No.".
  if (const auto field = find_field(name)) return Placeholder{Source::field, *field};
  if (const auto field = find_field(base)) return Placeholder{Source::field, *field, form};
  return std::nullopt;
}

std::optional<std::size_t> PlaceholderParser::find_field(std::string_view name) const {
  const auto [first, last] = fields_by_key_.equal_range(lower_case(name));
  if (first == last) return std::nullopt;
  if (std::next(first) == last) return first->second;
  const auto is_exact = [&](const auto& entry) { return fields_[entry.second] == name; };
  if (std::count_if(first, last, is_exact) == 1) return std::find_if(first, last, is_exact)->second;
  throw UsageError(fmt::format("{{{}}} is ambiguous: there is both {} and {}; rename one",
                               printable(name), quote(fields_[first->second]),
                               quote(fields_[std::next(first)->second])));
}

bool PlaceholderParser::looks_like_placeholder(std::string_view name, bool starts_word) const {
  // In the middle of a word, {4} is more likely to be a regular expression's repetition.
  if (is_numeral(name)) return has_items_ && starts_word && name != "0";
  // And {print x} and {f(x)} are awk, unless the table names its columns in that style.
  return has_names_ && is_phrase(name) &&
         (has_units_ || name.find_first_of(unit_marks) == std::string_view::npos) &&
         (has_spaced_names_ || name.find(' ') == std::string_view::npos);
}

void PlaceholderParser::refuse(std::string_view name) const {
  constexpr std::size_t most_shown = 50;
  std::string known = fields_.empty() ? "{}, {1}" : "{}";
  for (std::size_t i = 0; i < std::min(fields_.size(), most_shown); ++i) {
    if (!fields_[i].empty()) known += ", {" + printable(fields_[i]) + "}";
  }
  if (fields_.size() > most_shown) known += ", ...";
  if (!std::ranges::all_of(fields_, is_utf8)) known += " (save the file as UTF-8)";
  throw UsageError(fmt::format(
      "unknown placeholder {{{0}}}: this job has {1}. Write {{{{{0}}}}} for a literal {{{0}}}",
      printable(name), known));
}

std::vector<std::string_view> placeholder_texts(const Program& program) {
  std::vector<std::string_view> texts{program.task_cwd, program.log_path, program.stdin_path,
                                      program.stdout_path, program.stderr_path};
  for (const auto* list :
       {&program.command, &program.collect, &program.task_env, &program.creates, &program.needs}) {
    texts.insert(texts.end(), list->begin(), list->end());
  }
  return texts;
}

std::vector<std::string> braced_names(const Program& program) {
  std::vector<std::string> names;
  for (const std::string_view text : placeholder_texts(program)) {
    for (auto braces = next_braces(text, 0); braces; braces = next_braces(text, braces->end)) {
      if (braces->doubled || braces->name == "#") continue;
      if (!without_path_form(braces->name).empty()) names.emplace_back(braces->name);
    }
  }
  return names;
}

std::vector<std::string> presumed_fields(const Program& program) {
  std::vector<std::string> fields;
  for (const std::string& braced : braced_names(program)) {
    const std::string_view name = without_path_form(braced);
    if ((is_numeral(name) || is_phrase(name)) && std::ranges::count(fields, name) == 0) {
      fields.emplace_back(name);
    }
  }
  if (fields == std::vector<std::string>{"1"}) fields.clear();  // It also stands for a line.
  return fields;
}

std::string_view without_path_form(std::string_view name) { return split_path_form(name).first; }

bool has_placeholder(const Pattern& pattern) {
  return std::ranges::any_of(
      pattern, [](const auto& piece) { return std::holds_alternative<Placeholder>(piece); });
}

bool has_item_placeholder(const Pattern& pattern) {
  return std::ranges::any_of(pattern, [](const auto& piece) {
    const auto* placeholder = std::get_if<Placeholder>(&piece);
    return placeholder != nullptr && placeholder->source != Source::task_number;
  });
}

}  // namespace muster
