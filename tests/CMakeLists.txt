find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

set(TRIGA_DATA_DIR "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH "Public data files; tests skip without them")

# `tools/test PART` builds the target PART_tests, and runs the tests with the label PART: those in the folders of that name.
set(parts advect gemm hydro mdp runtime solve)
foreach(part IN LISTS parts)
  add_custom_target(${part}_tests)
  add_dependencies(${part}_tests triga)
endforeach()

# Sets OUTPUT to the part that the tests in FOLDER belong to, or to "other".
function(triga_part_of output folder)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/tests" "${folder}")
  list(JOIN parts "|" any_part)
  set(${output} other PARENT_SCOPE)
  if(folder MATCHES "^(apps/|cli/)?(${any_part})(/|$)")
    set(${output} ${CMAKE_MATCH_2} PARENT_SCOPE)
  endif()
endfunction()

set(test_environment "TRIGA_HOME=${PROJECT_BINARY_DIR}/test-home" OMPI_ALLOW_RUN_AS_ROOT=1
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1)

# triga_add_test(NAME SOURCES file... LIBRARIES target...) builds one GoogleTest program.
function(triga_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main rapidcheck)
  target_compile_definitions(${name} PRIVATE TRIGA_DATA_DIR="${TRIGA_DATA_DIR}")
  # Test bodies gain nothing from optimisation and compile three times as fast without it.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
  triga_enable_warnings(${name})
  # One unit for the whole program, since GoogleTest takes seconds to parse.
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${TRIGA_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  triga_part_of(part "${CMAKE_CURRENT_SOURCE_DIR}")
  if(TARGET ${part}_tests)
    add_dependencies(${part}_tests ${name})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST
    PROPERTIES TIMEOUT 120 LABELS ${part} ENVIRONMENT "TRIGA_HOME=${PROJECT_BINARY_DIR}/test-home")
endfunction()
include(GoogleTest)

# triga_add_ranks_test(PROGRAM RANKS FILTER) runs some of a program's tests again under mpirun.
function(triga_add_ranks_test program ranks filter)
  string(REGEX REPLACE "\\.?\\*$" "" name "${filter}")
  add_test(NAME "${name}.on_${ranks}_ranks"
    COMMAND "${MPIEXEC_EXECUTABLE}" -n ${ranks} "$<TARGET_FILE:${program}>" "--gtest_filter=${filter}")
  triga_part_of(part "${CMAKE_CURRENT_SOURCE_DIR}")
  # Beside other tests, the ranks would spend the cores on waiting for one another.
  set_tests_properties("${name}.on_${ranks}_ranks" PROPERTIES TIMEOUT 300 LABELS ${part} RUN_SERIAL ON
    FAIL_REGULAR_EXPRESSION "PASSED  . 0 tests"
    ENVIRONMENT "${test_environment}")
endfunction()

add_test(NAME example.pi COMMAND example-pi)
set_tests_properties(example.pi PROPERTIES PASS_REGULAR_EXPRESSION "^3\\.14159265359"
  ENVIRONMENT "TRIGA_HOME=${PROJECT_BINARY_DIR}/test-home")

add_test(NAME example.heat COMMAND example-heat)
add_test(NAME example.heat.on_4_ranks COMMAND "${MPIEXEC_EXECUTABLE}" -n 4 "$<TARGET_FILE:example-heat>")
# The mode decays by cos(pi / 301) in each of 200 steps.
set_tests_properties(example.heat example.heat.on_4_ranks PROPERTIES PASS_REGULAR_EXPRESSION "^0\\.9891654406"
  ENVIRONMENT "${test_environment}")

add_subdirectory(runtime)
add_subdirectory(codelets)
add_subdirectory(apps/formats)
triga_add_test(task_graph_test SOURCES apps/task_graph_test.cpp LIBRARIES Triga::advect Triga::hydro)
add_subdirectory(apps/mdp)
add_subdirectory(apps/solve)
triga_add_test(rounds_test SOURCES apps/rounds_test.cpp LIBRARIES Triga::advect Triga::hydro Triga::mdp)
add_subdirectory(c)
add_subdirectory(fuzz)
if(TARGET emulator)
  add_subdirectory(tools/emulator)
  add_subdirectory(cli/gpu)
endif()
include(pytest.cmake)
