# End-to-end tests of the triga program, one ctest test for each file.

find_program(TRIGA_TEST_PYTHON python3 DOC "A Python with pytest and NumPy, as tools/setup/python makes")
execute_process(COMMAND "${TRIGA_TEST_PYTHON}" -c "import numpy, pytest"
  RESULT_VARIABLE python_is_unfit OUTPUT_QUIET ERROR_QUIET)
if(python_is_unfit)
  message(WARNING "The command-line tests are disabled: set TRIGA_TEST_PYTHON to a Python with pytest and NumPy")
endif()

file(GLOB test_files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS test_files)
  cmake_path(GET file STEM stem)
  string(REGEX REPLACE "^test_" "cli." name "${stem}")
  add_test(NAME ${name} COMMAND "${TRIGA_TEST_PYTHON}" -m pytest --quiet "${file}")
  # A skip anywhere in a passing file shows in ctest's summary.
  set_tests_properties(${name} PROPERTIES TIMEOUT 900
    SKIP_REGULAR_EXPRESSION "\n([0-9]+ passed, )?[0-9]+ skipped in "
    ENVIRONMENT "TRIGA_PROGRAM=$<TARGET_FILE:triga>;TRIGA_DATA_DIR=${TRIGA_DATA_DIR}")
  if(python_is_unfit)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endforeach()
