add_library(sim_store STATIC memory_store.cpp)
target_link_libraries(sim_store PUBLIC jobtracker_core)

add_library(sim_cluster STATIC head_node.cpp machine.cpp machine_attempts.cpp machine_calls.cpp
                               machine_nodes.cpp machine_shuffle.cpp network.cpp trace.cpp world.cpp)
target_link_libraries(sim_cluster PUBLIC sim_store tasktracker_core)

add_executable(
  simulate
  core_audit.cpp
  oracle.cpp
  oracle_attempts.cpp
  oracle_blame.cpp
  oracle_growth.cpp
  oracle_jobs.cpp
  oracle_memory.cpp
  oracle_nodes.cpp
  oracle_stages.cpp
  clients.cpp
  faults.cpp
  simulation.cpp
  workload.cpp
  main.cpp)
target_link_libraries(simulate PRIVATE sim_cluster)

# About a minute on one idle core, in two halves that can run side by side.
add_test(NAME Simulation.FixedSeedsKeepThePromises COMMAND simulate cover 1 2500)
add_test(NAME Simulation.MoreFixedSeedsKeepThePromises COMMAND simulate cover 2501 5000)
add_test(NAME Simulation.ASeedReplaysExactly COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/replay_test.sh
                                                     $<TARGET_FILE:simulate>)
set_tests_properties(
  Simulation.FixedSeedsKeepThePromises Simulation.MoreFixedSeedsKeepThePromises
  Simulation.ASeedReplaysExactly PROPERTIES LABELS sim TIMEOUT 900)

add_test(NAME Simulation.TwentyMinutesOfNewSeedsKeepThePromises COMMAND simulate for 20m)
set_tests_properties(Simulation.TwentyMinutesOfNewSeedsKeepThePromises PROPERTIES LABELS full
                                                                                  TIMEOUT 1500)
