muster_add_test(job_input_test SOURCES batches_test.cpp job_input_test.cpp needs_and_times_test.cpp
                LIBRARIES jobclient_input test_support)
muster_add_test(sources_test SOURCES sources/sources_test.cpp sources/tables_test.cpp
                LIBRARIES jobclient_input test_support)
