/// Contents for stores under test, and a way to see all that a store holds.
#pragma once

#include <cstdint>
#include <string>

#include "jobtracker/store/write/store.h"

namespace muster::jobtracker {

ClusterRecord sample_cluster();

/// Every kind of record, with no field left at its default throughout. Job 1 has items and has
/// failed; 2 runs and follows 1 task by task; 3 waits for 2; 2 and 3 share an environment; item
/// list 2 is unclaimed.
Changes sample_changes();

/// Both, and then a job that is forgotten and stays in the trash.
void fill_with_sample(Store& store);

/// Undoes what a restore of that changes on purpose.
void give_identity_of_sample(Store& store);

/// Adds jobs whose tasks have all succeeded, each with this much output, to a store that has its
/// cluster. Far quicker than running them. With a `prefix`, each is named by that and its id.
/// Returns the last.
JobId add_finished_jobs(Store& store, std::uint64_t jobs, std::uint64_t tasks,
                        std::size_t output_bytes = 0, const std::string& prefix = {});

/// As text, read by every way that the interface has.
std::string everything_in(Store& store);

void empty_the_trash(Store& store);

}  // namespace muster::jobtracker
