muster_add_test(
  e2e_http_test
  SOURCES api_test.cpp listening_test.cpp metrics_test.cpp os_user_test.cpp page_host_test.cpp
          server_test.cpp
  LIBRARIES e2e_support jobtracker_web
  LABEL e2e)
# tests/run.sh unpacks Prometheus there.
target_compile_definitions(
  e2e_http_test PRIVATE MUSTER_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                        MUSTER_TOOLS_DIR="${PROJECT_BINARY_DIR}/unpacked/prometheus/usr/bin")
