triga_add_test(runtime_parts_test SOURCES parts_test.cpp sealed_file_test.cpp LIBRARIES Triga::runtime)
target_compile_definitions(runtime_parts_test PRIVATE CL_TARGET_OPENCL_VERSION=120)
triga_add_test(runtime_tasks_test SOURCES checkpoint_test.cpp misuse_test.cpp tasks_test.cpp views_test.cpp
  LIBRARIES Triga::codelets)
triga_add_ranks_test(runtime_tasks_test 3 "OnAnyRanks.*")
triga_add_ranks_test(runtime_tasks_test 3 "Stopping.*")
foreach(failing IN ITEMS AFailedTask ABlockThatThrows ViewingWhatWaits WaitingWithAView)
  triga_add_ranks_test(runtime_tasks_test 3 "Failure.${failing}*")
endforeach()

# These end the whole job, so its message is what they test.
function(triga_add_misuse_test name message)
  triga_add_ranks_test(runtime_tasks_test 3 "Misuse.${name}")
  set_tests_properties("Misuse.${name}.on_3_ranks" PROPERTIES PASS_REGULAR_EXPRESSION "triga: error: ${message}")
endfunction()
triga_add_misuse_test(TheOwnerLeavesOutATask "rank 0 waited for the others where rank [12] submitted vector_add")
triga_add_misuse_test(TheRunnerLeavesOutATask "rank [01] submitted vector_add where rank 2 waited for the others")
triga_add_misuse_test(TheReaderLeavesOutAWrite "rank [01] submitted vector_shift where rank 2 submitted vector_add")
triga_add_misuse_test(ARankEndsEarly "rank [01] waited for the others where rank 2 ended")
