/// How users' usage is written. A user's record changes whenever one of her attempts begins or
/// ends, and a row for that would slow every commit. So the records of the last few users lie in
/// the Progress, which each commit writes anyway, and go to their table only to make room there.
///
/// All of these run inside a transaction.
#pragma once

#include "jobtracker/store/sql/record_rows.h"

namespace muster::jobtracker {

void write_usage(Database& database, Progress& progress, const UsageRecord& record);
void write_usage_mark(Database& database, const UsageMark& mark);

/// For the records of version 1, which have no stored bytes: counts them for each job and user. It
/// reads every task once.
void count_stored_bytes(Database& database);

}  // namespace muster::jobtracker
