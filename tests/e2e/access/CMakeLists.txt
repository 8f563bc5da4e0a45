muster_add_test(
  e2e_access_test
  SOURCES audit_test.cpp hostile_text_test.cpp policy_test.cpp roles_test.cpp users_test.cpp
          admission_test.cpp keys_and_files_test.cpp limits_test.cpp
  LIBRARIES e2e_support jobtracker_shell
  LABEL e2e)
