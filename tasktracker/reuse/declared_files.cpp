#include "tasktracker/reuse/declared_files.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include "common/text/text.h"
#include "tasktracker/reuse/reuse_planner.h"

namespace muster::tasktracker {
namespace {

std::vector<std::string> matches_of(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner{&found, ::globfree};
  if (::glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) return {};
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

/// Both are sorted by path.
std::string why_inputs_differ(const std::vector<FileStamp>& earlier,
                              const std::vector<FileStamp>& now) {
  const auto [old, present] = std::ranges::mismatch(earlier, now, [](const auto& a, const auto& b) {
    return a.path == b.path && is_unchanged(a, b);
  });
  if (old == earlier.end() && present == now.end()) return {};
  if (present == now.end() || (old != earlier.end() && old->path < present->path)) {
    return fmt::format("{} is no longer among its inputs", quote(old->path));
  }
  const bool is_new = old == earlier.end() || old->path != present->path;
  return fmt::format("its input {} {}", quote(present->path), is_new ? "is new" : "has changed");
}

}  // namespace

DeclaredFiles::DeclaredFiles(ReusePlan plan)
    : plan_(std::move(plan)), run_{.fingerprint = plan_.fingerprint} {
  for (const std::string& need : plan_.needs) stamp_inputs(need);
  std::ranges::sort(run_.inputs, {}, &FileStamp::path);
  if (plan_.creates.empty()) return;
  record_path_ = record_path_of(plan_.creates.front());
  earlier_ = read_run_record(record_path_);
}

void DeclaredFiles::stamp_inputs(const std::string& need) {
  FileStamp input = stamp_file(need, plan_.creates);
  if (input.kind != FileKind::missing) {
    // A file that the task changes in place counts as its output.
    if (!std::ranges::binary_search(plan_.creates, need)) run_.inputs.push_back(std::move(input));
    return;
  }
  const std::size_t before = run_.inputs.size();
  for (const std::string& match : matches_of(need)) {
    if (!is_among(match, plan_.creates)) run_.inputs.push_back(stamp_file(match, plan_.creates));
  }
  if (run_.inputs.size() > before) return;
  throw std::runtime_error(fmt::format("its input {} is missing", quote(need)));
}

std::string DeclaredFiles::claim_outputs() const {
  if (plan_.job.empty()) return {};
  for (const std::string& path : plan_.creates) {
    if (const auto other = claim_output(path, plan_.job, plan_.task)) {
      return fmt::format("task {} creates the same file, {}; give each its own", *other,
                         quote(path));
    }
  }
  return {};
}

std::string DeclaredFiles::why_stale() const {
  if (plan_.creates.empty()) return "it has no --creates";
  if (plan_.force) return "it has --force";
  if (!earlier_) return fmt::format("no earlier run has made {}", quote(plan_.creates.front()));
  if (!earlier_->record.succeeded) return "its last run did not succeed";
  const std::string difference = why_command_differs();
  return difference.empty() ? why_files_differ() : difference;
}

std::string DeclaredFiles::why_command_differs() const {
  const Fingerprint& old = earlier_.value().record.fingerprint;
  const Fingerprint& now = plan_.fingerprint;
  if (old.command != now.command) return "its command has changed";
  if (old.env != now.env) return "its --env has changed";
  if (old.folder != now.folder) return "its folder has changed";
  if (old.streams != now.streams) return "its --stdin or --stdout has changed";
  if (old.shipped_files != now.shipped_files) return "its shipped files have changed";
  if (old.item != 0 && old.item != now.item) return "its item has changed";
  if (old.task != 0 && old.task != now.task) return "its number has changed";
  return {};
}

std::string DeclaredFiles::why_files_differ() const {
  const RunRecord& old = earlier_.value().record;
  if (!std::ranges::equal(old.outputs, plan_.creates, {}, &FileStamp::path)) {
    return "its --creates have changed";
  }
  for (const FileStamp& output : old.outputs) {
    const FileStamp now = stamp_file(output.path);
    if (is_unchanged(output, now)) continue;
    return fmt::format("its output {} {}", quote(output.path),
                       now.kind == FileKind::missing ? "is missing" : "has changed");
  }
  for (const FileStamp& program : old.programs) {
    if (is_unchanged(program, stamp_file(program.path))) continue;
    return fmt::format("its program {} has changed", quote(program.path));
  }
  return why_inputs_differ(old.inputs, run_.inputs);
}

void DeclaredFiles::replay_stdout(const ByteSink& sink) const {
  const StoredRun& run = earlier_.value();
  if (run.record.stdout_size > 0) copy_to(sink, run.file, run.stdout_at, record_path_);
}

void DeclaredFiles::stamp_programs() {
  bool reads_item = plan_.command_reads_item;
  bool reads_task = plan_.command_reads_task;
  for (const std::string& word : plan_.programs) {
    std::error_code error;
    const bool is_program = std::filesystem::is_regular_file(word, error) &&
                            (is_script_name(word) || ::access(word.c_str(), X_OK) == 0);
    if (!is_program || is_among(word, plan_.creates)) continue;
    const std::string text = take_sample(run_.programs.emplace_back(stamp_file(word)));
    reads_item |= text.find("MUSTER_ITEM") != std::string::npos;
    reads_task |= text.find("MUSTER_TASK") != std::string::npos;
  }
  if (!reads_item) run_.fingerprint.item = 0;
  if (!reads_task) run_.fingerprint.task = 0;
}

const FileStamp* DeclaredFiles::earlier_output(const std::string& path) const {
  if (!earlier_) return nullptr;
  const auto found = std::ranges::find(earlier_->record.outputs, path, &FileStamp::path);
  return found == earlier_->record.outputs.end() ? nullptr : &*found;
}

/// A file that was there before any run, or has been edited since a success, is somebody's own.
bool DeclaredFiles::is_left_over(const FileStamp& output) const {
  const FileStamp* known = earlier_output(output.path);
  return known != nullptr && is_unchanged(*known, output) == earlier_.value().record.succeeded;
}

void DeclaredFiles::begin_run(const Staged& staged) {
  if (plan_.creates.empty()) return;
  folder_ = open_file(".", O_PATH);
  stamp_programs();
  for (FileStamp& input : run_.inputs) take_sample(input);
  for (const std::string& path : plan_.creates) {
    FileStamp output = stamp_file(path);
    if (output.kind == FileKind::file && is_left_over(output) && staged(path) == path &&
        !is_among(path, plan_.needs) && ::unlink(path.c_str()) == 0) {
      output = {path};
    }
    take_sample(output);
    run_.outputs.push_back(std::move(output));
    if (const auto folder = std::filesystem::path{path}.parent_path(); !folder.empty()) {
      make_folder(folder);
    }
  }
  write_run_record(record_path_, {.outputs = run_.outputs});
}

FileStamp DeclaredFiles::stamp_output(const FileStamp& before, const std::string& file) const {
  FileStamp output = stamp_file(file);
  if (output.kind == FileKind::missing) {
    throw std::runtime_error(fmt::format("it did not create {}", quote(before.path)));
  }
  const bool is_untouched = output.kind == before.kind && output.size == before.size &&
                            output.modified == before.modified &&
                            output.status_changed == before.status_changed;
  // Folders are never removed, so one that the last success made may need no change.
  const bool is_good_folder =
      output.kind == FileKind::folder &&
      (output.size == 0 || (is_left_over(output) && earlier_.value().record.succeeded));
  if (is_untouched && !is_good_folder && !is_among(before.path, plan_.needs)) {
    throw std::runtime_error(fmt::format(
        "it did not write {}, which was there before; remove that, or have the command touch it",
        quote(before.path)));
  }
  take_sample(output);
  if (const Descriptor opened{::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)}) {
    ::fdatasync(opened.get());  // After a power cut, no record may vouch for bytes that were lost.
  }
  output.path = before.path;
  return output;
}

void DeclaredFiles::end_run(const Staged& staged, std::uint64_t stdout_size,
                            const std::function<void(const ByteSink&)>& print_stdout) {
  if (plan_.creates.empty()) return;
  if (::fchdir(folder_.get()) != 0) throw_errno("enter the working folder");
  for (FileStamp& output : run_.outputs) output = stamp_output(output, staged(output.path));
  run_.succeeded = true;
  run_.stdout_size = stdout_size;
  const Descriptor file = write_run_record(record_path_, run_);
  print_stdout([&](std::string_view bytes) { write_all(file.get(), bytes, record_path_); });
}

}  // namespace muster::tasktracker
