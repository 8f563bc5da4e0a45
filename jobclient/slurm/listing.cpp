#include "jobclient/slurm/listing.h"

#include <cctype>

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/units.h"

namespace muster::slurm {
namespace {

constexpr std::size_t default_width = 20;
constexpr std::size_t widest_column = 4096;

}  // namespace

Columns::Columns(std::vector<FieldName> fields, const Options& given, std::string_view otherwise)
    : fields_(std::move(fields)) {
  if (given.has("Format")) {
    read_names(given.text("Format"));
  } else {
    read_letters(given.has("format") ? given.text("format") : std::string{otherwise});
  }
  for (std::size_t place = 0; place + 1 < columns_.size(); ++place) {
    separators_ += columns_[place].suffix + (columns_[place].width > 0 ? " " : "");
  }
  std::erase_if(separators_,
                [](unsigned char mark) { return std::isalnum(mark) != 0 || mark > 127; });
}

Columns::Column Columns::read_width(std::string_view& text) {
  Column column{.to_the_right = text.starts_with('.')};
  text.remove_prefix(text.starts_with('.') || text.starts_with('-') ? 1 : 0);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789#"));
  column.width = std::min(to_number<std::size_t>(digits).value_or(0), widest_column);
  text.remove_prefix(digits.size());
  return column;
}

void Columns::read_letters(std::string_view format) {
  if (format == "%all") {
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      if (fields_[field].letter != '\0') columns_.push_back({.field = field, .suffix = "|"});
    }
    return columns_.back().suffix.clear();
  }
  while (!format.empty()) {
    const bool is_text = !format.starts_with('%') || format.starts_with("%%");
    if (is_text) (columns_.empty() ? prefix_ : columns_.back().suffix) += format.front();
    format.remove_prefix(format.starts_with("%%") ? 2 : 1);
    if (is_text) continue;
    Column& column = columns_.emplace_back(read_width(format));
    column.field = field_of(format.empty() ? ' ' : format.front());
    format.remove_prefix(1);
  }
}

void Columns::read_names(const std::string& format) {
  for_each_piece(format, ',', [this](std::string_view entry) {
    const std::size_t colon = entry.find(':');
    const std::string name = lower_case(entry.substr(0, colon));
    const auto field = std::ranges::find_if(fields_, [&name](const FieldName& one) {
      return std::ranges::count(split(one.names), name) > 0;
    });
    if (field == fields_.end())
      throw UsageError("Invalid format specification: " + printable(entry));
    std::string_view rest = colon == entry.npos ? "" : entry.substr(colon + 1);
    Column& column = columns_.emplace_back(read_width(rest));
    column.field = static_cast<std::size_t>(field - fields_.begin());
    column.suffix = rest;
    if (colon == entry.npos) column.width = default_width;
  });
}

std::size_t Columns::field_of(char letter) const {
  const auto field = std::ranges::find(fields_, letter, &FieldName::letter);
  if (field == fields_.end())
    throw UsageError("Invalid format specification: " + printable({&letter, 1}));
  return static_cast<std::size_t>(field - fields_.begin());
}

std::vector<std::size_t> Columns::fields() const {
  std::vector<std::size_t> places;
  std::ranges::transform(columns_, std::back_inserter(places), &Column::field);
  return places;
}

std::string Columns::join(const std::function<std::string(std::size_t)>& cell) const {
  std::string text = prefix_;
  for (const auto& [field, width, to_the_right, suffix] : columns_) {
    text += width == 0 ? cell(field)
                       : fmt::format(fmt::runtime(to_the_right ? "{0:>{1}.{1}}" : "{0:<{1}.{1}}"),
                                     cell(field), width);
    text += suffix;
  }
  return text + '\n';
}

std::string Columns::header() const {
  return join([this](std::size_t field) { return std::string{fields_[field].header}; });
}

std::string Columns::line(const std::function<std::string(std::size_t)>& value) const {
  return join([&](std::size_t field) {
    return as_one_field(value(field), fields_[field].is_free_text ? separators_ : "");
  });
}

std::string as_one_field(std::string_view text, std::string_view separators) {
  std::string field = printable(text);
  const auto parts = [separators](char mark) { return separators.find(mark) != separators.npos; };
  std::ranges::replace_if(field, parts, parts('_') ? '?' : '_');
  return field;
}

}  // namespace muster::slurm
