find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

set(TRIGA_DATA_DIR "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH "Public data files; tests skip without them")

# triga_add_test(NAME SOURCES file... LIBRARIES target...) builds one GoogleTest program.
function(triga_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main rapidcheck)
  target_compile_definitions(${name} PRIVATE TRIGA_DATA_DIR="${TRIGA_DATA_DIR}")
  # Test bodies gain nothing from optimisation and compile three times as fast without it.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
  triga_enable_warnings(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST
    PROPERTIES TIMEOUT 120 ENVIRONMENT "TRIGA_HOME=${PROJECT_BINARY_DIR}/test-home")
endfunction()
include(GoogleTest)

add_subdirectory(apps/formats)
add_subdirectory(apps/mdp/readers)
add_subdirectory(cli)
