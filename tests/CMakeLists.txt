find_package(GTest REQUIRED)
include(GoogleTest)

# muster_add_test(NAME SOURCES file... LIBRARIES target... [LABEL label] [TIMEOUT seconds]
#                 [FULL_TIMEOUT seconds])
# One GoogleTest program, in build/tests/bin. Test code is not optimized, so that it compiles quickly.
# With FULL_TIMEOUT, its suites whose names begin with Full get that timeout and the label "full".
function(muster_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL;TIMEOUT;FULL_TIMEOUT" "SOURCES;LIBRARIES")
  if(NOT arg_LABEL)
    set(arg_LABEL unit)
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 120)
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  set(quick "*")
  if(arg_FULL_TIMEOUT)
    set(quick "-Full*")
    gtest_discover_tests(
      ${name}
      DISCOVERY_MODE PRE_TEST
      TEST_FILTER "Full*"
      PROPERTIES LABELS full TIMEOUT ${arg_FULL_TIMEOUT})
  endif()
  gtest_discover_tests(
    ${name}
    DISCOVERY_MODE PRE_TEST
    TEST_FILTER ${quick}
    NO_PRETTY_VALUES
    PROPERTIES LABELS ${arg_LABEL} TIMEOUT ${arg_TIMEOUT})
endfunction()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_test(NAME IncludeRules.Hold COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/include_rules.sh
                                        ${PROJECT_SOURCE_DIR})
add_test(NAME IncludeRules.BreachesAreNoticed
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/include_rules_test.sh)
set_tests_properties(IncludeRules.Hold IncludeRules.BreachesAreNoticed PROPERTIES LABELS unit)

add_test(NAME NoSkips.EachKindOfSkipIsAFailure
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ctest_no_skips_test.sh)
set_tests_properties(NoSkips.EachKindOfSkipIsAFailure PROPERTIES LABELS unit)
# Without libpq the tests of PostgreSQL are not even built, which must show as a skip too.
if(NOT PostgreSQL_FOUND)
  add_test(NAME Postgres.TestsAreBuilt COMMAND sh -c "echo This needs libpq. && exit 77")
  set_tests_properties(Postgres.TestsAreBuilt PROPERTIES LABELS unit SKIP_RETURN_CODE 77)
endif()

add_subdirectory(ipc)
add_subdirectory(common)
add_subdirectory(jobtracker)
add_subdirectory(tasktracker)
add_subdirectory(jobclient)
add_subdirectory(e2e)
add_subdirectory(dashboard)
add_subdirectory(python)
add_subdirectory(slurm)
add_subdirectory(sim)
add_subdirectory(protocols)
add_subdirectory(fuzz)
add_subdirectory(package)
add_subdirectory(deploy)
add_subdirectory(bench)
