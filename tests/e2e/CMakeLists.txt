# Processes, scratch folders and sockets, which tests that start no cluster use too.
add_library(test_support STATIC support/process.cpp support/scratch.cpp support/socket.cpp
                                support/postgres.cpp)
target_compile_options(test_support PRIVATE -O0)
target_compile_definitions(
  test_support
  PRIVATE MUSTER_BIN_DIR="${PROJECT_BINARY_DIR}/bin"
          MUSTER_POSTGRES_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/support/postgres.sh"
          MUSTER_POSTGRES_TEMPLATE="${PROJECT_BINARY_DIR}/tests/postgres")
target_link_libraries(test_support PUBLIC muster::common)

add_library(e2e_support STATIC support/cluster.cpp support/network.cpp)
target_compile_options(e2e_support PRIVATE -O0)
target_link_libraries(e2e_support PUBLIC test_support nlohmann_json::nlohmann_json GTest::gmock)
add_dependencies(e2e_support jobtracker tasktracker jobclient)
muster_add_test(e2e_cluster_test SOURCES cluster_test.cpp daemon_test.cpp LIBRARIES e2e_support LABEL e2e)
muster_add_test(e2e_jobclient_test SOURCES commands_test.cpp local_run_test.cpp printing_test.cpp
                LIBRARIES e2e_support LABEL e2e)
muster_add_test(e2e_tasktracker_test SOURCES task_process_test.cpp tasktracker_test.cpp
                LIBRARIES e2e_support LABEL e2e FULL_TIMEOUT 900)

muster_add_test(e2e_job_input_test SOURCES job_input_test.cpp LIBRARIES e2e_support LABEL e2e)
target_compile_definitions(e2e_job_input_test
                           PRIVATE MUSTER_EXAMPLES_DIR="${PROJECT_SOURCE_DIR}/docs/examples")
muster_add_test(
  e2e_fault_test
  SOURCES backup_test.cpp chaos_test.cpp disk_test.cpp restart_test.cpp
  LIBRARIES e2e_support muster::client store_sample
  LABEL e2e
  FULL_TIMEOUT 1200)
add_subdirectory(commands)
add_subdirectory(containment)
add_subdirectory(http)
add_subdirectory(integrity)
add_subdirectory(machines)
add_subdirectory(nodes)
add_subdirectory(reuse)
add_subdirectory(serving)
add_subdirectory(sharing)
add_subdirectory(tables)
add_subdirectory(tasks)
muster_add_test(e2e_scheduling_test SOURCES scheduling_test.cpp LIBRARIES e2e_support LABEL e2e)
muster_add_test(e2e_monitoring_test SOURCES monitoring_test.cpp LIBRARIES e2e_support LABEL e2e)
muster_add_test(e2e_shipping_test SOURCES shipping_test.cpp LIBRARIES e2e_support LABEL e2e)

muster_add_test(e2e_streaming_test SOURCES streaming_test.cpp LIBRARIES e2e_support LABEL e2e)
target_compile_definitions(e2e_streaming_test PRIVATE MUSTER_DOCS_DIR="${PROJECT_SOURCE_DIR}/docs")
add_subdirectory(access)
add_subdirectory(slurm)
if(PostgreSQL_FOUND)
  add_subdirectory(standby)
  muster_add_test(e2e_store_files_test SOURCES store_files_test.cpp LIBRARIES e2e_support LABEL e2e)
endif()
