#include "jobclient/joblog/logged_job.h"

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

}  // namespace

LoggedJob LoggedJob::of(const JobSpec& spec, const std::string& folder, bool in_workflow) {
  const Program& program = spec.program;
  // So a project can be moved, with its log, and go on.
  std::string cwd = program.cwd + '/';
  if (cwd.starts_with(folder + '/')) cwd.erase(0, folder.size() + 1);

  Sha256 hash;
  hash_list(hash, program.command);
  hash_list(hash, program.task_env);
  hash_list(hash, program.collect);
  hash_list(hash, {in_workflow ? spec.name : "", cwd, program.task_cwd, program.stdin_path,
                   program.stdout_path, program.stderr_path, program.log_path});
  LoggedJob job{spec.name, program, spec.array, hash.finish(), has_task_number(spec)};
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
  return std::stoull(hash.finish().substr(0, 16), nullptr, 16);
}

}  // namespace muster::jobclient
