triga_add_library(gemm
  files/array_text_source.cpp
  files/coordinate_text_source.cpp
  files/npy_files.cpp
  files/open.cpp
  files/text_sink.cpp
  files/text_spool.cpp
  files/tiles_files.cpp
  files/tiles_manifest.cpp
  files/work_file.cpp
  multiply.cpp
  operands.cpp
  plan/assign.cpp
  plan/nodes.cpp
  plan/scripts.cpp
  schedule.cpp)
target_link_libraries(triga_gemm PUBLIC Triga::runtime PRIVATE Triga::codelets Triga::formats PkgConfig::TrigaArchives)
