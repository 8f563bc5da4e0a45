muster_add_test(plumbing_test SOURCES line_reader_test.cpp plumbing_test.cpp
                LIBRARIES muster_daemon test_support)
muster_add_test(jobtracker_search_test SOURCES cluster/jobtracker_search_test.cpp
                LIBRARIES muster::common)
muster_add_test(command_template_test SOURCES command/command_template_test.cpp
                LIBRARIES test_support)
