// add_finished DIR JOBS TASKS [NAME_PREFIX]: writes that many succeeded jobs, of that many tasks
// each, into the store of a jobtracker that is not running. To run ten million tasks would take an
// hour.
#include <cstdio>
#include <string>

#include "jobtracker/store/sqlite/sqlite_store.h"
#include "tests/jobtracker/store/sample.h"

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) {
    std::fputs("usage: add_finished DIR JOBS TASKS [NAME_PREFIX]\n", stderr);
    return 2;
  }
  muster::jobtracker::SqliteStore store(argv[1]);
  add_finished_jobs(store, std::stoull(argv[2]), std::stoull(argv[3]), 0, argc == 5 ? argv[4] : "");
}
