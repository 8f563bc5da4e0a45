add_test(NAME Fuzzers.FindNothingInSeconds COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh)
add_test(NAME Fuzzers.FindNothingInTenMinutesEach COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh 600)
set_tests_properties(Fuzzers.FindNothingInSeconds PROPERTIES LABELS fuzz TIMEOUT 900 RESOURCE_LOCK fuzz)
set_tests_properties(Fuzzers.FindNothingInTenMinutesEach PROPERTIES LABELS full TIMEOUT 4800
                                                                    RESOURCE_LOCK fuzz)

# libFuzzer comes with clang. run.sh builds these with the preset "fuzz".
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

# Only the sources that are fuzzed, because the rest of ipc/ and common/ would double the build.
set(ipc ${PROJECT_SOURCE_DIR}/ipc)
add_library(
  fuzzed STATIC EXCLUDE_FROM_ALL
  ${ipc}/archive/binary_archive.cpp ${ipc}/archive/json_archive.cpp ${ipc}/archive/json_text.cpp
  ${ipc}/transport/frame.cpp ../protocols/catalogue.cpp)
target_include_directories(fuzzed PUBLIC ${PROJECT_SOURCE_DIR}/common/include ${ipc}/include)
target_link_libraries(fuzzed PUBLIC Boost::headers OpenSSL::Crypto nlohmann_json::nlohmann_json)

function(add_fuzzed_part name folder)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/${folder}/)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Linted where they belong.
endfunction()
add_fuzzed_part(
  fuzzed_common common command/batch.cpp command/command_template.cpp command/foreign_code.cpp
  command/placeholders.cpp command/shell_command.cpp command/shell_script.cpp command/variables.cpp
  os/file_io.cpp os/random.cpp text/spelling.cpp text/text.cpp text/units.cpp)
add_fuzzed_part(
  fuzzed_tables jobclient/input/sources column_kinds.cpp csv_header.cpp csv_items.cpp csv_quoting.cpp
  csv_rows.cpp csv_table.cpp fields.cpp json_value.cpp misspelling.cpp source_file.cpp)
add_fuzzed_part(fuzzed_slurm jobclient/slurm batch_script.cpp job_flags.cpp options.cpp)
target_include_directories(fuzzed_common PUBLIC ${PROJECT_SOURCE_DIR}/common/include ${ipc}/include)
target_link_libraries(fuzzed_common PUBLIC Boost::headers fmt::fmt OpenSSL::Crypto)
target_link_libraries(fuzzed_tables PUBLIC fuzzed_common nlohmann_json::nlohmann_json ${LIBCSV_LIBRARY})
target_link_libraries(fuzzed_slurm PUBLIC fuzzed_common)

function(add_fuzzers library)
  foreach(subject ${ARGN})
    add_executable(fuzz_${subject} EXCLUDE_FROM_ALL ${subject}.cpp)
    target_link_options(fuzz_${subject} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(fuzz_${subject} PRIVATE ${library})
  endforeach()
endfunction()
add_fuzzers(fuzzed frame_reader binary_archive json_archive)
add_fuzzers(fuzzed_common command)
add_fuzzers(fuzzed_tables table)
add_fuzzers(fuzzed_slurm batch_script)
