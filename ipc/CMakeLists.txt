add_library(
  muster_ipc STATIC
  archive/binary_archive.cpp
  archive/json_archive.cpp
  archive/json_text.cpp
  base/address.cpp
  base/failure.cpp
  client/client.cpp
  client/client_connection.cpp
  client/dialer.cpp
  proxy/client_call.cpp
  proxy/invoker.cpp
  proxy/local_call.cpp
  server/call.cpp
  server/call_queue.cpp
  server/dispatcher.cpp
  server/endpoint.cpp
  server/fair_queue.cpp
  server/handler_pool.cpp
  server/listener.cpp
  server/mailbox.cpp
  server/reader.cpp
  server/router.cpp
  server/server.cpp
  server/server_connection.cpp
  service/future.cpp
  service/rpc_service.cpp
  transport/body.cpp
  transport/channel.cpp
  transport/frame.cpp
  transport/outbox.cpp
  transport/reactor.cpp
  transport/socket.cpp
  transport/tls.cpp)
add_library(muster::ipc ALIAS muster_ipc)
set_target_properties(muster_ipc PROPERTIES EXPORT_NAME ipc)
target_compile_features(muster_ipc PUBLIC cxx_std_20)
target_include_directories(
  muster_ipc PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(
  muster_ipc
  PUBLIC Boost::headers Threads::Threads
  PRIVATE OpenSSL::SSL $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
