#include "jobclient/display/spreadsheet.h"

#include "common/text/text.h"
#include "common/text/units.h"

namespace muster::jobclient {
namespace {

bool looks_like_formula(std::string_view text) {
  text = trim(text);
  if (text.starts_with('=') || text.starts_with('@')) return true;
  if (!text.starts_with('-') && !text.starts_with('+')) return false;
  text.remove_prefix(1);
  return text.find_first_of("0123456789.") != 0 || !to_number<double>(text);
}

}  // namespace

std::string spreadsheet_cell(std::string_view text, char separator) {
  // Where the comma is the decimal mark, a spreadsheet splits a CSV at semicolons.
  const bool quoted = text.find_first_of(separator == ',' ? ",;\t\"\r\n" : "\t\"\r\n") != text.npos;
  std::string cell = quoted ? "\"" : "";
  if (looks_like_formula(text)) cell += '\'';
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  if (quoted) cell += '"';
  return cell;
}

}  // namespace muster::jobclient
