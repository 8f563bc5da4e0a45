# The three programs in the Python wheel. pip puts them into the environment's bin/, and the
# libraries that they load, all but glibc's, into its lib/muster/.
set(programs jobtracker tasktracker jobclient)
foreach(program ${programs})
  set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/../lib/muster)
  # An RPATH, unlike a RUNPATH, also serves the libraries' own needs.
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${program} DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endforeach()
install(
  CODE "execute_process(
          COMMAND \"${PROJECT_SOURCE_DIR}/deploy/wheel_libraries.sh\" \"${SKBUILD_DATA_DIR}\"
                  \"$<TARGET_FILE:jobtracker>\" \"$<TARGET_FILE:tasktracker>\" \"$<TARGET_FILE:jobclient>\"
          COMMAND_ERROR_IS_FATAL ANY)"
  COMPONENT wheel)
# A wheel holds no links, so each of Slurm's commands is a script there.
foreach(command ${slurm_commands})
  install(PROGRAMS ${PROJECT_SOURCE_DIR}/deploy/wheel_slurm_command.sh
          DESTINATION ${SKBUILD_DATA_DIR}/libexec/muster/slurm
          RENAME ${command} COMPONENT wheel)
endforeach()
