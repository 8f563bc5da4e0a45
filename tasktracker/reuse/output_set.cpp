#include "tasktracker/reuse/output_set.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "common/os/paths.h"
#include "common/text/text.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

/// Where the output of the last success waits until the next has succeeded.
std::string previous_path(const std::string& output) { return beside_record(output, "previous"); }

/// Where an output goes that may hold somebody's data. Nothing there is ever replaced.
std::string free_left_path(const std::string& output) {
  const std::string first = beside_record(output, "left");
  std::string path = first;
  std::error_code error;
  for (int number = 2; exists(fs::symlink_status(path, error)); ++number) {
    path = fmt::format("{}.{}", first, number);
  }
  return path;
}

void move_over(const std::string& from, const std::string& to) {
  make_folder(fs::path{to}.parent_path());
  remove_tree(to);
  if (::rename(from.c_str(), to.c_str()) != 0) throw_errno("move away", from);
}

bool is_untouched(const FileStamp& before, const FileStamp& now) {
  return now.kind == before.kind && now.size == before.size && now.modified == before.modified &&
         now.status_changed == before.status_changed;
}

/// Removing it loses no bytes.
bool is_link(const std::string& path) {
  std::error_code error;
  return fs::is_symlink(path, error) ||
         (fs::is_regular_file(path, error) && fs::hard_link_count(path, error) > 1);
}

bool holds_any(const std::string& output, const std::vector<std::string>& needs) {
  std::error_code error;
  // An output that links to an input is not that input.
  const fs::path place =
      fs::weakly_canonical(fs::absolute(output).parent_path(), error) / fs::path{output}.filename();
  return std::ranges::any_of(needs, [&](const std::string& need) {
    return need == output || lies_in(fs::weakly_canonical(fs::absolute(need), error), place);
  });
}

}  // namespace

void OutputSet::clear(Output& output, bool resumes) {
  const std::string path = output.before.path;
  const std::optional<StoredRun> run = read_run_record(record_path_of(path));
  if (!run) return;
  const RunRecord& earlier = run->record;
  const auto known = std::ranges::find(earlier.outputs, path, &FileStamp::path);
  if (known == earlier.outputs.end()) return;
  const bool unchanged = is_unchanged(*known, output.before);
  const bool made_by_task = std::ranges::count(earlier.found_there, path) == 0;
  const bool is_unfinished =
      earlier.outcome == RunOutcome::failed || earlier.outcome == RunOutcome::requeued;

  if (resumes) {
    output.in_place = true;
    output.checkpoint = made_by_task;
  } else if (earlier.outcome == RunOutcome::succeeded) {
    output.vouched_for = unchanged;
    if (!made_by_task || !(unchanged || is_link(path))) return;  // It has somebody's own work.
    move_over(path, previous_path(path));
    output.set_aside = true;
  } else if (is_unfinished && !unchanged) {
    return;  // Somebody has made it since.
  } else if (earlier.outcome == RunOutcome::failed && made_by_task) {
    remove_tree(path);
  } else if (is_unfinished || !unchanged) {
    // It must not count, but it may hold more than a failed attempt's bytes.
    if (output.before.kind == FileKind::folder && !made_by_task) return;
    move_over(path, free_left_path(path));
  }
  output.before = stamp_file(path);
}

void OutputSet::begin(const std::vector<std::string>& paths, const std::vector<std::string>& needs,
                      const StagedName& staged, bool resumes) {
  for (const std::string& path : paths) {
    Output& output = outputs_.emplace_back(Output{stamp_file(path)});
    if (std::error_code error; exists(fs::symlink_status(path, error))) {
      output.in_place = holds_any(path, needs);
      if (!output.in_place && staged(path) == path) clear(output, resumes);
    }
    take_sample(output.before);
    if (const fs::path folder = fs::path{path}.parent_path(); !folder.empty()) make_folder(folder);
  }
}

void OutputSet::describe_start(RunRecord& record) const {
  record.found_there = paths_of_others();
  record.outputs.clear();
  // A checkpoint counts as written by this run, so a run that finds this record sets it aside.
  for (const Output& output : outputs_)
    record.outputs.push_back(output.checkpoint ? FileStamp{output.before.path} : output.before);
}

std::vector<std::string> OutputSet::paths_of_others() const {
  std::vector<std::string> paths;
  for (const Output& output : outputs_) {
    if (output.before.kind != FileKind::missing && !output.checkpoint)
      paths.push_back(output.before.path);
  }
  return paths;
}

void OutputSet::accept(RunRecord& record, const StagedName& staged) const {
  record.found_there = paths_of_others();
  record.outputs.clear();
  for (const Output& output : outputs_) {
    const std::string& path = output.before.path;
    FileStamp made = stamp_file(staged(path));
    if (made.kind == FileKind::missing) {
      throw std::runtime_error(fmt::format("it did not create {}", quote(path)));
    }
    const bool needs_no_change = output.in_place || (made.kind == FileKind::folder &&
                                                     (made.size == 0 || output.vouched_for));
    if (is_untouched(output.before, made) && !needs_no_change) {
      throw std::runtime_error(fmt::format(
          "it did not write {}, which was there before; remove that, or have the command touch it",
          quote(path)));
    }
    take_sample(made);
    if (const Descriptor file{::open(made.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)}) {
      ::fdatasync(file.get());  // After a power cut, no record may vouch for bytes that were lost.
    }
    made.path = path;
    record.outputs.push_back(std::move(made));
  }
}

void OutputSet::drop_previous() const {
  for (const Output& output : outputs_) remove_tree(previous_path(output.before.path));
}

void OutputSet::suspend(RunRecord& record) const {
  record.found_there = paths_of_others();
  record.outputs.clear();
  for (const Output& output : outputs_)
    take_sample(record.outputs.emplace_back(stamp_file(output.before.path)));
}

bool OutputSet::abandon(RunRecord& record) const {
  record.found_there = paths_of_others();
  record.outputs.clear();
  bool wrote = false;
  for (const Output& output : outputs_) {
    FileStamp left = stamp_file(output.before.path);
    if (is_untouched(output.before, left)) {
      record.outputs.push_back({left.path});  // So it is not this attempt's.
      continue;
    }
    wrote = true;
    take_sample(record.outputs.emplace_back(std::move(left)));
  }
  if (wrote) return false;
  for (const Output& output : outputs_) {
    const std::string& path = output.before.path;
    if (output.set_aside && ::rename(previous_path(path).c_str(), path.c_str()) != 0) return false;
  }
  return true;
}

}  // namespace muster::tasktracker
