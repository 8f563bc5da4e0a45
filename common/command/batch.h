/// A batch is one task's Item that holds several items: see `ArraySpec::batch`. Pure functions.
#pragma once

#include <cstddef>
#include <vector>

#include <muster/common/job_spec.h>

namespace muster {

/// The job's items have `fields` values each. `item` has no files.
void add_to_batch(Item& batch, Item item, std::size_t fields);

/// The items of a batch, without their files.
std::vector<Item> split_batch(const Item& batch, std::size_t fields);

}  // namespace muster
