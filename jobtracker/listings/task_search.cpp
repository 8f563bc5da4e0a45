// list_tasks() of listings.h: a page of a job's tasks, by state, by cause of failure or by item.
#include "common/text/text.h"
#include "jobtracker/listings/listings.h"
#include "jobtracker/listings/task_walk.h"
#include "jobtracker/listings/views.h"

namespace muster::jobtracker {
namespace {

// One call's work, for which other listings wait.
constexpr std::size_t records_per_call = 1000;
constexpr std::size_t item_bytes_per_call = 4 << 20;
constexpr std::size_t cost_of_item = 50;  ///< Beside its text, in bytes.

class TaskPage {
 public:
  TaskPage(TaskViewer& viewer, const ListTasksRequest& request)
      : viewer_(viewer), request_(request) {}

  bool is_full() const {
    return reply.tasks.size() == page_length(request_.limit) || bytes_ >= most_bytes_of_page ||
           offered_ == records_per_call;
  }

  /// Adds the task if it has the request's state and cause.
  void offer(const TaskRecord& task) {
    ++offered_;
    if (request_.state.value_or(task.state) != task.state) return;
    if (!request_.cause.empty() &&
        (task.state != State::failed || viewer_.cause(task).id != request_.cause))
      return;
    TaskStatus& status = reply.tasks.emplace_back(viewer_.status(task));
    if (request_.with_commands) status.command = viewer_.command(task);
    bytes_ += status.item.size() + status.command.size();
  }

  ListTasksReply reply;

 private:
  TaskViewer& viewer_;
  const ListTasksRequest& request_;
  std::size_t bytes_ = 0;
  std::size_t offered_ = 0;
};

ListTasksReply tasks_by_item(StoreReader& store, TaskViewer& viewer,
                             const ListTasksRequest& request) {
  const JobDefinition& job = viewer.job().definition;
  if (job.item_list == ItemListId{}) return {};
  const TaskIndex end = current_array(job, viewer.job().record).items;
  const std::string wanted = lower_case(request.item);
  TaskPage page(viewer, request);
  ItemCursor items(store);
  TaskIndex index = viewer.numbering().index_from(request.from);
  for (std::size_t read = 0; index < end && read < item_bytes_per_call && !page.is_full();
       ++index) {
    const Item& item = items.at(job.item_list, index);
    read += item.text.size() + item.data.size() + cost_of_item;
    if (lower_case(item.text).find(wanted) == std::string::npos) continue;
    page.offer(viewer.record_of(viewer.numbering().number(index)));
  }
  if (index < end) page.reply.next = viewer.numbering().number(index);
  return std::move(page.reply);
}

ListTasksReply tasks_in_order(StoreReader& store, TaskViewer& viewer,
                              const ListTasksRequest& request) {
  const JobRecord& job = viewer.job().record;
  const bool by_cause = !request.cause.empty();
  const std::optional<State> wanted = by_cause ? State::failed : request.state;
  TaskPage page(viewer, request);
  TaskWalk::Unrecorded unrecorded;
  for (const auto& [indices, state] : job.unrecorded()) {
    if (wanted.value_or(state) != state || indices->empty()) continue;
    if (!request.unsent_as_ranges) {
      unrecorded.emplace_back(indices, state);
    } else if (request.from == 0) {
      page.reply.unsent.push_back({state, viewer.numbering().ranges(*indices)});
    }
  }
  TaskWalk walk(store, job, viewer.numbering().index_from(request.from),
                by_cause ? records_per_call : page_length(request.limit), wanted,
                std::move(unrecorded));
  while (!page.is_full()) {
    const auto task = walk.next();
    if (!task) break;
    page.offer(*task);
  }
  if (const auto index = walk.upcoming()) page.reply.next = viewer.numbering().number(*index);
  return std::move(page.reply);
}

}  // namespace

ListTasksReply list_tasks(StoreReader& store, const User& user, const ListTasksRequest& request) {
  TaskViewer viewer(store, user, request.job);
  if (!request.cause.empty() || !request.item.empty()) {
    require_control(user, request.job, viewer.job().definition.user);
  }
  return request.item.empty() ? tasks_in_order(store, viewer, request)
                              : tasks_by_item(store, viewer, request);
}

}  // namespace muster::jobtracker
