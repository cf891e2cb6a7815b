triga_add_test(runtime_test
  SOURCES
    balance/balance_test.cpp
    balance/homes_test.cpp
    balance/tile_size_test.cpp
    balance/tiling_test.cpp
    checkpoint/checkpoint_test.cpp
    checkpoint/fingerprint_test.cpp
    comm/all_reduce_test.cpp
    comm/failure_test.cpp
    comm/misuse_test.cpp
    engine/host_batch_test.cpp
    engine/tasks_test.cpp
    engine/views_test.cpp
    grid/grid_rounds_test.cpp
    grid/tiled_grid_test.cpp
    io/sealed_file_test.cpp
    machine/cgroup_test.cpp
    machine/opencl_test.cpp
    machine/options_test.cpp
    machine/page_migration_test.cpp
    machine/placement_test.cpp
    models/affinity_plan_test.cpp
    models/model_store_test.cpp
    models/performance_model_test.cpp
    models/trials_test.cpp
    support/partition_test.cpp
    vectors/gathered_vector_test.cpp
    vectors/reduction_test.cpp
  LIBRARIES Triga::codelets)
target_compile_definitions(runtime_test PRIVATE CL_TARGET_OPENCL_VERSION=120)

triga_add_ranks_test(runtime_test 3 "OnAnyRanks.*")
# The balancer goes by the clock.
set_tests_properties(OnAnyRanks.on_3_ranks PROPERTIES RUN_SERIAL ON)
triga_add_ranks_test(runtime_test 3 "Stopping.*")
foreach(failing IN ITEMS AFailedTask ABlockThatThrows ViewingWhatWaits WaitingWithAView)
  triga_add_ranks_test(runtime_test 3 "Failure.${failing}*")
endforeach()

# These end the whole job, so its message is what they test.
function(triga_add_misuse_test name message)
  triga_add_ranks_test(runtime_test 3 "Misuse.${name}")
  set_tests_properties("Misuse.${name}.on_3_ranks" PROPERTIES PASS_REGULAR_EXPRESSION "triga: error: ${message}")
endfunction()
triga_add_misuse_test(TheOwnerLeavesOutATask "rank 0 waited for the others where rank [12] submitted vector_add")
triga_add_misuse_test(TheRunnerLeavesOutATask "rank [01] submitted vector_add where rank 2 waited for the others")
triga_add_misuse_test(TheReaderLeavesOutAWrite "rank [01] submitted vector_shift where rank 2 submitted vector_add")
triga_add_misuse_test(ARankEndsEarly "rank [01] waited for the others where rank 2 ended")
