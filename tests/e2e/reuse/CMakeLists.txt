muster_add_test(e2e_reuse_test SOURCES alignment_test.cpp up_to_date_test.cpp
                LIBRARIES e2e_support LABEL e2e)
target_compile_definitions(e2e_reuse_test
                           PRIVATE MUSTER_EXAMPLES_DIR="${PROJECT_SOURCE_DIR}/docs/examples")
