#include "jobtracker/core/operations/folder_choice.h"

#include <fmt/core.h>

#include "common/command/variables.h"
#include "common/text/text.h"

namespace muster::jobtracker {

FolderChoice choose_folders(const TrackerPool& pool, Shape shape, const JobSpec& spec,
                            const std::vector<std::string>& shared_env) {
  const Program& program = spec.program;
  FolderChoice choice;
  if (shape.owner.admin || pool.count_suited(shape) == 0) return choice;
  const auto require = [&](const std::string& folder, std::string_view otherwise) {
    if (!folder.starts_with('/')) return;
    shape.folders.push_back(folder);
    if (pool.count_suited(shape) > 0) return;
    shape.folders.pop_back();
    choice.warning += fmt::format("{} {} is not shared with them, so {}",
                                  choice.warning.empty() ? "its tasks run confined:" : ";",
                                  printable(folder), otherwise);
  };
  if (spec.array.calls ||
      (program.files.empty() && program.collect.empty() && !program.map_reduce)) {
    require(program.resolved_cwd.empty() ? program.cwd : program.resolved_cwd,
            "they start in an empty, read-only folder");
  }
  for (const auto* env : {&shared_env, &program.env}) {
    for (const std::string& entry : *env) {
      if (!matches_any(variable_name(entry), {"VIRTUAL_ENV", "CONDA_PREFIX"})) continue;
      require(entry.substr(entry.find('=') + 1),
              "they do not get the programs of that environment");
    }
  }
  choice.required = std::move(shape.folders);
  return choice;
}

}  // namespace muster::jobtracker
