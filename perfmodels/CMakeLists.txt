find_package(nlohmann_json 3.9 REQUIRED)

triga_add_library(perfmodels
  analysis.cpp
  calibration.cpp
  model_library.cpp
  platform.cpp
  platform_files.cpp
  prediction.cpp
  process.cpp
  simulation.cpp)
target_link_libraries(triga_perfmodels PUBLIC Triga::runtime PRIVATE nlohmann_json::nlohmann_json)

set(TRIGA_STARPU_SIMGRID "" CACHE PATH "A StarPU built for SimGrid; without it there is no simulator")
if(TRIGA_STARPU_SIMGRID)
  add_subdirectory(simulator)
endif()
