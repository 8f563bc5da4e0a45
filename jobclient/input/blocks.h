/// `--pipe`: cuts a job's stdin at line ends into blocks, which are shipped as files. Input that is
/// no regular file is first copied to a temporary one, so none of it is held in memory.
#pragma once

#include "common/options/options.h"
#include "jobclient/input/job_input.h"

namespace muster::jobclient {

/// An item for each block of the file at `path`, or if that is empty of this process's stdin. The
/// blocks can be shipped for as long as the result lives. Throws UsageError.
Items read_blocks(const OptionValues& options, std::string path, const DescribePart& describe);

/// Throws UsageError if the command has a placeholder for an item, which a block is not.
void refuse_item_of_block(const JobSpec& spec);

}  // namespace muster::jobclient
