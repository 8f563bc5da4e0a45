muster_add_test(
  jobtracker_core_test
  SOURCES core_fixture.cpp dependencies_test.cpp health_test.cpp index_set_test.cpp reconciliation_test.cpp
          scheduling_test.cpp sharing_test.cpp tracker_keys_test.cpp stages_test.cpp submit_test.cpp
          user_limits_test.cpp link_test.cpp memory_test.cpp growth_test.cpp shares_test.cpp nodes_test.cpp
          times_and_places_test.cpp
  LIBRARIES jobtracker_core sim_store)
