# A target of its own, so that Beast is compiled once, and only when these files change.
add_library(jobtracker_http STATIC http_connection.cpp http_message.cpp http_server.cpp
                                   peer_uid.cpp)
target_link_libraries(jobtracker_http PUBLIC muster::common PRIVATE OpenSSL::SSL)
target_compile_options(jobtracker_http PRIVATE -O1)

# It runs once at most, and optimizing a walk over every message would take long. But not -O0:
# the linker may take this file's copy of nlohmann's parser for the whole program.
add_library(jobtracker_openapi STATIC openapi.cpp)
target_link_libraries(jobtracker_openapi PRIVATE muster::common nlohmann_json::nlohmann_json)
target_compile_options(jobtracker_openapi PRIVATE -O1)

file(GLOB pages CONFIGURE_DEPENDS pages/*.css pages/*.html pages/*.js pages/*.svg)
foreach(page IN LISTS pages)
  cmake_path(GET page FILENAME name)
  string(MAKE_C_IDENTIFIER "page_${name}" symbol)
  string(APPEND embedded "EMBED(${symbol}, \"${page}\")\n")
  string(APPEND listed "{\"${name}\", {${symbol}_begin, ${symbol}_end}},")
endforeach()
configure_file(pages.cpp.in pages.cpp @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/pages.cpp
                            PROPERTIES OBJECT_DEPENDS "${pages}" SKIP_UNITY_BUILD_INCLUSION ON)

add_library(jobtracker_web STATIC dashboard.cpp loopback_guard.cpp metrics.cpp page_hosts.cpp
                                  site.cpp ${CMAKE_CURRENT_BINARY_DIR}/pages.cpp)
target_link_libraries(jobtracker_web PUBLIC jobtracker_http jobtracker_shell
                                     PRIVATE jobtracker_openapi)
target_compile_options(jobtracker_web PRIVATE -O1)
