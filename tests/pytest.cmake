# Each test_*.py is one ctest test, named for its path: cli/hydro/test_files.py is cli.hydro.files.

find_program(TRIGA_TEST_PYTHON python3 DOC "A Python with pytest and NumPy, as tools/setup/python makes")
execute_process(COMMAND "${TRIGA_TEST_PYTHON}" -c "import numpy, pytest"
  RESULT_VARIABLE python_is_unfit OUTPUT_QUIET ERROR_QUIET)
if(python_is_unfit)
  message(WARNING "The tests in Python are disabled: set TRIGA_TEST_PYTHON to a Python with pytest and NumPy")
endif()

file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
if(NOT TARGET triga_python)
  list(FILTER test_files EXCLUDE REGEX "^python/")
endif()
# With no earlier run to go by, ctest would leave some of these until the other cores have nothing to do.
set(longest "^package|wheel|same_bits|answers|decomposition|direct|product|failures|stopping|checkpoints|perfmodels|emulated_solvers|check$")
foreach(file IN LISTS test_files)
  string(REGEX REPLACE "/test_(.*)\\.py$" "/\\1" name "${file}")
  string(REPLACE "/" "." name "${name}")
  add_test(NAME ${name} COMMAND "${TRIGA_TEST_PYTHON}" -m pytest --quiet "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  triga_part_of(part "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  # A skip anywhere in a passing file shows in ctest's summary.
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 LABELS ${part}
    SKIP_REGULAR_EXPRESSION "\n([0-9]+ passed, )?[0-9]+ skipped in "
    ENVIRONMENT
    "TRIGA_PROGRAM=$<TARGET_FILE:triga>;TRIGA_BUILD_DIR=${PROJECT_BINARY_DIR};TRIGA_DATA_DIR=${TRIGA_DATA_DIR}")
  if(name MATCHES "${longest}")
    set_tests_properties(${name} PROPERTIES COST 1000)
  endif()
  if(python_is_unfit)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endforeach()
