/// A task's item as named columns, for `results`: the cells of a table's row, the members of a JSON
/// object, or the words of several `:::` groups. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <muster/common/job_queries.h>

#include "jobclient/input/sources/json_value.h"

namespace muster::jobclient {

/// An object, or none for an item that has no parts. `fields` are those of the task's job.
std::optional<JsonValue> item_columns(const TaskResult& result,
                                      const std::vector<std::string>& fields);

/// A heading for each of `names`. One that is `taken`, in any letter case, gets `item.` in front.
std::vector<std::string> distinct_headings(const std::vector<std::string>& names,
                                           const std::vector<std::string>& taken);

}  // namespace muster::jobclient
