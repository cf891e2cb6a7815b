target_sources(triga_runtime PRIVATE
  file.cpp
  files.cpp
  json_text.cpp
  output_file.cpp
  sealed_file.cpp
  temporary_path.cpp
  unfinished_file.cpp)
