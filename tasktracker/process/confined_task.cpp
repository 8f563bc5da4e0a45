#include "tasktracker/process/confined_task.h"

#include <stdexcept>
#include <system_error>

#include <fmt/core.h>
#include <sys/stat.h>

#include "common/os/file_io.h"
#include "common/os/paths.h"
#include "common/text/text.h"

namespace muster::tasktracker {

bool is_visible(const ConfinedView& view, const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path real = weakly_canonical(path, error);
  return lies_in_any(real, view.read_only) || lies_in_any(real, view.writable);
}

void check_output_is_shared(const ConfinedView& view, const std::filesystem::path& file) {
  std::error_code error;
  if (file.empty() || lies_in_any(file, view.writable) || is_character_file(file, error)) return;
  const std::filesystem::path as_typed =
      lies_in(file, empty_folder_path) ? file.lexically_relative(empty_folder_path) : file;
  throw std::runtime_error(
      fmt::format("cannot write {}: it is not in a folder that is shared for writing",
                  printable(as_typed.native())));
}

std::string confinement_advice(const ConfinedView& view, const AttemptResult& result,
                               const std::string& unshared_folder) {
  constexpr const char* ways_out =
      "Use --file and --collect, ask for `tasktracker --share PATH` or an account (--os-user), or "
      "start a tasktracker of your own";
  if (!unshared_folder.empty()) {
    return fmt::format("it ran confined, in an empty read-only folder, since {} is not shared. {}",
                       printable(unshared_folder), ways_out);
  }
  if (!result.command_started) return fmt::format("it is confined to shared folders. {}", ways_out);
  return fmt::format("it ran confined, with only shared folders{}",
                     view.network ? "" : " and no network");
}

void empty_private_folders() {
  for (const char* folder : {private_tmp_path, private_shm_path}) {
    std::error_code error;
    std::filesystem::directory_iterator entry{folder, error};
    if (error && ::chmod(folder, S_IRWXU) == 0)
      entry = std::filesystem::directory_iterator{folder, error};
    for (; entry != end(entry); entry.increment(error)) remove_tree(entry->path());
  }
}

}  // namespace muster::tasktracker
