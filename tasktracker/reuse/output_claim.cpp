#include "tasktracker/reuse/output_claim.h"

#include <cstdlib>
#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>

#include "tasktracker/reuse/run_record.h"

namespace muster::tasktracker {

std::optional<std::uint64_t> claim_output(const std::string& output, const PathClaimant& claimant) {
  const auto& [job, task] = claimant;
  const std::filesystem::path link = beside_record(output, "claims");
  const std::string of_job = job + ' ';
  std::error_code error;  // Without a claim, the task fails when it writes its record.
  create_directories(link.parent_path(), error);
  const auto is_of_another_job = [&] {
    return !read_symlink(link, error).native().starts_with(of_job) && !error;
  };
  if (is_of_another_job()) {
    // Without the lock, a second task could remove the claim that the first has just made.
    const std::string lock_path = link.parent_path().native() + "-lock";
    const Descriptor lock{::open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)};
    ::flock(lock.get(), LOCK_EX);
    if (is_of_another_job()) remove(link, error);
  }
  create_symlink(of_job + std::to_string(task), link, error);
  const std::string holder = read_symlink(link, error);
  if (!holder.starts_with(of_job) || holder == of_job + std::to_string(task)) return std::nullopt;
  return std::strtoull(&holder[of_job.size()], nullptr, 10);
}

}  // namespace muster::tasktracker
