/// A task's way to its tasktracker, and through that to its owner's open jobs and her input. It
/// needs no access file and no network. The methods are those of JobClient, and likewise ride out a
/// restart of the jobtracker. For one thread.
#pragma once

#include <string>

#include <muster/ipc/proxy.h>

#include "common/protocol/task_umbilical_protocol.h"

namespace muster {

class TaskLink {
 public:
  /// Whether this process belongs to a task.
  static bool is_available();

  /// It must be available.
  TaskLink();

  FindJobReply find_jobs(std::string name);
  JobTemplate get_job_template(JobId job);
  /// What an earlier attempt of this task has added is not added again.
  AddItemsReply add_items(AddItemsRequest request);
  /// Waits for the InputPiece at `offset`, and gives its data.
  std::string take_input(std::uint64_t offset);
  /// This task is stopped, and runs again, also if it ends by itself before.
  void requeue(Duration grace);
  /// For the tasktracker alone. The token is filled in.
  void report(StatusUpdate update);

 private:
  TaskCallReply call(TaskCall call);

  ipc::RpcService service_;
  ipc::Proxy<TaskUmbilicalProtocol> tasktracker_;
  std::string token_;
};

}  // namespace muster
