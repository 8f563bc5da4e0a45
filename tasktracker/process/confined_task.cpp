#include "tasktracker/process/confined_task.h"

#include <stdexcept>
#include <system_error>

#include <fmt/core.h>
#include <sys/stat.h>

#include "common/os/file_io.h"
#include "common/text/text.h"
#include "tasktracker/process/paths.h"

namespace muster::tasktracker {

bool is_visible(const ConfinedView& view, const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path real = weakly_canonical(path, error);
  return lies_in_any(real, view.read_only) || lies_in_any(real, view.writable);
}

void check_output_is_shared(const ConfinedView& view, const std::filesystem::path& file) {
  std::error_code error;
  if (file.empty() || lies_in_any(file, view.writable) || is_character_file(file, error)) return;
  throw std::runtime_error(
      fmt::format("cannot write {}: it is not in a folder that is shared for writing",
                  printable(file.native())));
}

std::string confinement_advice(const ConfinedView& view, const AttemptResult& result,
                               const std::string& unshared_folder) {
  std::string advice;
  if (!unshared_folder.empty()) {
    advice = fmt::format("it ran confined, in an empty read-only folder, since {} is not shared",
                         printable(unshared_folder));
  } else if (!result.command_started) {
    advice = "it is confined to the system's folders and those that are shared";
  }
  if (!advice.empty()) {
    advice +=
        ". Send files with --file and get them back with --collect, ask for `tasktracker --share "
        "PATH` or for an account (`admin set-user --os-user`), or start a tasktracker of your own";
  }
  if (view.network || !result.command_started) return advice;
  if (advice.empty()) return "it ran confined, with no network (see `tasktracker --share-network`)";
  return advice + ". It had no network either";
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
