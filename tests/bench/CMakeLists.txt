add_executable(spawn_loop tasks/spawn_loop.cpp)
target_link_libraries(spawn_loop PRIVATE Threads::Threads)

add_executable(delay_line distance/delay_line.cpp)

add_executable(schedule_bench schedule/schedule_bench.cpp)
target_link_libraries(schedule_bench PRIVATE sim_cluster)
add_test(NAME Simulation.MixesKeepTheCpusBusyAndNobodyStarves
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/schedule/bars_test.sh $<TARGET_FILE:schedule_bench>)
set_tests_properties(Simulation.MixesKeepTheCpusBusyAndNobodyStarves PROPERTIES LABELS sim)

add_executable(echo_raw rpc/echo_raw.cpp)
add_executable(echo_muster rpc/echo_muster.cpp)
target_link_libraries(echo_muster PRIVATE muster::ipc)

add_executable(add_finished recovery/add_finished.cpp)
target_link_libraries(add_finished PRIVATE store_sample)

add_executable(add_failing monitoring/add_failing.cpp)
target_link_libraries(add_failing PRIVATE made_up_job)

add_executable(fake_trackers load/fake_tracker.cpp load/main.cpp)
target_link_libraries(fake_trackers PRIVATE tasktracker_core)

add_library(slow_sync MODULE tasks/slow_sync.cpp)

foreach(source contenders/connected_client.cpp bulk/bystander.cpp bulk/submit_singly.cpp
               adds/add_in_pieces.cpp)
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE muster::client)
endforeach()
