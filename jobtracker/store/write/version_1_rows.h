/// Works out what the rows of version 1 of the store lack. These run inside a transaction.
#pragma once

#include "jobtracker/store/sql/database.h"

namespace muster::jobtracker {

/// Counts the stored bytes of each job and user. It reads every task once.
void count_stored_bytes(Database& database);
/// Fills in the column `jobs.ended`.
void copy_ends_of_jobs(Database& database);

}  // namespace muster::jobtracker
