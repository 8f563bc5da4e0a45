# With the real programs: what a command touches and shows.
muster_add_test(
  e2e_commands_test
  SOURCES forget_test.cpp job_names_test.cpp listings_test.cpp output_files_test.cpp
          job_log_test.cpp open_jobs_test.cpp results_test.cpp run_workflow_test.cpp
          habits_test.cpp selection_test.cpp
  LIBRARIES e2e_support muster::client
  LABEL e2e)
