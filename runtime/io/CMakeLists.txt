target_sources(triga_runtime PRIVATE
  commit.cpp
  file.cpp
  file_lock.cpp
  files.cpp
  json_text.cpp
  output_file.cpp
  run_files.cpp
  sealed_file.cpp
  temporary_path.cpp
  unfinished_file.cpp)
