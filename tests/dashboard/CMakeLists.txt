# One test for each class of dashboard_test.py, whose cases share a browser.
foreach(class Access Jobs Logs Pages TakenPort)
  add_test(NAME Dashboard.${class} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dashboard_test.py ${class})
  set_tests_properties(
    Dashboard.${class} PROPERTIES LABELS e2e TIMEOUT 300 SKIP_RETURN_CODE 77 ENVIRONMENT
                                  MUSTER_BIN_DIR=${PROJECT_BINARY_DIR}/bin)
endforeach()
