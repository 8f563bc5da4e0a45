# The extension module, for Python_EXECUTABLE. Outside a wheel, build/python/ is the whole package.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(CMAKE_UNITY_BUILD OFF)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(muster_python NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE native/connection.cpp
                    native/fmt_library.cpp native/module.cpp native/unlocked.cpp)
set_source_files_properties(native/unlocked.cpp PROPERTIES COMPILE_OPTIONS -fno-exceptions)
target_compile_options(nanobind-static PRIVATE -w)
set(package ${PROJECT_BINARY_DIR}/python/muster)
set_target_properties(muster_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(muster_python SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

# A library that it loaded would serve the interpreter's other modules too, in place of their own
# OpenSSL or libstdc++. So it has all that it needs inside, and shows none of it.
find_library(STATIC_SSL libssl.a REQUIRED)
find_library(STATIC_CRYPTO libcrypto.a REQUIRED)
find_library(STATIC_CSV libcsv.a REQUIRED)
set(own_libraries jobclient_input muster_client muster_common muster_ipc)
add_dependencies(muster_python ${own_libraries})
foreach(library ${own_libraries})
  target_include_directories(muster_python PRIVATE $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(muster_python PRIVATE $<TARGET_FILE:${library}>)
endforeach()
target_link_libraries(muster_python PRIVATE ${STATIC_CSV} ${STATIC_SSL} ${STATIC_CRYPTO} Threads::Threads)
target_link_options(muster_python PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS muster_python DESTINATION muster COMPONENT wheel)
  include(${PROJECT_SOURCE_DIR}/deploy/wheel.cmake)
else()
  file(GLOB sources CONFIGURE_DEPENDS muster/*)
  file(MAKE_DIRECTORY ${package})
  foreach(source ${sources})
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
