// Whatever a job script's #SBATCH lines, they are read, or refused with the number of a line. Those
// after the first command do not count.
#include "jobclient/slurm/batch_script.h"

#include <cstdint>
#include <string>

#include "tests/fuzz/require.h"

/// The input is the script without its first line.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace muster;
  const std::string text = "#!/bin/sh\n" + std::string(reinterpret_cast<const char*>(data), size);
  try {
    const auto script = slurm::BatchScript::of(text + "\ntrue\n", "job.sh");
    const auto longer = slurm::BatchScript::of(script.text + "#SBATCH -J late\n", "job.sh");
    require(script.options().values("job-name") == longer.options().values("job-name"));
  } catch (const UsageError& error) {
    require(std::string_view{error.what()}.starts_with("line "));
  }
  return 0;
}
