/// A task's way to its owner's open jobs, through its tasktracker. It needs no access file and no
/// network. The methods are those of JobClient, and likewise ride out a restart of the jobtracker.
/// For one thread.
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

 private:
  TaskCallReply call(TaskCall call);

  ipc::RpcService service_;
  ipc::Proxy<TaskUmbilicalProtocol> tasktracker_;
  std::string token_;
};

}  // namespace muster
