#include "jobclient/input/output_check.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <functional>
#include <set>
#include <unordered_map>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "common/command/command_template.h"
#include "common/job/job_check.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

namespace fs = std::filesystem;

/// A range has no list of items, and may be far longer than any. Only its start is looked at.
constexpr std::uint64_t most_indices_checked = 1'000'000;

struct Writer {
  const JobSpec* job;
  TaskNumber task;
};

bool is_plain(std::string_view path) {
  return path.find("./") == path.npos && path.find("//") == path.npos && !path.ends_with('/') &&
         !path.ends_with('.');
}

/// One spelling for each file. std::filesystem would take most of the time of a large submit.
std::string full_path(const Program& program, const Invocation& task, const std::string& path) {
  if (task.cwd.empty()) {
    std::string joined = path.starts_with('/') ? path : program.cwd + '/' + path;
    if (is_plain(joined)) return joined;
  }
  return (fs::path{program.cwd} / task.cwd / path / "").lexically_normal().parent_path();
}

void for_each_task(const JobDraft& draft,
                   const std::function<void(TaskNumber, const Invocation&)>& visit) {
  const JobSpec& spec = draft.job.spec;
  const CommandTemplate command{spec.program, spec.array};
  TaskNumber count = 0;
  draft.items.for_each([&](const Item& item) {
    ++count;
    visit(count, command.expand(count, item));
  });
  if (!is_array(spec.array)) visit(1, command.expand(1, {}));
  for (const auto& [first, last, step] : spec.array.ranges) {
    for (auto index = first; index <= last && ++count <= most_indices_checked; index += step) {
      visit(index, command.expand(index, {}));
    }
  }
}

void for_each_output(const JobDraft& draft, bool with_streams,
                     const std::function<void(Writer, const std::string&)>& visit) {
  const JobSpec& spec = draft.job.spec;
  const Program& program = spec.program;
  const bool has_streams =
      names_output_file(program.stdout_path) || names_output_file(program.stderr_path);
  if (program.creates.empty() && !(with_streams && has_streams)) return;
  for_each_task(draft, [&](TaskNumber number, const Invocation& task) {
    for (const auto& file : files_written(program, task, with_streams))
      visit({&spec, number}, file);
  });
}

std::set<std::string> stream_patterns(const Program& program) {
  std::set<std::string> patterns;
  for (const std::string* path : {&program.stdout_path, &program.stderr_path}) {
    if (!names_output_file(*path)) continue;
    // The slashes in a placeholder are none of the path's.
    const std::string hidden = boost::replace_all_copy(*path, "//}", "\n}");
    const std::string full = full_path(program, {.cwd = program.task_cwd}, hidden);
    patterns.insert(boost::replace_all_copy(full, "\n}", "//}"));
  }
  return patterns;
}

using SpecsByName = std::unordered_map<std::string_view, const JobSpec*>;

/// Those of `wanted` that the job does not wait for, directly or not.
std::set<std::string> not_awaited(const JobSpec& job, std::set<std::string> wanted,
                                  const SpecsByName& by_name) {
  std::set<const JobSpec*> seen;
  for (std::deque<const JobSpec*> next{&job}; !next.empty() && !wanted.empty(); next.pop_front()) {
    for (const Dependency& dependency : next.front()->dependencies) {
      wanted.erase(dependency.name);
      const auto parent = by_name.find(dependency.name);
      if (parent != by_name.end() && seen.insert(parent->second).second)
        next.push_back(parent->second);
    }
  }
  return wanted;
}

std::string as_typed(const Program& program, const std::string& file) {
  return quote(fs::path{file}.lexically_proximate(program.cwd).native());
}

[[noreturn]] void refuse(Writer first, Writer second, const std::string& file) {
  const Program& program = first.job->program;
  if (first.job == second.job) refuse_two_writers(program, first.task, second.task, file);
  throw UsageError(fmt::format("the jobs {} and {} would both create {}", quote(first.job->name),
                               quote(second.job->name), as_typed(program, file)));
}

/// Calls `visit` for the writers of each file that may have several. Only hashes are kept.
void for_each_shared_output(std::span<const JobDraft> jobs, bool with_streams,
                            const std::function<void(Writer, const std::string&)>& visit) {
  const auto each = [&](const auto& use) {
    for (const JobDraft& job : jobs) for_each_output(job, with_streams, use);
  };
  constexpr std::hash<std::string> hash;
  std::vector<std::size_t> hashes;
  each([&](Writer /*writer*/, const std::string& file) { hashes.push_back(hash(file)); });
  std::ranges::sort(hashes);
  if (std::ranges::adjacent_find(hashes) == hashes.end()) return;
  each([&](Writer writer, const std::string& file) {
    if (std::ranges::equal_range(hashes, hash(file)).size() > 1) visit(writer, file);
  });
}

}  // namespace

