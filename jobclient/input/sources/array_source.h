/// Gives a job its items, from whichever source the user named.
#pragma once

#include <string>
#include <vector>

#include <muster/common/job_spec.h>

#include "common/options/options.h"
#include "jobclient/input/sources/items.h"

namespace muster::jobclient {

/// The words after `--`, cut at each `:::` and `:::+`.
struct CommandWords {
  struct Group {
    std::vector<std::string> words;
    bool paired = false;  ///< With the group before it, word by word.
  };

  std::vector<std::string> command;
  std::vector<Group> groups;

  static CommandWords split(const std::vector<std::string>& words);
};

/// Whether the job has a source other than `--array`.
bool has_item_source(const OptionValues& options, const CommandWords& words);

/// Returns no items for `--array` or `--pipe`, and for a job of one task. A table's reader looks
/// for the names of its columns in `program`. If `first_lines` is set, it reads `--lines -`.
Items read_items(const OptionValues& options, const CommandWords& words, const Program& program,
                 const std::function<Items()>& first_lines = {});

}  // namespace muster::jobclient
