if(NOT MUSTER_PYTHON)
  add_test(NAME Python.TestsAreBuilt COMMAND sh -c "echo This needs -DMUSTER_PYTHON=ON. && exit 77")
  set_tests_properties(Python.TestsAreBuilt PROPERTIES LABELS unit SKIP_RETURN_CODE 77)
  return()
endif()

# One test for each file.
foreach(subject calls client durability identity joblib limits notebook program_end values)
  add_test(NAME Python.${subject} COMMAND ${Python_EXECUTABLE} -m pytest -q
                                          ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py)
  set_tests_properties(Python.${subject} PROPERTIES LABELS e2e TIMEOUT 600 ENVIRONMENT
                                                    PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()

function(add_wheel_test name label)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wheel_test.sh ${ARGN})
  set(same_flags CXX=${CMAKE_CXX_COMPILER} CMAKE_ARGS=-DMUSTER_WERROR=${MUSTER_WERROR})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 1800 SKIP_RETURN_CODE 77 COST 1000
                                          ENVIRONMENT "${same_flags}")
endfunction()

add_wheel_test(Python.Wheel e2e ${Python_EXECUTABLE})
add_wheel_test(FullPython.GitUrl full --git ${Python_EXECUTABLE})
foreach(version 3.10 3.11 3.12 3.13)
  add_wheel_test(FullPython.Version${version} full --conda ${version})
endforeach()
