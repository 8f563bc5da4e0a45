muster_add_test(
  e2e_nodes_test
  SOURCES mpi_test.cpp nodes_test.cpp
  LIBRARIES e2e_support
  LABEL e2e
  FULL_TIMEOUT 600)
target_compile_definitions(
  e2e_nodes_test PRIVATE MUSTER_TEST_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                         MUSTER_TORCH_DIR="${PROJECT_BINARY_DIR}/unpacked/torch")

# One MPI program for each of Debian's two libraries. A test whose program is missing is skipped.
foreach(mpi openmpi mpich)
  set(system /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/${mpi})
  find_path(${mpi}_INCLUDE_DIR mpi.h PATHS ${system}/include /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/${mpi}
            NO_DEFAULT_PATH)
  find_library(${mpi}_LIBRARY NAMES ${mpi} mpi HINTS ${system}/lib)
  if(${mpi}_INCLUDE_DIR AND ${mpi}_LIBRARY)
    add_executable(allreduce_${mpi} allreduce.cpp)
    target_include_directories(allreduce_${mpi} SYSTEM PRIVATE ${${mpi}_INCLUDE_DIR})
    target_compile_definitions(allreduce_${mpi} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
    target_link_libraries(allreduce_${mpi} PRIVATE ${${mpi}_LIBRARY})
    add_dependencies(e2e_nodes_test allreduce_${mpi})
  endif()
endforeach()
