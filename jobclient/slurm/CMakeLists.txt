add_library(
  jobclient_slurm STATIC
  batch_script.cpp
  cluster.cpp
  commands.cpp
  file_names.cpp
  find_jobs.cpp
  host_list.cpp
  job_flags.cpp
  job_ids.cpp
  jobs.cpp
  launcher.cpp
  listing.cpp
  mpi_check.cpp
  needs.cpp
  options.cpp
  sacct.cpp
  sbatch.cpp
  scancel.cpp
  scontrol.cpp
  scontrol_show.cpp
  sinfo.cpp
  squeue.cpp
  srun.cpp
  step.cpp
  step_plan.cpp
  step_processes.cpp
  step_room.cpp
  submission.cpp
  values.cpp)
target_link_libraries(jobclient_slurm PUBLIC jobclient_base jobclient_input muster_nodes muster_options)

# Beside bin/, as they are when installed: see commands_folder.h.
set(slurm_commands sacct sbatch scancel scontrol sinfo squeue srun CACHE INTERNAL "")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/muster/slurm)
foreach(command ${slurm_commands})
  file(CREATE_LINK ../../../bin/jobclient ${PROJECT_BINARY_DIR}/libexec/muster/slurm/${command} SYMBOLIC)
endforeach()
