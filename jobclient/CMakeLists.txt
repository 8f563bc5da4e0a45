add_subdirectory(input)

add_library(muster_client STATIC library/job_client.cpp library/jobtracker_link.cpp
                                 library/read_ahead.cpp library/task_link.cpp)
add_library(muster::client ALIAS muster_client)
set_target_properties(muster_client PROPERTIES EXPORT_NAME client)
target_include_directories(
  muster_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(muster_client PUBLIC muster::common)

add_library(
  jobclient_display STATIC
  display/columns.cpp
  display/console.cpp
  display/line_writer.cpp
  display/phrases.cpp
  display/progress_bar.cpp
  display/spreadsheet.cpp
  display/table.cpp)
target_link_libraries(jobclient_display PUBLIC muster::common)

# What Muster's commands and Slurm's share.
add_library(jobclient_base STATIC cli/interrupt.cpp cli/job_guard.cpp output/job_output.cpp
                                  output/job_watcher.cpp output/task_printer.cpp)
target_link_libraries(jobclient_base PUBLIC muster::client jobclient_display)
add_subdirectory(slurm)

add_executable(
  jobclient
  cli/command.cpp
  cli/command_line.cpp
  cli/context.cpp
  cli/help.cpp
  cli/suggestions.cpp
  commands/add.cpp
  commands/alloc.cpp
  commands/backup.cpp
  commands/cluster.cpp
  commands/companions.cpp
  commands/dashboard.cpp
  commands/fetch.cpp
  commands/forget.cpp
  commands/kill_and_hold.cpp
  commands/list.cpp
  commands/logs.cpp
  commands/results.cpp
  commands/rpc.cpp
  commands/run.cpp
  commands/slurm_path.cpp
  commands/status.cpp
  commands/steer.cpp
  commands/streaming.cpp
  commands/submit.cpp
  commands/support/failure_causes.cpp
  commands/support/local_cluster.cpp
  commands/support/pipe_feeder.cpp
  commands/support/run_steps.cpp
  commands/support/run_workflow.cpp
  commands/support/selection.cpp
  commands/support/submission.cpp
  commands/support/waiting.cpp
  commands/support/workflow_plan.cpp
  commands/task.cpp
  commands/tasks.cpp
  commands/usage.cpp
  commands/users.cpp
  commands/wait.cpp
  joblog/end_recorder.cpp
  joblog/job_log.cpp
  joblog/log_file.cpp
  joblog/log_rows.cpp
  joblog/logged_job.cpp
  joblog/resume.cpp
  main.cpp
  output/item_columns.cpp
  shipping/fetch_files.cpp
  shipping/shipment.cpp
  streaming/hadoop_options.cpp
  streaming/output_folder.cpp
  streaming/splits.cpp
  streaming/streaming_job.cpp)
target_link_libraries(jobclient PRIVATE jobclient_slurm muster_streaming)
