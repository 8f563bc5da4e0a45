/// Makes the ReusePlan of each task of one job. A pure value, for any thread.
#pragma once

#include <string>
#include <vector>

#include "common/command/command_template.h"
#include "tasktracker/reuse/hash.h"
#include "tasktracker/reuse/reuse_plan.h"

namespace muster::tasktracker {

class ReusePlanner {
 public:
  ReusePlanner(const Program& program, const std::vector<std::string>& fixed_env);

  ReusePlan plan(const Invocation& task, TaskNumber number, const std::string& item,
                 const std::vector<ShippedFile>& own_files) const;

 private:
  ReusePlan common_;
  Hash script_;
  Hash env_;
  Hash folder_;
  Hash streams_;
  Hash files_hash_;
  std::vector<ShippedFile> files_;
};

}  // namespace muster::tasktracker
