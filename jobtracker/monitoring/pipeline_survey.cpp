#include "jobtracker/monitoring/pipeline_survey.h"

#include "jobtracker/base/request.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t most_pipeline_jobs = 100;
/// In each direction. Two jobs have at most one edge of each kind, so with more than this many
/// the pipeline is cut off anyway.
constexpr std::size_t most_edges_of_job = 3 * most_pipeline_jobs;
constexpr int jobs_per_step = 10;

}  // namespace

bool PipelineSurvey::step(StoreReader& store) {
  for (int budget = jobs_per_step; budget > 0 && !to_visit_.empty(); --budget) {
    visit(store, to_visit_.front());
    to_visit_.pop_front();
  }
  return !to_visit_.empty();
}

void PipelineSurvey::visit(StoreReader& store, JobId id) {
  const auto job = store.job(id);
  if (!job && id == start_) throw no_such_job(id);
  if (!job) return;
  const JobRecord& record = job->record;
  jobs_[id] = {id, job->definition.name, record.state, record.counts,
               record.options.hold && !has_ended(record.state)};
  for (const auto& [child, parent, kind] : store.dependencies_around(id, most_edges_of_job)) {
    const JobId other = child == id ? parent : child;
    if (!seen_.contains(other) && seen_.size() == most_pipeline_jobs) {
      complete_ = false;
      continue;
    }
    if (seen_.insert(other).second) to_visit_.push_back(other);
    edges_.emplace(parent, child, kind);
  }
}

Pipeline PipelineSurvey::finish() {
  Pipeline pipeline{.complete = complete_};
  for (const auto& [parent, child, kind] : edges_) {
    if (jobs_.contains(parent) && jobs_.contains(child)) {
      pipeline.edges.push_back({parent, child, kind});
    }
  }
  for (auto& [id, job] : jobs_) pipeline.jobs.push_back(std::move(job));
  return pipeline;
}

}  // namespace muster::jobtracker
