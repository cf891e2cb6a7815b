# The rules of `cmake --install`. Each library has made its own, in triga_export. Every path is relative to the
# prefix, so an installation can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS triga DESTINATION bin COMPONENT program)
triga_install_private_libraries(DESTINATION lib/triga COMPONENT program)
if(TARGET triga-simulator)
  install(TARGETS triga-simulator DESTINATION lib/triga COMPONENT program)
elseif(EXISTS "${PROJECT_BINARY_DIR}/build-simulator")
  # tools/run left it for later, and an installation cannot build it.
  string(CONFIGURE [[
    execute_process(COMMAND "@PROJECT_BINARY_DIR@/build-simulator" "@PROJECT_BINARY_DIR@" COMMAND_ERROR_IS_FATAL ANY)
    file(INSTALL "@PROJECT_BINARY_DIR@/triga-simulator.so" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/triga" OPTIONAL)
  ]] build_and_install @ONLY)
  install(CODE "${build_and_install}" COMPONENT program)
endif()

# The program describes itself, so these cannot fall behind its flags.
function(triga_install_description path flag)
  string(CONFIGURE [[
    message(STATUS "Installing: $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/@path@")
    execute_process(COMMAND "$<TARGET_FILE:triga>" @flag@ OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    file(WRITE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/@path@" "${text}")
    file(CHMOD "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/@path@" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_PREFIX}/@path@")
  ]] describe @ONLY)
  install(CODE "${describe}" COMPONENT program)
endfunction()
triga_install_description(share/man/man1/triga.1 --man-page)
triga_install_description(share/bash-completion/completions/triga --completion=bash)
triga_install_description(share/zsh/site-functions/_triga --completion=zsh)
triga_install_description(share/fish/vendor_completions.d/triga.fish --completion=fish)

install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/triga COMPONENT program)
install(DIRECTORY docs examples DESTINATION share/doc/triga COMPONENT program MESSAGE_NEVER PATTERN build EXCLUDE)
triga_install_private_notices(share/doc/triga COMPONENT program)

install(SCRIPT cmake/TrigaHeaders.cmake COMPONENT development)
set_target_properties(triga_base PROPERTIES EXPORT_NAME base)
install(TARGETS triga_base EXPORT Triga)
install(EXPORT Triga FILE TrigaTargets.cmake NAMESPACE Triga:: DESTINATION lib/cmake/Triga COMPONENT development)
configure_file(cmake/TrigaConfig.cmake.in cmake/TrigaConfig.cmake @ONLY)
write_basic_package_version_file(cmake/TrigaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/TrigaKernels.cmake "${PROJECT_BINARY_DIR}/cmake/TrigaConfig.cmake"
  "${PROJECT_BINARY_DIR}/cmake/TrigaConfigVersion.cmake" DESTINATION lib/cmake/Triga COMPONENT development)

# Whoever has built the program, as tools/run does, can then install.
get_property(libraries GLOBAL PROPERTY TRIGA_LIBRARIES)
add_dependencies(triga ${libraries})

if(PROJECT_IS_TOP_LEVEL)
  include(TrigaDebian)
endif()
