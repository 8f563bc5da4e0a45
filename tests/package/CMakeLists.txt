function(add_package_test name check)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${PROJECT_BINARY_DIR}
                                ${check})
  set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 300 ENVIRONMENT
                                          CXX=${CMAKE_CXX_COMPILER})
endfunction()

add_package_test(InstalledPackage.GreeterExampleServesAndCalls greeter_serves_and_calls)
add_package_test(InstalledPackage.SubmitExampleRunsAJob submit_runs_a_job)

function(add_script_test name label script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()

add_script_test(ManPages.RenderCleanlyAndLoseNoWord e2e man_pages_test.sh)
add_script_test(InstalledDocs.LinkOnlyToEachOther unit doc_links_test.sh)
add_script_test(Manual.TutorialPrintsWhatItShows e2e tutorial_test.py)
add_script_test(Manual.EveryCommandLineIsAccepted e2e manual_test.py)
add_script_test(Completion.WorksInBash e2e completion_test.sh bash)
add_script_test(Completion.WorksInZsh e2e completion_test.sh zsh)
add_script_test(SystemdUnits.PassVerify e2e units_test.sh pass_verify)
add_script_test(SystemdUnits.KeepRestarting e2e units_test.sh keep_restarting)
add_script_test(SystemdUnits.JobtrackerReportsReady e2e units_test.sh jobtracker_reports_ready)

add_script_test(FullPackages.AreMade full full_test.sh make_packages)
add_script_test(FullPackages.BareTreeIsMade full full_test.sh make_bare_tree)
add_script_test(FullPackages.DebPassesLintian full full_test.sh deb_passes_lintian)
add_script_test(FullPackages.DebRunsAJob full full_test.sh deb_runs_a_job)
add_script_test(FullPackages.TarballRunsAJob full full_test.sh tarball_runs_a_job)
add_script_test(FullPackages.ImageRunsAJob full full_test.sh image_runs_a_job)
add_script_test(FullPackages.AreRemoved full full_test.sh remove_fixtures)
add_script_test(FullClone.BuildsAndRunsAJob full full_test.sh clone_runs_a_job
                -DMUSTER_WERROR=${MUSTER_WERROR})
set_tests_properties(FullPackages.AreMade FullPackages.BareTreeIsMade
                     PROPERTIES FIXTURES_SETUP packages TIMEOUT 900)
set_tests_properties(FullPackages.DebPassesLintian FullPackages.DebRunsAJob
                     FullPackages.TarballRunsAJob FullPackages.ImageRunsAJob
                     PROPERTIES FIXTURES_REQUIRED packages)
set_tests_properties(FullPackages.AreRemoved PROPERTIES FIXTURES_CLEANUP packages)
set_tests_properties(FullClone.BuildsAndRunsAJob PROPERTIES TIMEOUT 3600)

# Never built: these make the examples known to clang-tidy and to editors.
foreach(example greeter submit)
  add_library(example_${example} OBJECT EXCLUDE_FROM_ALL
              ${PROJECT_SOURCE_DIR}/docs/examples/${example}/${example}.cpp)
  target_link_libraries(example_${example} PRIVATE muster::client)
endforeach()
