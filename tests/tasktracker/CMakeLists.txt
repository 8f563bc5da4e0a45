muster_add_test(tasktracker_core_test SOURCES runner_queues_test.cpp core_stop_test.cpp core_test.cpp
                LIBRARIES tasktracker_core)
muster_add_test(
  tasktracker_setup_test
  SOURCES committer_test.cpp isolation_test.cpp pinning_test.cpp run_record_test.cpp setup_test.cpp
          time_limit_test.cpp
  LIBRARIES tasktracker_shell e2e_support)
muster_add_test(
  mapreduce_test
  SOURCES mapreduce/engine_test.cpp mapreduce/local_job.cpp mapreduce/model_test.cpp
          ${PROJECT_SOURCE_DIR}/tests/e2e/support/scratch.cpp
  LIBRARIES tasktracker_mapreduce)

find_package(LibArchive REQUIRED)
muster_add_test(
  tasktracker_shipping_test
  SOURCES shipping_test.cpp ${PROJECT_SOURCE_DIR}/tests/e2e/support/scratch.cpp
  LIBRARIES tasktracker_shipping LibArchive::LibArchive)
