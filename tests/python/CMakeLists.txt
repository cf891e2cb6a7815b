# Tests of the Python package, one ctest test for each file.

file(GLOB test_files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS test_files)
  cmake_path(GET file STEM stem)
  string(REGEX REPLACE "^test_" "python." name "${stem}")
  add_test(NAME ${name} COMMAND "${TRIGA_TEST_PYTHON}" -m pytest --quiet "${file}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "TRIGA_BUILD_DIR=${PROJECT_BINARY_DIR}"
    SKIP_REGULAR_EXPRESSION "\n([0-9]+ passed, )?[0-9]+ skipped in ")
endforeach()
