#include "jobclient/joblog/logged_job.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <string_view>

#include "common/command/placeholders.h"
#include "common/os/sha256.h"

namespace muster::jobclient {
namespace {

void hash_text(Sha256& hash, std::string_view text) {
  hash.add(std::to_string(text.size()) + ':');
  hash.add(text);
}

void hash_list(Sha256& hash, const std::vector<std::string>& texts) {
  hash_text(hash, std::to_string(texts.size()));
  for (const std::string& text : texts) hash_text(hash, text);
}

bool has_task_number(const JobSpec& spec) {
  const PlaceholderParser parser{spec.array};
  for (const std::string_view text : placeholder_texts(spec.program)) {
    for (const auto& piece : parser.parse(text)) {
      const auto* placeholder = std::get_if<Placeholder>(&piece);
      if (placeholder && placeholder->source == Placeholder::Source::task_number) return true;
    }
  }
  return false;
}

void hash_files(Sha256& hash, const std::vector<ShippedFile>& files) {
  for (const ShippedFile& file : files) {
    hash_list(hash, {file.name, file.sha256, file.archive ? "archive" : "file"});
  }
}

std::vector<std::string> digests_of_own_files(const Items& items) {
  std::vector<std::string> digests;
  std::size_t task = 0;
  items.for_each([&](const Item& item) {
    ++task;
    if (item.files.empty()) return;
    Sha256 hash;
    hash_files(hash, item.files);
    digests.resize(task);
    digests.back() = hash.finish();
  });
  return digests;
}

bool mentions(std::string_view text, std::string_view word) {
  const auto is_in_word = [text](std::size_t at) {
    return at < text.size() &&
           (text[at] == '_' || std::isalnum(static_cast<unsigned char>(text[at])) != 0);
  };
  for (auto at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !is_in_word(at - 1)) && !is_in_word(at + word.size())) return true;
  }
  return false;
}

/// The exported functions that `texts` name, and those that they name in turn. The others, such as
/// a site's `module`, differ from one login to the next.
void hash_functions(Sha256& hash, std::vector<std::string> texts, const Submitter& submitter) {
  constexpr std::string_view prefix = "BASH_FUNC_";
  std::map<std::string, std::string> unused;
  for (const std::string& variable : submitter.env) {
    const std::size_t end = variable.find("%%=");
    if (!variable.starts_with(prefix) || end == variable.npos) continue;
    unused[variable.substr(prefix.size(), end - prefix.size())] = variable;
  }
  for (std::size_t i = 0; i < texts.size(); ++i) {
    for (auto function = unused.begin(); function != unused.end();) {
      if (!mentions(texts[i], function->first)) {
        ++function;
        continue;
      }
      hash_text(hash, function->second);
      texts.push_back(function->second);
      function = unused.erase(function);
    }
  }
}

/// `folder` is absolute, or starts at the submitter's. The result ends in a slash, or is empty.
std::string folder_from_log(std::string folder, const LoggedJob::Setting& setting) {
  folder += '/';
  const std::string own = setting.submitter.cwd + '/';
  if (folder.starts_with(own)) folder.erase(0, own.size());
  if (setting.log_to_submitter == ".") return folder;
  return setting.log_to_submitter / folder;
}

}  // namespace

LoggedJob LoggedJob::of(const JobDraft& draft, const Setting& setting) {
  const JobSpec& spec = draft.job.spec;
  const Program& program = spec.program;
  const std::string cwd = folder_from_log(program.cwd, setting);

  Sha256 hash;
  hash_list(hash, program.command);
  hash_list(hash, program.task_env);
  hash_list(hash, program.collect);
  hash_list(hash, {setting.in_workflow ? spec.name : "", cwd, program.task_cwd, program.stdin_path,
                   program.stdout_path, program.stderr_path, program.log_path});
  if (!program.stdin_data.empty()) hash_list(hash, {"stdin", program.stdin_data});
  if (!program.script.empty()) hash_list(hash, {"script", program.script});
  hash_files(hash, program.files);
  hash_functions(hash, program.command, setting.submitter);

  LoggedJob job{.name = spec.name, .program = program, .array = spec.array};
  if (!setting.fetch.empty() && !program.collect.empty()) {
    const std::filesystem::path folder = folder_from_log(setting.fetch, setting);
    job.fetch_folder = folder / (setting.in_workflow ? spec.name : "") / ".";
    hash_list(hash, {"fetch", std::filesystem::path(job.fetch_folder).lexically_normal()});
  }
  job.command_digest = hash.finish();
  job.uses_number = has_task_number(spec) || !program.script.empty() || !job.fetch_folder.empty();
  job.own_files = digests_of_own_files(draft.items);
  job.program.env = {};
  job.program.stdin_data = std::string();
  job.program.files = {};
  return job;
}

TaskKey LoggedJob::key(TaskNumber task, const Item& item) const {
  Sha256 hash;
  hash.add(command_digest);
  hash_text(hash, uses_number ? std::to_string(task) : "");
  hash_text(hash, item.text);
  hash_list(hash, item.values);
  if (task >= 1 && task <= own_files.size()) hash_text(hash, own_files[task - 1]);
  return std::stoull(hash.finish().substr(0, 16), nullptr, 16);
}

}  // namespace muster::jobclient
