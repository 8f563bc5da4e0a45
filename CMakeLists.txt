cmake_minimum_required(VERSION 3.25)
project(
  Muster
  VERSION 0.2.0
  DESCRIPTION "A distributed job scheduler that needs no root and no shared file system"
  LANGUAGES CXX)

option(MUSTER_TESTS "Build the tests and benchmarks" OFF)
option(MUSTER_PYTHON "Build the Python package, for a Python_EXECUTABLE that has nanobind" OFF)
option(MUSTER_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The files are many and small and share most of their headers, so they compile far quicker in groups.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each target's files in groups")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 7 CACHE STRING "How many files form a group")

# Messages are built with designated initializers that leave most fields at their defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
if(MUSTER_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these falsely inside std::string and std::optional when it optimizes.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base folder, several checkouts share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(SQLite3 REQUIRED)
# For `jobtracker --store`. -DCMAKE_DISABLE_FIND_PACKAGE_PostgreSQL=ON builds without it.
find_package(PostgreSQL 14)

# Installed headers are included as <muster/...>, all others by their path from here.
include_directories(${PROJECT_SOURCE_DIR})

add_subdirectory(ipc)
add_subdirectory(common)
add_subdirectory(jobtracker)
add_subdirectory(tasktracker)
add_subdirectory(jobclient)
if(MUSTER_PYTHON)
  add_subdirectory(jobclient/python)
endif()
include(deploy/install.cmake)

if(MUSTER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
