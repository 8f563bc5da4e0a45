/// Checks a job's `--creates`, `--needs` and `--force`. Pure.
#pragma once

#include <muster/common/job_spec.h>

namespace muster {

/// Throws UsageError.
void check_declared_files(const JobSpec& spec);

}  // namespace muster
