# Muster's stand-ins for Slurm's commands. Each test has a network namespace of its own.
if(NOT MUSTER_PYTHON)
  return()
endif()

function(add_slurm_test name label subject)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/isolated.sh ${Python_EXECUTABLE} -m pytest -q
                                ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py)
  set_tests_properties(
    ${name} PROPERTIES LABELS ${label} TIMEOUT 1500 SKIP_RETURN_CODE 77 COST 100 ENVIRONMENT
                       PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/python)
endfunction()

foreach(subject commands differential recipes scripts snakemake steps submitit)
  add_slurm_test(SlurmCommands.${subject} slurm ${subject})
endforeach()
foreach(subject batchtools dask parsl toil)
  add_slurm_test(FullSlurmCommands.${subject} full ${subject})
endforeach()
