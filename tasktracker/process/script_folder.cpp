#include "tasktracker/process/script_folder.h"

#include "common/os/file_io.h"
#include "tasktracker/process/attempt_files.h"

namespace muster::tasktracker {

ScriptFolder::ScriptFolder(const std::string& file_prefix) : path_(script_folder(file_prefix)) {
  if (::mkdir(path_.c_str(), 0700) != 0) throw_errno("make the folder", path_);
}

ScriptFolder::~ScriptFolder() { remove_tree(path_); }

std::string ScriptFolder::write(std::string_view script) const {
  const std::filesystem::path file = path_ / "script";
  write_all(open_file(file, O_WRONLY | O_CREAT | O_EXCL, 0700).get(), script, file);
  return file;
}

}  // namespace muster::tasktracker
