# One test for each class, whose cases share a browser. run.py describes the set-ups.
function(add_dashboard_test setup class label)
  string(REGEX REPLACE ".*\\." "Dashboard.${setup}." name ${class})
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${setup} ${class})
  set_tests_properties(
    ${name}
    PROPERTIES LABELS ${label} TIMEOUT 400 SKIP_RETURN_CODE 77
               ENVIRONMENT MUSTER_BIN_DIR=${PROJECT_BINARY_DIR}/bin
               ENVIRONMENT_MODIFICATION PATH=path_list_append:${PROJECT_BINARY_DIR}/unpacked/conda/bin)
endfunction()

foreach(class dashboard_test.Jobs dashboard_test.Logs dashboard_test.Pages finding_test.Finding
              trust_test.Trust)
  add_dashboard_test(chromium ${class} e2e)
  foreach(setup firefox proxy takeover)
    add_dashboard_test(${setup} ${class} full)
  endforeach()
endforeach()
add_dashboard_test(chromium trust_test.Terminal e2e)
add_dashboard_test(firefox trust_test.Terminal e2e)
add_dashboard_test(proxy trust_test.Terminal full)
add_dashboard_test(takeover trust_test.Terminal full)
add_dashboard_test(takeover trust_test.Takeover e2e)

# These are about plain HTTP on loopback, and some need Chromium's own interface.
add_dashboard_test(chromium access_test.Access e2e)
add_dashboard_test(chromium access_test.TakenPort e2e)
