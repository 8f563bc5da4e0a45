find_path(LIBCSV_INCLUDE_DIR csv.h REQUIRED)
find_library(LIBCSV_LIBRARY csv REQUIRED)

target_sources(
  jobclient_input
  PRIVATE array_source.cpp
          column_kinds.cpp
          csv_header.cpp
          csv_items.cpp
          csv_options.cpp
          csv_quoting.cpp
          csv_rows.cpp
          csv_table.cpp
          fields.cpp
          json_items.cpp
          json_parser.cpp
          json_value.cpp
          line_stream.cpp
  misspelling.cpp
          source_file.cpp)
target_include_directories(jobclient_input SYSTEM PRIVATE ${LIBCSV_INCLUDE_DIR})
target_link_libraries(jobclient_input PRIVATE nlohmann_json::nlohmann_json ${LIBCSV_LIBRARY})
