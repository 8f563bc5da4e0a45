muster_add_test(e2e_slurm_test SOURCES gpus_test.cpp slurm_cluster.cpp slurm_test.cpp stand_in_test.cpp
                LIBRARIES e2e_support LABEL slurm)
target_compile_definitions(e2e_slurm_test PRIVATE MUSTER_HAS_POSTGRESQL=$<BOOL:${PostgreSQL_FOUND}>
                                                  MUSTER_REAL_SLURM="${PROJECT_SOURCE_DIR}/tests/slurm/real_slurm.sh")
