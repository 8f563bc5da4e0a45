add_library(
  jobclient_input STATIC
  batch_script.cpp
  batches.cpp
  blocks.cpp
  dry_run.cpp
  environment.cpp
  foreign_syntax.cpp
  growth_input.cpp
  item_placement.cpp
  job_input.cpp
  jobs_option.cpp
  memory_option.cpp
  needs_options.cpp
  option_table.cpp
  output_check.cpp
  pairing.cpp
  program_input.cpp
  program_name.cpp
  ranges.cpp
  shipped_files.cpp
  submitter.cpp
  task_check.cpp
  time_options.cpp
  unread_input.cpp
  workflow.cpp)
target_link_libraries(jobclient_input PUBLIC muster::common)
# The Python module links it.
set_target_properties(jobclient_input PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(jobclient_input PRIVATE -fno-semantic-interposition)
add_subdirectory(sources)
