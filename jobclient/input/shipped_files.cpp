#include "jobclient/input/shipped_files.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "common/command/batch.h"
#include "common/command/placeholders.h"
#include "common/job/shipping_check.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "jobclient/input/ranges.h"

namespace muster::jobclient {
namespace {

namespace fs = std::filesystem;

/// The value of one --file or --archive.
struct FileOption {
  Pattern path;
  std::optional<Pattern> name;
  bool archive = false;

  bool is_for_each_task() const {
    return has_placeholder(path) || (name && has_placeholder(*name));
  }
};

/// Splits PATH#NAME before placeholders are filled in, so a `#` in an item stays text.
FileOption parse_file_option(const std::string& text, bool archive,
                             const PlaceholderParser& parser) {
  auto cut = text.rfind('#');
  while (cut != text.npos && cut > 0 && text.compare(cut - 1, 3, "{#}") == 0) {
    cut = text.rfind('#', cut - 1);
  }
  std::error_code ignored;
  if (cut == text.npos || fs::exists(text, ignored)) return {parser.parse(text), {}, archive};
  if (cut == 0 || cut + 1 == text.size()) {
    throw UsageError(quote(text) + " is not a file, and not of the form PATH#NAME");
  }
  return {parser.parse(text.substr(0, cut)), parser.parse(text.substr(cut + 1)), archive};
}

std::string fill_in(const Pattern& pattern, TaskNumber task, const Item& item) {
  std::string text;
  for (const auto& piece : pattern) {
    const auto* placeholder = std::get_if<Placeholder>(&piece);
    text += placeholder != nullptr ? placeholder->value(task, item) : std::get<std::string>(piece);
  }
  return text;
}

/// A path that can be the same in the sandbox stays so, and the command finds it as it was typed.
std::string name_in_sandbox(const std::string& path) {
  const fs::path plain = normal_path(path);
  if (plain == "." || stays_inside(plain.native())) return plain;
  return normal_path(fs::absolute(plain)).filename();
}

void add_for_task(std::vector<ShippedFile>& files, const FileOption& option, TaskNumber task,
                  const Item& item, const DescribeFile& describe) {
  const std::string path = fill_in(option.path, task, item);
  if (path.empty() || path.find('\0') != path.npos) {
    throw UsageError(fmt::format("task {} cannot ship {}: it is no path", task, quote(path)));
  }
  const std::string name = option.name ? fill_in(*option.name, task, item) : name_in_sandbox(path);
  add_shipped(files, path, name, option.archive, describe);
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  fs::path last = folder;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink,
                                         error);
  for (; !error && entry != fs::end(entry); entry.increment(error)) {
    last = entry->path();
    if (!entry->is_directory(error)) paths.push_back(last);
    if (error) break;
    if (paths.size() > limits::shipped_files) {
      throw UsageError(fmt::format("{} holds more than {} files; pack them for --archive",
                                   quote(folder.native()), limits::shipped_files));
    }
  }
  if (error) {
    throw UsageError(fmt::format("cannot read {}: {}", quote(last.native()), error.message()));
  }
  if (paths.empty()) throw UsageError(quote(folder.native()) + " holds no file to ship");
  return paths;
}

/// The first of `files`, which are sorted by name, whose name is not less than `name`.
const ShippedFile* first_from(const std::vector<ShippedFile>& files, const std::string& name) {
  const auto found = std::ranges::lower_bound(files, name, {}, &ShippedFile::name);
  return found == files.end() ? nullptr : &*found;
}

/// Refuses one of `files` that has the name of another file, or of the folder of one.
void check_no_overlap(const std::vector<ShippedFile>& files,
                      const std::vector<ShippedFile>& others) {
  for (const ShippedFile& file : files) {
    const auto refuse = [&file](const ShippedFile& other) {
      throw UsageError(
          fmt::format("the shipped files {} and {} are in each other's way; "
                      "rename one with PATH#NAME",
                      quote(file.name), quote(other.name)));
    };
    const ShippedFile* below = first_from(others, file.name + '/');
    if (below != nullptr && below->name.starts_with(file.name + '/')) refuse(*below);
    for (fs::path name = file.name; !name.empty(); name = name.parent_path()) {
      const ShippedFile* other = first_from(others, name);
      if (other != nullptr && other != &file && other->name == name.native()) refuse(*other);
    }
  }
}

/// Sorts `files`, and drops any that was asked for twice or is among those that all tasks get.
void sort_and_check_files(std::vector<ShippedFile>& files, const std::vector<ShippedFile>& shared) {
  std::ranges::sort(files, {}, &ShippedFile::name);
  files.erase(std::ranges::unique(files).begin(), files.end());
  std::erase_if(files, [&shared](const ShippedFile& file) {
    const ShippedFile* same = first_from(shared, file.name);
    return same != nullptr && *same == file;
  });
  check_files(files);
  check_no_overlap(files, files);
  check_no_overlap(files, shared);
}

/// Turns `--array 1-N` into items, because only an Item can carry a task's own files.
Items task_numbers_as_items(ArraySpec& array) {
  const TaskRange all = array.ranges.front();
  if (array.ranges.size() > 1 || all.first != 1 || all.step != 1) {
    throw UsageError(
        "to ship each task its own file, --array must be 1-N; "
        "give other indices as words, as in ::: $(seq 0 5 99)");
  }
  return indices_as_items(array);
}

}  // namespace

