/// The tables of squeue and sinfo, whose columns the user gives as `-o '%.18i %j'` or as
/// `-O JobID:18,Name`. Values and pure functions. Bad input throws UsageError.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jobclient/slurm/options.h"

namespace muster::slurm {

struct FieldName {
  char letter = '\0';
  std::string_view names;  ///< For -O, in lower case, with commas between them.
  std::string_view header;
  /// People choose its value, so it must not hold what parts the columns.
  bool is_free_text = false;
};

template <class Row>
struct Field {
  FieldName name;
  std::function<std::string(const Row&)> value;
};

class Columns {
 public:
  /// By `--Format` or `--format`, or else by `otherwise`, which is like the latter.
  Columns(std::vector<FieldName> fields, const Options& given, std::string_view otherwise);

  template <class Row>
  static std::vector<FieldName> names_of(const std::vector<Field<Row>>& fields) {
    std::vector<FieldName> names;
    std::ranges::transform(fields, std::back_inserter(names), &Field<Row>::name);
    return names;
  }

  /// Each column's place among the fields.
  std::vector<std::size_t> fields() const;
  std::size_t field_of(char letter) const;

  std::string header() const;
  /// `value` gives that of a field, by its place.
  std::string line(const std::function<std::string(std::size_t)>& value) const;

 private:
  struct Column {
    std::size_t field = 0;
    std::size_t width = 0;  ///< 0: as wide as its value.
    bool to_the_right = false;
    std::string suffix;
  };

  void read_letters(std::string_view format);
  void read_names(const std::string& format);
  static Column read_width(std::string_view& text);
  std::string join(const std::function<std::string(std::size_t)>& cell) const;

  std::vector<FieldName> fields_;
  std::string prefix_;
  std::vector<Column> columns_;
  std::string separators_;
};

/// One line, with `_` for each of the `separators`.
std::string as_one_field(std::string_view text, std::string_view separators);

/// By the fields of `--sort=-t,i`. Numbers within a value are compared as numbers.
template <class Row>
void sort_rows(std::vector<Row>& rows, const std::vector<Field<Row>>& fields,
               const Columns& columns, Words keys) {
  std::ranges::reverse(keys);
  for (const std::string& key : keys) {
    const auto& value = fields[columns.field_of(key.back())].value;
    const int sign = key.starts_with('-') ? -1 : 1;
    std::vector<std::pair<std::string, Row>> keyed;
    keyed.reserve(rows.size());
    for (Row& row : rows) keyed.emplace_back(value(row), Row{}).second = std::move(row);
    std::ranges::stable_sort(keyed, [sign](const auto& one, const auto& other) {
      return sign * ::strverscmp(one.first.c_str(), other.first.c_str()) < 0;
    });
    std::ranges::transform(keyed, rows.begin(),
                           [](auto& entry) { return std::move(entry.second); });
  }
}

}  // namespace muster::slurm
