# With the real programs: what a task sees and does.
muster_add_test(
  e2e_tasks_test
  SOURCES batches_test.cpp beside_parallel_test.cpp command_text_test.cpp leftovers_test.cpp
          memory_test.cpp output_paths_test.cpp quick_tasks_test.cpp repeat_test.cpp
          shares_and_pins_test.cpp signals_test.cpp surroundings_test.cpp
  LIBRARIES e2e_support
  LABEL e2e
  FULL_TIMEOUT 600)

add_test(NAME FullUpgrade.FromTheLastReleaseLosesAndRepeatsNothing
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/upgrade_test.sh ${PROJECT_BINARY_DIR})
set_tests_properties(FullUpgrade.FromTheLastReleaseLosesAndRepeatsNothing
                     PROPERTIES LABELS full TIMEOUT 1800)