std::vector<std::string> files_written(const Program& program, const Invocation& task,
                                       bool with_streams) {
  std::vector<std::string> files;
  files.reserve(task.creates.size());
  for (const std::string& path : task.creates) files.push_back(full_path(program, task, path));
  for (const std::string* path : {&task.stdout_path, &task.stderr_path}) {
    if (with_streams && names_output_file(*path)) files.push_back(full_path(program, task, *path));
  }
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  return files;
}

void refuse_two_writers(const Program& program, TaskNumber first, TaskNumber second,
                        const std::string& file) {
  throw UsageError(
      fmt::format("tasks {} and {} would write to the same file, {}; {}", first, second,
                  as_typed(program, file),
                  program.creates.empty() ? "put {#} in the path" : "give each its own"));
}

void order_by_files(std::vector<JobDraft>& jobs) {
  std::unordered_map<std::string, const JobSpec*> creators;
  SpecsByName by_name;
  for (const JobDraft& draft : jobs) {
    by_name[draft.job.spec.name] = &draft.job.spec;
    for_each_output(draft, false,
                    [&](Writer writer, const std::string& file) { creators[file] = writer.job; });
  }
  for (JobDraft& draft : jobs) {
    JobSpec& spec = draft.job.spec;
    if (creators.empty() || spec.program.needs.empty()) continue;
    std::set<std::string> wanted;
    for_each_task(draft, [&](TaskNumber /*number*/, const Invocation& task) {
      for (const std::string& path : task.needs) {
        const auto creator = creators.find(full_path(spec.program, task, path));
        if (creator != creators.end() && creator->second != &spec)
          wanted.insert(creator->second->name);
      }
    });
    for (const std::string& name : not_awaited(spec, std::move(wanted), by_name)) {
      spec.dependencies.push_back({.name = name});
    }
  }
}

void check_one_writer(std::span<const JobDraft> jobs) {
  const JobSpec& first_job = jobs.front().job.spec;
  // Within a job, the indices of a range give different paths.
  if (jobs.size() == 1 && !first_job.array.ranges.empty() && first_job.program.creates.size() < 2)
    return;
  std::unordered_map<std::string, Writer> writers;
  for_each_shared_output(jobs, jobs.size() == 1, [&](Writer writer, const std::string& file) {
    const auto [first, is_first] = writers.emplace(file, writer);
    if (!is_first) refuse(first->second, writer, file);
  });
}

void check_writers_take_turns(std::span<const JobDraft> jobs) {
  SpecsByName by_name;
  for (const JobDraft& draft : jobs) by_name[draft.job.spec.name] = &draft.job.spec;
  std::unordered_map<std::string, std::set<std::string>> writers;
  const auto check_against = [&](const JobSpec& job, std::set<std::string> others,
                                 const std::string& file) {
    for (const std::string& other : not_awaited(job, std::move(others), by_name)) {
      if (other == job.name || not_awaited(*by_name.at(other), {job.name}, by_name).empty())
        continue;
      throw UsageError(
          fmt::format("the jobs {} and {} would both write {}, in no fixed order; give each its "
                      "own file, or let one wait for the other",
                      quote(other), quote(job.name), as_typed(job.program, file)));
    }
  };
  for_each_shared_output(jobs, true, [&](Writer writer, const std::string& file) {
    check_against(*writer.job, writers[file], file);
    writers[file].insert(writer.job->name);
  });

  // The items of a job that grows are not known yet, so its paths are compared as they are written.
  std::unordered_map<std::string, std::set<std::string>> growing_writers;
  for (const JobDraft& draft : jobs) {
    const JobSpec& job = draft.job.spec;
    if (!job.array.open) continue;
    for (const std::string& pattern : stream_patterns(job.program))
      growing_writers[pattern].insert(job.name);
  }
  if (growing_writers.empty()) return;
  for (const JobDraft& draft : jobs) {
    for (const std::string& pattern : stream_patterns(draft.job.spec.program))
      check_against(draft.job.spec, growing_writers[pattern], pattern);
  }
}

void check_files_read_are_final(std::span<const JobDraft> jobs) {
  SpecsByName by_name;
  std::unordered_map<std::string, std::vector<const JobSpec*>> readers;
  for (const JobDraft& draft : jobs) {
    by_name[draft.job.spec.name] = &draft.job.spec;
    for (const std::string& file : draft.files_read) readers[file].push_back(&draft.job.spec);
  }
  if (readers.empty() || jobs.size() == 1) return;
  for (const JobDraft& draft : jobs) {
    for_each_output(draft, true, [&](Writer writer, const std::string& file) {
      const auto found = readers.find(file);
      if (found == readers.end()) return;
      for (const JobSpec* reader : found->second) {
        if (reader == writer.job || not_awaited(*writer.job, {reader->name}, by_name).empty())
          continue;
        throw UsageError(fmt::format(
            "job {} would read {} now, before {} writes it; use \"lines-from\", or read the file "
            "in its command",
            quote(reader->name), as_typed(reader->program, file), quote(writer.job->name)));
      }
    });
  }
}

}  // namespace muster::jobclient
