# Runs the manual's commands, and checks its links.

add_test(NAME docs.manual COMMAND "${TRIGA_TEST_PYTHON}" -m pytest --quiet "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(docs.manual PROPERTIES TIMEOUT 900 ENVIRONMENT "TRIGA_PROGRAM=$<TARGET_FILE:triga>"
  SKIP_REGULAR_EXPRESSION "\n([0-9]+ passed, )?[0-9]+ skipped in ")
