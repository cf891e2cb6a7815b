# Installs the public headers, and those that they include. A header is public if the manual of any release names it
# or shows something that it declares. This runs when installing, so that editing a header configures nothing again.

cmake_policy(VERSION 3.25)

function(triga_install_headers root)
  file(GLOB pending RELATIVE "${root}" "${root}/runtime/*.hpp")
  list(APPEND pending
    apps/advect/examples.hpp
    apps/advect/solve.hpp
    apps/formats/matrix_market.hpp
    apps/gemm/multiply.hpp
    apps/hydro/read_problem.hpp
    apps/hydro/solve.hpp
    apps/hydro/stepper.hpp
    apps/mdp/load.hpp
    apps/mdp/solve.hpp
    apps/solve/decomposition/solve.hpp
    apps/solve/examples.hpp
    apps/solve/factorisation.hpp
    apps/solve/poisson/assemble.hpp
    apps/solve/poisson/mesh.hpp
    apps/solve/poisson/problem.hpp
    apps/solve/poisson/solution.hpp
    codelets/advect/stages.hpp
    codelets/dense/device_matrix.hpp
    codelets/dense/gemm.hpp
    codelets/dense/tile_blas.hpp
    codelets/dense/vector.hpp
    perfmodels/prediction.hpp
    perfmodels/simulation.hpp
    runtime/kernel/language.hpp
    tools/cli/program.hpp
    # The sources that triga_add_kernels writes include these.
    runtime/kernel/define_cpu.hpp
    runtime/kernel/define_cuda.cuh)

  set(installed "")
  while(pending)
    list(POP_FRONT pending header)
    if(header IN_LIST installed)
      continue()
    endif()
    list(APPEND installed "${header}")
    cmake_path(GET header PARENT_PATH folder)
    file(INSTALL "${root}/${header}" DESTINATION "${CMAKE_INSTALL_PREFIX}/include/triga/${folder}" MESSAGE_NEVER)
    file(STRINGS "${root}/${header}" includes REGEX "^#include \"")
    list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
    list(APPEND pending ${includes})
  endwhile()
  return(PROPAGATE CMAKE_INSTALL_MANIFEST_FILES)
endfunction()

triga_install_headers("${CMAKE_CURRENT_LIST_DIR}/..")
