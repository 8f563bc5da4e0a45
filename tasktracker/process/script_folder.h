/// An attempt's own folder with the file of its job's script. A RunningAttempt owns it, and it is
/// removed with that.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace muster::tasktracker {

class ScriptFolder {
 public:
  explicit ScriptFolder(const std::string& file_prefix);
  ~ScriptFolder();
  ScriptFolder(const ScriptFolder&) = delete;
  ScriptFolder& operator=(const ScriptFolder&) = delete;

  /// Returns the file's path.
  std::string write(std::string_view script) const;

 private:
  std::filesystem::path path_;
};

}  // namespace muster::tasktracker
