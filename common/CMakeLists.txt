add_library(
  muster_common STATIC
  cluster/access_file.cpp
  cluster/cluster_dir.cpp
  cluster/cluster_location.cpp
  cluster/jobtracker_locator.cpp
  cluster/jobtracker_search.cpp
  command/batch.cpp
  command/command_template.cpp
  command/foreign_code.cpp
  command/placeholders.cpp
  command/shell_command.cpp
  command/shell_line.cpp
  command/shell_script.cpp
  command/variables.cpp
  job/collected_files.cpp
  job/declared_files_check.cpp
  job/job_check.cpp
  job/job_naming.cpp
  job/needs.cpp
  job/resource_ledger.cpp
  job/shipping_check.cpp
  os/file_io.cpp
  os/host.cpp
  os/random.cpp
  os/sha256.cpp
  os/signals.cpp
  os/spawn.cpp
  os/user_namespace.cpp
  protocol/protocol_name.cpp
  protocol/version.cpp
  text/line_reader.cpp
  text/secrets.cpp
  text/spelling.cpp
  text/text.cpp
  text/units.cpp)
add_library(muster::common ALIAS muster_common)
set_target_properties(muster_common PROPERTIES EXPORT_NAME common)
set_source_files_properties(protocol/version.cpp PROPERTIES COMPILE_DEFINITIONS
                                                   MUSTER_VERSION="${PROJECT_VERSION}")
target_include_directories(
  muster_common PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(
  muster_common
  PUBLIC muster::ipc fmt::fmt
  PRIVATE OpenSSL::Crypto $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Apart, so that the installed libraries do not need CLI11.
add_library(muster_options STATIC options/option_parser.cpp)
target_link_libraries(
  muster_options
  PUBLIC muster::common
  PRIVATE CLI11::CLI11)

# What the two daemons share. Apart, so that jobclient does not load these libraries at each start.
add_library(muster_daemon STATIC daemon/command_line.cpp daemon/config_file.cpp daemon/daemon.cpp
                                 daemon/detach.cpp daemon/logging.cpp)
target_link_libraries(
  muster_daemon
  PUBLIC muster_options spdlog::spdlog
  PRIVATE tomlplusplus::tomlplusplus)

# What Hadoop Streaming's commands and properties mean, for the client and the tasks alike.
add_library(
  muster_streaming STATIC
  streaming/command.cpp
  streaming/file_formats.cpp
  streaming/key_options.cpp
  streaming/properties.cpp
  streaming/settings.cpp
  streaming/unsupported_properties.cpp)
target_link_libraries(muster_streaming PUBLIC muster::common)

# How a task starts processes on its other nodes, for `jobclient task exec` and the tasktracker's helpers.
add_library(muster_nodes STATIC nodes/node_group.cpp nodes/remote_command.cpp nodes/remote_process.cpp)
target_link_libraries(muster_nodes PUBLIC muster::common)
