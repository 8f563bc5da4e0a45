/// How users' usage is written. A user's record changes whenever one of her attempts begins or
/// ends, and a row for that would slow every commit. So the records of the last few users lie in
/// the Progress, which each commit writes anyway, and go to their table only to make room there.
///
/// All of these run inside a transaction.
#pragma once

#include "jobtracker/store/sql/record_rows.h"

namespace muster::jobtracker {

void write_usage(Database& database, Progress& progress, const UsageRecord& record);
/// As write_usage(), but straight into the table.
void write_usage_row(Database& database, const UsageRecord& record);
void write_usage_mark(Database& database, const UsageMark& mark);

}  // namespace muster::jobtracker
