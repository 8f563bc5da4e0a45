add_library(tasktracker_core STATIC core/attempts.cpp core/runner_queues.cpp core/core.cpp
                                    core/cpu_picker.cpp core/link.cpp core/reports.cpp)
target_link_libraries(tasktracker_core PUBLIC muster::common)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
add_library(tasktracker_reuse STATIC reuse/declared_files.cpp reuse/file_stamp.cpp reuse/hash.cpp
                                     reuse/output_claim.cpp reuse/output_set.cpp
                                     reuse/reuse_planner.cpp reuse/run_record.cpp)
target_include_directories(tasktracker_reuse SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(tasktracker_reuse PUBLIC muster::common)

add_library(
  tasktracker_process STATIC
  process/attempt_files.cpp
  process/channel.cpp
  process/confined_task.cpp
  process/cpu_binding.cpp
  process/environment.cpp
  process/file_access.cpp
  process/job_context.cpp
  process/leftovers.cpp
  process/memory_watch.cpp
  process/node_folder.cpp
  process/output_path.cpp
  process/output_sink.cpp
  process/packet.cpp
  process/peer_address.cpp
  process/process_tree.cpp
  process/runner.cpp
  process/running_attempt.cpp
  process/running_call.cpp
  process/running_node.cpp
  process/script_folder.cpp
  process/spawn.cpp
  process/task_folder.cpp
  process/task_output.cpp
  process/time_limit.cpp
  process/worker.cpp)
target_link_libraries(tasktracker_process PUBLIC tasktracker_reuse)

add_library(tasktracker_nodes STATIC nodes/agent.cpp nodes/each_node.cpp nodes/remote_shell.cpp
                                     nodes/served_process.cpp)
target_link_libraries(tasktracker_nodes PUBLIC muster_nodes tasktracker_process)

add_library(
  tasktracker_isolation STATIC
  isolation/account.cpp
  isolation/confinement.cpp
  isolation/monitor.cpp
  isolation/mount_plan.cpp
  isolation/spawner.cpp
  isolation/syscall_filter.cpp
  isolation/users_folder.cpp)
target_link_libraries(tasktracker_isolation PUBLIC tasktracker_process)

find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
find_package(LibArchive REQUIRED)
add_library(
  tasktracker_mapreduce STATIC
  mapreduce/aggregator.cpp
  mapreduce/child.cpp
  mapreduce/codec.cpp
  mapreduce/collector.cpp
  mapreduce/engine.cpp
  mapreduce/fetcher.cpp
  mapreduce/keys.cpp
  mapreduce/lines.cpp
  mapreduce/map_task.cpp
  mapreduce/merger.cpp
  mapreduce/part_writer.cpp
  mapreduce/prefix_sort.cpp
  mapreduce/reduce_task.cpp
  mapreduce/reporter.cpp
  mapreduce/run_file.cpp
  mapreduce/shuffle_server.cpp
  mapreduce/sort_buffer.cpp
  mapreduce/split_reader.cpp
  mapreduce/task_context.cpp)
target_include_directories(tasktracker_mapreduce SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(
  tasktracker_mapreduce
  PUBLIC muster_streaming tasktracker_process
  PRIVATE BZip2::BZip2 LibArchive::LibArchive ZLIB::ZLIB)

add_library(
  tasktracker_shipping STATIC shipping/collect.cpp shipping/file_cache.cpp shipping/sandbox.cpp
                              shipping/sandbox_operations.cpp shipping/shared_tree.cpp
                              shipping/unpack.cpp)
target_link_libraries(
  tasktracker_shipping
  PUBLIC tasktracker_process
  PRIVATE LibArchive::LibArchive ZLIB::ZLIB)

find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)
add_library(
  tasktracker_shell STATIC
  attempts/attempt_supervisor.cpp
  attempts/committer.cpp
  attempts/file_helper.cpp
  attempts/node_address.cpp
  attempts/output_reader.cpp
  attempts/spare_checker.cpp
  attempts/status_update.cpp
  attempts/supervised_calls.cpp
  attempts/supervised_queues.cpp
  attempts/task_builder.cpp
  attempts/task_environment.cpp
  attempts/uploader.cpp
  attempts/warm_workers.cpp
  daemon/allotment.cpp
  daemon/options.cpp
  daemon/sharing_options.cpp
  daemon/task_tracker.cpp
  daemon/topology.cpp
  daemon/work_folder.cpp
  launchers/runner_pool.cpp
  mapreduce/engine_supervisor.cpp
  shipping/file_source.cpp
  shipping/sandbox_supervisor.cpp
  tenants/gpu_devices.cpp
  tenants/spawner_link.cpp
  tenants/tenant.cpp
  tenants/tenants.cpp)
target_link_libraries(tasktracker_shell PUBLIC tasktracker_core tasktracker_isolation tasktracker_mapreduce
                                               tasktracker_shipping muster_daemon)
target_include_directories(tasktracker_shell SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})
target_link_libraries(tasktracker_shell PRIVATE ${HWLOC_LIBRARY})

add_executable(tasktracker main.cpp)
target_link_libraries(tasktracker PRIVATE tasktracker_nodes tasktracker_shell)
