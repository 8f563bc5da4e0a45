# What `cmake --install` gives: the three programs with their manuals and completions, and the package
# for find_package(Muster). The .deb has the components "programs" and "debian"; the tarball has
# "programs" and "portable", which is what Debian keeps in other places.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATADIR}/doc/muster)
set(programs jobtracker tasktracker jobclient)
set(share ${CMAKE_INSTALL_DATADIR})
install(TARGETS ${programs} COMPONENT programs)
install(
  CODE "set(folder \"${CMAKE_INSTALL_MANDIR}/man1\")
        cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
        execute_process(
          COMMAND \"${PROJECT_SOURCE_DIR}/deploy/man_pages.sh\" \"$<TARGET_FILE_DIR:jobclient>\"
                  \"\$ENV{DESTDIR}\${folder}\" COMMAND_ERROR_IS_FATAL ANY)"
  COMPONENT programs)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/muster DESTINATION libexec COMPONENT programs)
install(DIRECTORY docs/ TYPE DOC USE_SOURCE_PERMISSIONS COMPONENT programs)
install(DIRECTORY deploy/systemd/user DESTINATION ${share}/systemd COMPONENT programs)
install(PROGRAMS deploy/completion/candidates.sh DESTINATION ${share}/muster RENAME candidates
        COMPONENT programs)
foreach(program ${programs})
  install(FILES deploy/completion/muster.bash DESTINATION ${share}/bash-completion/completions
          RENAME ${program} COMPONENT programs)
endforeach()
install(FILES deploy/completion/_muster DESTINATION ${share}/zsh/site-functions COMPONENT portable)
install(FILES LICENSE TYPE DOC COMPONENT portable)

foreach(library muster_ipc muster_common muster_client)
  # A plug-in or a Python module can then link it. Without the option, g++ would stop inlining.
  set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${library} PRIVATE -fno-semantic-interposition)

  get_target_property(folder ${library} SOURCE_DIR)
  install(TARGETS ${library} EXPORT MusterTargets)
  install(DIRECTORY ${folder}/include/ TYPE INCLUDE)
endforeach()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Muster)
write_basic_package_version_file(MusterConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT MusterTargets NAMESPACE muster:: DESTINATION ${package_dir})
install(FILES deploy/MusterConfig.cmake ${PROJECT_BINARY_DIR}/MusterConfigVersion.cmake
        DESTINATION ${package_dir})

include(deploy/debian/package.cmake)
