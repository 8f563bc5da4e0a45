add_executable(without without.cpp)
set_target_properties(without PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
muster_add_test(e2e_sharing_test SOURCES accounts_test.cpp confinement_test.cpp lab.cpp rows_test.cpp
                LIBRARIES e2e_support LABEL e2e)
target_compile_definitions(
  e2e_sharing_test
  PRIVATE MUSTER_BIN_DIR="${PROJECT_BINARY_DIR}/bin" MUSTER_WITHOUT="$<TARGET_FILE:without>"
          MUSTER_INTRUDER="${CMAKE_CURRENT_SOURCE_DIR}/intruder.py")
add_dependencies(e2e_sharing_test without)
