#include "tasktracker/reuse/declared_files.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <glob.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/text/text.h"

namespace muster::tasktracker {
namespace {

/// glob(3) takes `**` for `*`. Here every `*` of such a pattern passes slashes, which finds no
/// fewer.
std::vector<std::string> deep_matches_of(const std::string& pattern) {
  const std::string folder =
      pattern.substr(0, pattern.rfind('/', pattern.find_first_of("*?[")) + 1);
  const std::string flat = boost::replace_all_copy(pattern.substr(folder.size()), "**/", "*");
  std::vector<std::string> found;
  for_each_file(folder + '.', [&](const std::filesystem::path& path, const struct stat& /*file*/) {
    const std::string name = path.native().substr(folder.size() + 2);
    if (::fnmatch(flat.c_str(), name.c_str(), 0) == 0) found.push_back(folder + name);
  });
  return found;
}

std::vector<std::string> matches_of(const std::string& pattern) {
  if (pattern.find("**") != std::string::npos) return deep_matches_of(pattern);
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
  if (!plan_.claimant) return {};
  for (const std::string& path : plan_.creates) {
    if (const auto other = claim_output(path, *plan_.claimant)) {
      return fmt::format("task {} creates the same file, {}; give each its own", *other,
                         quote(path));
    }
  }
  return {};
}

std::string DeclaredFiles::why_stale() const {
  if (plan_.force) return "it has --force";
  if (!earlier_) return fmt::format("no earlier run has made {}", quote(plan_.creates.front()));
  if (resumes()) return "its last run asked to run again";
  if (earlier_->record.outcome != RunOutcome::succeeded) return "its last run did not succeed";
  if (earlier_->record.changed_a_job) return "it adds to a job or closes one";
  return why_run_differs();
}

bool DeclaredFiles::resumes() const {
  return earlier_ && earlier_->record.outcome == RunOutcome::requeued && why_run_differs().empty();
}

std::string DeclaredFiles::why_run_differs() const {
  const std::string difference = why_command_differs();
  return difference.empty() ? why_files_differ() : difference;
}

std::string DeclaredFiles::why_command_differs() const {
  const Fingerprint& old = earlier_.value().record.fingerprint;
  const Fingerprint& now = plan_.fingerprint;
  if (old.command != now.command) return "its command has changed";
  if (old.env != now.env) return "its --env has changed";
  if (old.folder != now.folder) return "its folder has changed";
  if (old.streams != now.streams) return "its --stdin, or where its output goes, has changed";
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
  std::vector<std::string> words = plan_.scripts;
  std::ranges::copy_if(plan_.programs, std::back_inserter(words),
                       [](const std::string& word) { return ::access(word.c_str(), X_OK) == 0; });
  for (const std::string& word : words) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(word, error) || is_among(word, plan_.creates)) continue;
    const std::string text = take_sample(run_.programs.emplace_back(stamp_file(word)));
    reads_item |= text.find("MUSTER_ITEM") != std::string::npos;
    reads_task |= text.find("MUSTER_TASK") != std::string::npos;
  }
  if (!reads_item) run_.fingerprint.item = 0;
  if (!reads_task) run_.fingerprint.task = 0;
}

void DeclaredFiles::begin_run(const StagedName& staged) {
  if (earlier_ && ::flock(earlier_->file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw std::runtime_error(
        fmt::format("another run is making {} right now", quote(plan_.creates.front())));
  }
  resumed_ = resumes();
  if (resumed_) run_.changed_a_job = earlier_.value().record.changed_a_job;
  stamp_programs();
  for (FileStamp& input : run_.inputs) take_sample(input);
  folder_ = open_file(".", O_PATH);
  outputs_.begin(plan_.creates, plan_.needs, staged, resumed_);
  RunRecord start;
  outputs_.describe_start(start);
  lock_ = write_run_record(start);
  ::flock(lock_.get(), LOCK_EX | LOCK_NB);
}

void DeclaredFiles::enter_folder() const {
  if (::fchdir(folder_.get()) != 0) throw_errno("enter the working folder");
}

void DeclaredFiles::accept_run(const StagedName& staged, std::uint64_t stdout_size,
                               const std::function<void(const ByteSink&)>& print_stdout) {
  enter_folder();
  outputs_.accept(run_, staged);
  run_.outcome = RunOutcome::succeeded;
  run_.stdout_size = stdout_size;
  const Descriptor file = write_run_record(run_);
  print_stdout([&](std::string_view bytes) { write_all(file.get(), bytes, record_path_); });
  outputs_.drop_previous();
}

void DeclaredFiles::suspend_run() {
  if (!folder_) return;
  enter_folder();
  outputs_.suspend(run_);
  run_.outcome = RunOutcome::requeued;
  write_run_record(run_);
}

void DeclaredFiles::abandon_run() {
  if (!folder_) return;
  enter_folder();
  RunRecord end{.outcome = RunOutcome::failed};
  const bool is_as_before = outputs_.abandon(end);
  const bool had_succeeded = earlier_ && earlier_->record.outcome == RunOutcome::succeeded;
  if (is_as_before && (had_succeeded || resumed_)) {
    const Descriptor file = write_run_record(earlier_.value().record);
    replay_stdout([&](std::string_view bytes) { write_all(file.get(), bytes, record_path_); });
  } else if (!resumed_) {  // The record of a failure would have the checkpoint deleted.
    write_run_record(end);
  }
}

}  // namespace muster::tasktracker
