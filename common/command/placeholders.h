/// The placeholder language of array jobs: `{}`, `{#}`, `{2}`, `{column}`, and the path forms
/// `{.}`, `{/}`, `{//}` and `{/.}` of each. Pure values and functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <muster/common/ids.h>
#include <muster/common/job_spec.h>

namespace muster {

/// Only the tasks of an array have placeholders.
inline bool is_array(const ArraySpec& array) { return array.has_items() || !array.ranges.empty(); }

/// An index of `--array` as an item: see `ArraySpec::digits`.
std::string index_text(TaskNumber index, std::uint32_t digits);

struct Placeholder {
  enum class Source : std::uint8_t { task_number, item, field };
  enum class Form : std::uint8_t { whole, no_extension, file_name, folder, stem };

  Source source = Source::item;
  std::size_t field = 0;  ///< An index into `ArraySpec::fields`.
  Form form = Form::whole;
  std::uint32_t digits = 0;  ///< The least that a task's number is written with.

  auto operator<=>(const Placeholder&) const = default;

  [[nodiscard]] std::string value(TaskNumber task, const Item& item) const;
};

/// A text cut into literal pieces and placeholders.
using Pattern = std::vector<std::variant<std::string, Placeholder>>;

/// Knows which placeholders the tasks of one array have.
class PlaceholderParser {
 public:
  explicit PlaceholderParser(const ArraySpec& array);

  /// Throws UsageError for what can only be a misspelt placeholder.
  [[nodiscard]] Pattern parse(std::string_view text) const;

 private:
  [[nodiscard]] std::optional<Placeholder> find(std::string_view name) const;
  [[nodiscard]] std::optional<std::size_t> find_field(std::string_view name) const;
  [[nodiscard]] bool looks_like_placeholder(std::string_view name, bool starts_word) const;
  [[noreturn]] void refuse(std::string_view name) const;

  bool is_array_;
  bool has_items_;
  std::uint32_t digits_;
  bool has_names_ = false;
  bool has_spaced_names_ = false;
  bool has_units_ = false;
  std::vector<std::string> fields_;
  std::multimap<std::string, std::size_t> fields_by_key_;  ///< By their names in lower case.
};

/// Every text of `program` in which a placeholder may stand.
std::vector<std::string_view> placeholder_texts(const Program& program);

/// What those texts hold between braces, whether or not an array has it. A table's reader finds its
/// header by these.
std::vector<std::string> braced_names(const Program& program);

/// `ArraySpec::fields` for an open job whose first items are yet to come: every name in `program`
/// that could be a column or a group.
std::vector<std::string> presumed_fields(const Program& program);

/// `name` without the path form at its end, if any: "file" for "file/.".
std::string_view without_path_form(std::string_view name);

bool has_placeholder(const Pattern& pattern);

/// Whether it has one for an item or its values, and not only for the task's number.
bool has_item_placeholder(const Pattern& pattern);

}  // namespace muster
