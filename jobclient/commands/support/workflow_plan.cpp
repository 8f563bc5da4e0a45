#include "jobclient/commands/support/workflow_plan.h"

#include <set>
#include <string_view>
#include <unordered_map>

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

std::unordered_map<std::string_view, std::size_t> places_by_name(const WorkflowDraft& workflow) {
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < workflow.jobs.size(); ++i) places[workflow.jobs[i].job.spec.name] = i;
  return places;
}

}  // namespace

void check_workflow_for_local(const WorkflowDraft& workflow) {
  const auto places = places_by_name(workflow);
  for (const JobDraft& draft : workflow.jobs) {
    const JobSpec& spec = draft.job.spec;
    const auto refuse = [&spec](std::string_view what) {
      throw UsageError(
          fmt::format("job {}: {} needs a lasting cluster: with --local it would wait for ever",
                      quote(spec.name), what));
    };
    if (spec.options.hold) refuse("\"hold\"");
    if (!spec.options.require.empty()) refuse("\"require\"");
    if (!spec.options.on.empty() || !spec.options.not_on.empty())
      refuse("a choice of tasktrackers");
    for (const Dependency& dependency : spec.dependencies) {
      if (places.contains(dependency.name)) continue;
      refuse(fmt::format("waiting for {}, which is no job of the file,", quote(dependency.name)));
    }
  }
}

std::vector<std::size_t> dependency_order(const WorkflowDraft& workflow) {
  const auto places = places_by_name(workflow);
  std::vector<std::size_t> parents_left(workflow.jobs.size());
  std::vector<std::vector<std::size_t>> children(workflow.jobs.size());
  std::set<std::size_t> ready;
  for (std::size_t job = 0; job < workflow.jobs.size(); ++job) {
    for (const Dependency& dependency : workflow.jobs[job].job.spec.dependencies) {
      const auto parent = places.find(dependency.name);
      if (parent == places.end()) continue;
      children[parent->second].push_back(job);
      ++parents_left[job];
    }
    if (parents_left[job] == 0) ready.insert(job);
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const std::size_t child : children[order.back()]) {
      if (--parents_left[child] == 0) ready.insert(child);
    }
  }
  return order;
}

}  // namespace muster::jobclient
