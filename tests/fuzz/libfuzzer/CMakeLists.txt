# The libFuzzer program of tools/fuzz. It is a project of its own, so that only the parsers are compiled.
cmake_minimum_required(VERSION 3.25)
project(TrigaFuzzer CXX)
set(CMAKE_CXX_STANDARD 20)
cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../../..")

find_package(dragonbox REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Libraries REQUIRED IMPORTED_TARGET fmt spdlog libzip zlib liblzma libdeflate muparser tomlplusplus)

set(patterns
  apps/advect/readers/calendar.cpp
  apps/advect/readers/units.cpp
  apps/formats/streams/*.cpp
  apps/formats/mesh/*.cpp
  apps/formats/text/line_reader.cpp
  apps/formats/matrix_market_*.cpp
  apps/formats/netcdf/netcdf_l*.cpp
  apps/formats/netcdf/netcdf_reader.cpp
  apps/formats/numpy/npy_header.cpp
  apps/formats/numpy/npz_reader.cpp
  apps/formats/numpy/number_array.cpp
  apps/formats/text/text*.cpp
  apps/gemm/files/tiles_manifest.cpp
  apps/gemm/plan/nodes.cpp
  apps/hydro/read_problem.cpp
  apps/hydro/toml_*.cpp
  apps/mdp/readers/*.cpp
  apps/mdp/readers/*/*.cpp
  apps/sparse/analysis/graph.cpp
  apps/solve/matrix_files.cpp
  apps/solve/poisson/boundary.cpp
  apps/solve/poisson/contact.cpp
  apps/solve/poisson/formula.cpp
  apps/solve/poisson/levels.cpp
  apps/solve/poisson/*mesh.cpp
  apps/sparse/sparse_matrix.cpp
  perfmodels/platform.cpp
  runtime/machine/address_space.cpp
  runtime/support/checksum.cpp
  runtime/support/environment.cpp
  runtime/models/model_file.cpp
  runtime/support/interruption.cpp
  runtime/io/*.cpp
  runtime/support/log.cpp
  runtime/support/shared_library.cpp
  runtime/machine/options.cpp
  tests/fuzz/libfuzzer/main.cpp
  tests/fuzz/targets.cpp
  tools/cli/values.cpp)
list(TRANSFORM patterns PREPEND "${root}")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

add_executable(fuzzer ${sources})
target_include_directories(fuzzer PRIVATE "${root}")
target_compile_definitions(fuzzer PRIVATE _GLIBCXX_ASSERTIONS TRIGA_NETCDF_FILES="libnetcdf.so"
  TRIGA_ARCHIVE_FILES="libarchive.so" TRIGA_UDUNITS_FILES="libudunits2.so")
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE -O1 -gline-tables-only -ffunction-sections ${sanitizers})
target_link_options(fuzzer PRIVATE ${sanitizers} LINKER:--gc-sections)
target_link_libraries(fuzzer PRIVATE PkgConfig::Libraries dragonbox::dragonbox_to_chars ${CMAKE_DL_LIBS})
target_precompile_headers(fuzzer PRIVATE <algorithm> <cmath> <filesystem> <functional> <map> <vector> <fmt/core.h>)
