#include "tasktracker/process/job_context.h"

#include <algorithm>
#include <cstdlib>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/command/variables.h"
#include "tasktracker/process/memory_watch.h"

namespace muster::tasktracker {
namespace {

Pipe make_output_pipe() {
  Pipe pipe = make_pipe();
  ::fcntl(pipe.read.get(), F_SETFL, O_NONBLOCK);
  return pipe;
}

}  // namespace

Descriptor sealed_file(std::string_view bytes) {
  Descriptor file{::memfd_create("stdin", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
  if (!file) throw_errno("keep the task's stdin");
  write_all(file.get(), bytes, "the task's stdin");
  ::fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK);
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

JobContext::JobContext(JobSetup setup) : setup_(std::move(setup)) {
  const auto add = [this](int resource, std::optional<std::int64_t> wanted) {
    rlimit limit{};
    if (!wanted || ::getrlimit(resource, &limit) != 0) return;
    const rlim_t soft = std::min(
        *wanted == ProcessSettings::unlimited ? RLIM_INFINITY : static_cast<rlim_t>(*wanted),
        limit.rlim_max);
    if (soft != limit.rlim_cur) limits_.push_back({resource, {soft, limit.rlim_max}});
  };
  add(RLIMIT_STACK, setup_.process.stack_limit);
  add(RLIMIT_NOFILE, setup_.process.open_files_limit);
  add(RLIMIT_CORE, setup_.process.core_limit);

  for (const char* name : {"HOME", "LOGNAME", "SHELL", "USER"}) {
    const char* own = setup_.needs_login ? std::getenv(name) : nullptr;
    if (own != nullptr && std::ranges::count(setup_.env, name, variable_name) == 0) {
      setup_.env.push_back(std::string{name} + '=' + own);
    }
  }
}

Descriptor JobContext::open_input() {
  if (!setup_.stdin_data.empty()) {
    input_ = sealed_file(setup_.stdin_data);
    std::string{}.swap(setup_.stdin_data);
    shrink_footprint();
  }
  if (!input_) return {};
  return open_file("/proc/self/fd/" + std::to_string(input_.get()), O_RDONLY);
}

Pipe JobContext::take_pipe() {
  if (fresh_pipes_.empty()) return make_output_pipe();
  Pipe pipe = std::move(fresh_pipes_.back());
  fresh_pipes_.pop_back();
  return pipe;
}

void JobContext::make_pipes_ahead() noexcept {
  try {
    while (fresh_pipes_.size() < 2) fresh_pipes_.push_back(make_output_pipe());
  } catch (const std::exception&) {
    return;  // The next task meets the error, and reports it.
  }
}

int JobContext::null() {
  if (!null_) null_ = open_file("/dev/null", O_RDWR);
  return null_.get();
}

}  // namespace muster::tasktracker
