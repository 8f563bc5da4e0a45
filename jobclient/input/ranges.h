/// The value of `--array`.
#pragma once

#include <string_view>

#include <muster/common/job_spec.h>

#include "jobclient/input/sources/items.h"

namespace muster::jobclient {

/// Reads `1-100`, `0-99:5` or `1,4,9-12`, in any order, into ascending ranges that each end on one
/// of their own indices. `008-010` keeps its zeros. Throws UsageError.
ArraySpec parse_ranges(std::string_view text);

/// Makes `array` one of items, and returns them: its indices, in order.
Items indices_as_items(ArraySpec& array);

}  // namespace muster::jobclient
