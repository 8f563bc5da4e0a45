/// Users' text as a cell of a file that spreadsheets open. A pure function.
#pragma once

#include <string>
#include <string_view>

namespace muster::jobclient {

/// Puts `'` before text that a spreadsheet would run as a formula, but not before a number, and
/// encloses the cell in quotes as RFC 4180 asks.
std::string spreadsheet_cell(std::string_view text, char separator);

}  // namespace muster::jobclient
