# The Debian package: `tools/package deb`, or `cpack` in the build folder.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME triga)
set(CPACK_PACKAGE_CONTACT "The Triga developers <triga@localhost>" CACHE STRING "The Debian package's maintainer")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The triga program solves Markov decision processes, tracer transport, matrix
products, sparse linear systems and shock hydrodynamics. The package also holds
the libraries and headers, for find_package(Triga).")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps sees neither the libraries that are loaded on demand, nor mpirun, nor what find_package needs.
set(depends libopenblas0 libclblast1 openmpi-bin libfmt-dev nlohmann-json3-dev libdragonbox-dev)
foreach(name IN ITEMS archive netcdf proj udunits2)
  find_library(${name}_file ${name} NO_CACHE REQUIRED)
  triga_loaded_file(file "${${name}_file}")
  string(REGEX REPLACE ".*\\.so\\.?" "" version "${file}")
  # Debian puts a hyphen between two digits.
  string(REGEX REPLACE "([0-9])$" "\\1-" name "${name}")
  list(APPEND depends "lib${name}${version}")
endforeach()
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS ${depends})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
if(TARGET triga-simulator OR EXISTS "${PROJECT_BINARY_DIR}/build-simulator")
  # It holds smpirun.
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libsimgrid-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, cmake, libopenmpi-dev, bash-completion")

# Debian wants these files so.
file(CONFIGURE OUTPUT cmake/debian-files.cmake @ONLY CONTENT [[
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
file(COPY_FILE "${share}/doc/triga/LICENSE" "${share}/doc/triga/copyright")
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
execute_process(COMMAND gzip -9n "${share}/man/man1/triga.1" COMMAND_ERROR_IS_FATAL ANY)
]])
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_BINARY_DIR}/cmake/debian-files.cmake")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
