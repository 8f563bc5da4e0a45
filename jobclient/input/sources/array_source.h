/// Gives a job its items, from whichever source the user named.
#pragma once

#include <string>
#include <vector>

#include <muster/common/job_spec.h>

#include "common/options/options.h"
#include "jobclient/input/sources/items.h"

namespace muster::jobclient {

/// The words after `--`, cut at each `:::`.
struct CommandWords {
  std::vector<std::string> command;
  std::vector<std::vector<std::string>> groups;

  static CommandWords split(const std::vector<std::string>& words);
};

/// Returns no items for `--array`, and for a job of one task. A table's reader looks for the names
/// of its columns in `program`. If `first_lines` is set, it stands in for reading `--lines -`.
Items read_items(const OptionValues& options, const CommandWords& words, const Program& program,
                 const std::function<Items()>& first_lines = {});

}  // namespace muster::jobclient
