#include "tasktracker/process/file_access.h"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>

#include "tasktracker/process/attempt_error.h"
#include "tasktracker/process/attempt_files.h"

namespace muster::tasktracker {
namespace {

/// Its message already ends with the cause, which std::system_error would add again.
class HelperSystemError : public std::system_error {
 public:
  HelperSystemError(int number, const std::string& message)
      : system_error(number, std::generic_category()), message_(message) {}

  const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;
};

}  // namespace

HelperReply HelperReply::of(const std::exception& error) {
  HelperReply reply{.error = error.what()};
  if (const auto* known = dynamic_cast<const AttemptError*>(&error)) reply.fault = known->fault;
  if (const auto* system = dynamic_cast<const std::system_error*>(&error)) {
    reply.error_number = system->code().value();
  }
  return reply;
}

void HelperReply::check() const {
  if (fault) throw AttemptError(*fault, error);
  if (error_number != 0) throw HelperSystemError(error_number, error);
  if (!error.empty()) throw std::runtime_error(error);
}

Descriptor FileAccess::open(const std::string& path) const {
  Descriptor file = run_for_file(OpenFile{path});
  if (struct stat status{}; ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    errno = EINVAL;
    throw_errno("read", path);
  }
  return file;
}

void FileAccess::remove(std::vector<std::string> paths) const noexcept {
  try {
    run(RemoveFiles{std::move(paths)});
  } catch (const std::exception&) {
    return;  // They go with the user's folder.
  }
}

Empty OpenFile::operator()(FileContext& context) const {
  context.file = open_file(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);  // Opening a FIFO would wait.
  return {};
}

Empty RemoveFiles::operator()(FileContext& /*context*/) const {
  for (const std::string& path : paths) remove_attempt_file(path);
  return {};
}

}  // namespace muster::tasktracker
