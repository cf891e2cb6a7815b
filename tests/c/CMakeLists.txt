set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

function(triga_add_c_program name source)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE Triga::c m)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wpedantic "$<$<BOOL:${TRIGA_WERROR}>:-Werror>")
  target_link_options(${name} PRIVATE "$<$<BOOL:${TRIGA_SANITIZE}>:-fsanitize=${TRIGA_SANITIZE}>")
endfunction()

triga_add_c_program(c_interface_test interface_test.c)
target_link_libraries(c_interface_test PRIVATE MPI::MPI_CXX)
add_test(NAME c.interface COMMAND c_interface_test)
add_test(NAME c.interface.on_3_ranks COMMAND "${MPIEXEC_EXECUTABLE}" -n 3 "$<TARGET_FILE:c_interface_test>" mpi)

# The manual's example, as it stands there.
set(manual "${PROJECT_SOURCE_DIR}/docs/c-interface.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manual}")
file(READ "${manual}" text)
string(REGEX MATCH "```c\n([^`]*)```" example "${text}")
set(example "${CMAKE_MATCH_1}")
file(CONFIGURE OUTPUT manual.c CONTENT "@example@" @ONLY)
triga_add_c_program(c_manual_example "${CMAKE_CURRENT_BINARY_DIR}/manual.c")
add_test(NAME c.manual COMMAND c_manual_example)
set_tests_properties(c.manual PROPERTIES PASS_REGULAR_EXPRESSION "^x = 1 2 3\nx'x = 14\n$")

set_tests_properties(c.interface c.interface.on_3_ranks c.manual PROPERTIES TIMEOUT 300
  ENVIRONMENT "${test_environment}")
