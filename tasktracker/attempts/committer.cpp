#include "tasktracker/attempts/committer.h"

#include <array>
#include <cstdio>
#include <filesystem>
#include <set>
#include <system_error>

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file_io.h"

namespace muster::tasktracker {
namespace {

void sync_draft(const StagedFile& file) {
  const Descriptor draft{::open(file.path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
  if (!draft) throw_errno("write", file.real_path);
  sync_file(draft.get(), file.real_path);
}

void copy_into_place(const StagedFile& file) {
  // The task may have put a FIFO or a device in the place of either.
  const Descriptor from = FileAccess{}.open(file.path);
  const Descriptor to = open_file(file.real_path, O_WRONLY | O_TRUNC | O_NONBLOCK | O_NOCTTY);
  constexpr std::size_t at_once = 1 << 20;
  for (ssize_t count = 1; count != 0;) {
    // A later attempt removes the staged file of one that it replaces.
    if (::access(file.path.c_str(), F_OK) != 0) throw_errno("read", file.path);
    count = ::sendfile(to.get(), from.get(), nullptr, at_once);
    if (count < 0) throw_errno("write", file.real_path);
  }
  if (struct stat draft{}; ::fstat(from.get(), &draft) == 0) {
    ::futimens(to.get(), std::array{draft.st_atim, draft.st_mtim}.data());  // As a rename would.
  }
  sync_file(to.get(), file.real_path);
}

}  // namespace

Empty SyncDrafts::operator()(FileContext& /*context*/) const {
  for (const StagedFile& file : files) {
    if (file.needs_sync) sync_draft(file);
  }
  return {};
}

Empty CommitFiles::operator()(FileContext& /*context*/) const {
  for (const StagedFile& file : files) {
    if (file.in_place) {
      copy_into_place(file);
    } else if (std::rename(file.path.c_str(), file.real_path.c_str()) != 0) {
      throw_errno("write", file.real_path);
    }
  }
  return {};
}

Empty SyncFolder::operator()(FileContext& /*context*/) const {
  sync_folder(folder);
  return {};
}

Committer::Committer(ipc::RpcService& service, Done done)
    : Endpoint(service, "committer"), done_(std::move(done)) {}

void Committer::commit(AttemptId id, std::vector<StagedFile> files, FileAccess access) {
  run_async(
      [this, each = Commit{id, std::move(files), std::move(access)}] { batch_.push_back(each); });
}

void Committer::remove(std::vector<std::string> attempt_files, FileAccess access) {
  run_async(
      [files = std::move(attempt_files), access = std::move(access)] { access.remove(files); });
}

void Committer::take_step(const std::function<void(const Commit&)>& step) {
  for (Commit& each : std::exchange(batch_, {})) {
    try {
      step(each);
      batch_.push_back(std::move(each));
    } catch (const std::runtime_error& error) {
      done_(each.id, error.what());
    }
  }
}

void Committer::after_batch() {
  take_step([](const Commit& each) { each.access.run(SyncDrafts{{each.files}}); });
  take_step([](const Commit& each) { each.access.run(CommitFiles{{each.files}}); });
  std::set<std::filesystem::path> synced;
  take_step([&synced](const Commit& each) {
    for (const StagedFile& file : each.files) {
      const auto folder = std::filesystem::path{file.real_path}.parent_path();
      if (!synced.contains(folder)) each.access.run(SyncFolder{folder});
      synced.insert(folder);
    }
  });
  for (const Commit& each : std::exchange(batch_, {})) done_(each.id, {});
}

}  // namespace muster::tasktracker
