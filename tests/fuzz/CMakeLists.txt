# The fuzz targets in the ordinary build, so that they and their cases do not rot. tools/fuzz does the fuzzing.
add_executable(fuzz_replay replay.cpp targets.cpp)
target_link_libraries(fuzz_replay PRIVATE Triga::advect Triga::gemm Triga::hydro Triga::mdp_readers Triga::program
  Triga::poisson PkgConfig::TrigaArchives)
target_compile_options(fuzz_replay PRIVATE -O0)
triga_enable_warnings(fuzz_replay)
triga_compile_by_folder(fuzz_replay)
add_test(NAME fuzz.cases COMMAND fuzz_replay "${CMAKE_CURRENT_SOURCE_DIR}/cases")
set_tests_properties(fuzz.cases PROPERTIES TIMEOUT 120)
