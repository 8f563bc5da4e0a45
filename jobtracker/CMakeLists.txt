add_library(jobtracker_records STATIC records/index_set.cpp records/stored_bytes.cpp
                                      records/task_numbering.cpp)
target_link_libraries(jobtracker_records PUBLIC muster::common)

add_library(
  jobtracker_core STATIC
  core/jobs/adjustments.cpp
  core/jobs/attempts.cpp
  core/jobs/growth.cpp
  core/jobs/job.cpp
  core/jobs/job_table.cpp
  core/jobs/lanes.cpp
  core/jobs/lifecycle.cpp
  core/jobs/nodes.cpp
  core/jobs/tasks.cpp
  core/operations/add_items.cpp
  core/operations/expiry.cpp
  core/operations/explain.cpp
  core/operations/explain_nodes.cpp
  core/operations/explain_refusal.cpp
  core/operations/folder_choice.cpp
  core/operations/heartbeats.cpp
  core/operations/queries.cpp
  core/operations/recovery.cpp
  core/operations/registration.cpp
  core/operations/report_check.cpp
  core/operations/retry.cpp
  core/operations/rounds.cpp
  core/operations/steering.cpp
  core/operations/submit.cpp
  core/operations/submit_check.cpp
  core/operations/submit_digest.cpp
  core/operations/tracker_admin.cpp
  core/operations/transfers.cpp
  core/operations/uploads.cpp
  core/operations/user_changes.cpp
  core/operations/waiters.cpp
  core/rules/dependencies.cpp
  core/rules/failure_streaks.cpp
  core/rules/grants.cpp
  core/rules/growth.cpp
  core/rules/health.cpp
  core/rules/health_review.cpp
  core/rules/keepers.cpp
  core/rules/line_feeds.cpp
  core/rules/memory_claims.cpp
  core/rules/quotas.cpp
  core/rules/stages.cpp
  core/rules/usage_table.cpp
  core/schedule/job_lanes.cpp
  core/schedule/job_queue.cpp
  core/schedule/node_placement.cpp
  core/schedule/placement.cpp
  core/schedule/scheduler.cpp
  core/schedule/spares.cpp
  core/schedule/speculation.cpp
  core/schedule/tally.cpp
  core/schedule/task_choice.cpp
  core/trackers/link.cpp
  core/trackers/links.cpp
  core/trackers/room.cpp
  core/trackers/suspension.cpp
  core/trackers/tracker_pool.cpp
  core/trackers/tracker_table.cpp
  core/users/user_table.cpp)
target_link_libraries(jobtracker_core PUBLIC jobtracker_records)

find_package(ZLIB REQUIRED)
add_library(
  jobtracker_store STATIC
  backup/backup_writer.cpp
  backup/format.cpp
  backup/restore.cpp
  backup/restore_postgres.cpp
  store/blobs/checked_blob.cpp
  store/blobs/folder_blobs.cpp
  store/blobs/output_files.cpp
  store/blobs/shipped_files.cpp
  store/postgres/blob_place.cpp
  store/postgres/postgres_blobs.cpp
  store/postgres/postgres_store.cpp
  store/postgres/schema.cpp
  store/read/frozen_store.cpp
  store/read/store_reader.cpp
  store/sql/database.cpp
  store/sql/record_codec.cpp
  store/sqlite/connection.cpp
  store/sqlite/page_checksums.cpp
  store/sqlite/schema.cpp
  store/sqlite/sqlite_store.cpp
  store/write/store.cpp
  store/write/task_rows.cpp
  store/write/usage_rows.cpp
  store/write/version_1_rows.cpp)
target_link_libraries(jobtracker_store PUBLIC jobtracker_records PRIVATE SQLite::SQLite3 ZLIB::ZLIB)
if(PostgreSQL_FOUND)
  target_sources(jobtracker_store PRIVATE store/postgres/connection.cpp store/postgres/session.cpp)
  target_link_libraries(jobtracker_store PRIVATE PostgreSQL::PostgreSQL)
else()
  target_sources(jobtracker_store PRIVATE store/postgres/no_libpq.cpp)
endif()

add_library(jobtracker_meter STATIC service/history.cpp service/meter.cpp)
target_link_libraries(jobtracker_meter PUBLIC jobtracker_core)

add_library(
  jobtracker_shell STATIC
  access/access_admin.cpp
  access/access_files.cpp
  access/admission.cpp
  access/audit.cpp
  access/call_policy.cpp
  access/http_token.cpp
  access/refusal_log.cpp
  access/roles.cpp
  access/user_records.cpp
  access/users.cpp
  backup/backups.cpp
  base/log.cpp
  daemon/options.cpp
  listings/failure_cause.cpp
  listings/job_search.cpp
  listings/listings.cpp
  listings/name_index.cpp
  listings/outcomes.cpp
  listings/task_search.cpp
  listings/tracker_tasks.cpp
  listings/usage.cpp
  listings/views.cpp
  service/chunk_order.cpp
  service/core_driver.cpp
  service/input_relay.cpp
  service/job_tracker.cpp
  service/output_paths.cpp
  service/output_reads.cpp
  service/transfers.cpp
  service/urgent_kills.cpp
  store/blob_thread.cpp
  store/file_owners.cpp
  store/listing_queue.cpp
  store/listing_thread.cpp
  store/store_thread.cpp)
target_link_libraries(jobtracker_shell PUBLIC jobtracker_meter jobtracker_store muster_daemon
                      PRIVATE OpenSSL::Crypto)

add_library(jobtracker_monitor STATIC monitoring/charts.cpp monitoring/job_survey.cpp
                                      monitoring/monitor.cpp monitoring/pipeline_survey.cpp)
target_link_libraries(jobtracker_monitor PUBLIC jobtracker_shell)

add_executable(
  jobtracker
  daemon/folder_lease.cpp
  daemon/folder_setup.cpp
  daemon/leader.cpp
  daemon/listening.cpp
  daemon/standalone.cpp
  failover/candidate.cpp
  failover/election.cpp
  failover/standby.cpp
  main.cpp
  store/postgres/lease.cpp)
target_link_libraries(jobtracker PRIVATE jobtracker_alloc jobtracker_monitor jobtracker_shell jobtracker_web)
add_subdirectory(alloc)
add_subdirectory(web)