fs::path normal_path(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

void add_shipped(std::vector<ShippedFile>& files, const std::string& path, const std::string& name,
                 bool archive, const DescribeFile& describe) {
  const auto add = [&](const fs::path& source, const fs::path& target) {
    ShippedFile& file = files.emplace_back(describe(source));
    file.name = normal_path(target);
    file.archive = archive;
  };
  std::error_code ignored;  // `describe` reports the cause.
  if (!fs::is_directory(path, ignored)) return add(path, name);
  if (archive) throw UsageError(quote(path) + " is a folder, not an archive; ship it as a file");
  for (const fs::path& file : files_below(path)) add(file, name / file.lexically_relative(path));
}

void read_sandbox_options(const OptionValues& options, const DescribeFile& describe, JobSpec& job,
                          Items& items) {
  const bool ships = options.contains("file") || options.contains("archive");
  job.program.read_only = options.contains("read-only");
  if (job.program.read_only && !ships) throw UsageError("--read-only needs --file or --archive");
  if (!ships && !options.contains("collect")) return;
  if (options.contains("cwd")) {
    throw UsageError(
        "--cwd cannot go with --file, --archive or --collect: "
        "with those, each task runs in a fresh folder");
  }
  Program& program = job.program;
  const PlaceholderParser parser{job.array};
  options.each("collect", [&](std::string_view glob) {
    static_cast<void>(parser.parse(glob));  // Refuses a misspelt placeholder.
    if (glob.starts_with("./")) glob.remove_prefix(2);
    if (glob.ends_with('/')) glob.remove_suffix(1);
    program.collect.emplace_back(glob);
  });

  std::vector<FileOption> for_each_task;
  for (const bool archive : {false, true}) {
    options.each(archive ? "archive" : "file", [&](const std::string& text) {
      FileOption option = parse_file_option(text, archive, parser);
      if (option.is_for_each_task()) return for_each_task.push_back(std::move(option));
      add_for_task(program.files, option, 1, {}, describe);
    });
  }
  sort_and_check_files(program.files, {});
  if (for_each_task.empty()) return;
  if (job.array.open) {
    throw UsageError(
        "with --open or --lines-from, --file and --archive cannot have a placeholder: the tasks' "
        "own files are not known at submit");
  }

  if (!job.array.has_items()) items = task_numbers_as_items(job.array);
  std::vector<std::vector<ShippedFile>> own_files;
  items.for_each([&](const Item& item) {
    std::vector<ShippedFile>& files = own_files.emplace_back(item.files);
    for (const Item& each : job.array.batch > 0 ? split_batch(item, job.array.fields.size())
                                                : std::vector<Item>{item}) {
      for (const FileOption& option : for_each_task) {
        add_for_task(files, option, own_files.size(), each, describe);
      }
    }
    sort_and_check_files(files, program.files);
  });
  items.for_each = [without_files = std::move(items.for_each),
                    own_files = std::move(own_files)](const Items::Visit& visit) {
    auto files = own_files.begin();
    without_files([&](Item item) {
      item.files = *files++;
      visit(std::move(item));
    });
  };
}

}  // namespace muster::jobclient
