find_package(dragonbox REQUIRED)
find_package(FastFloat REQUIRED)
# libzip's own CMake package fails unless its command-line tools are installed too.
pkg_check_modules(TrigaArchives REQUIRED IMPORTED_TARGET GLOBAL libzip zlib liblzma libdeflate)

triga_add_library(formats
  byte_source.cpp
  byte_stream.cpp
  csv_writer.cpp
  decompression.cpp
  file.cpp
  line_reader.cpp
  matrix_market_entries.cpp
  matrix_market_header.cpp
  npy_header.cpp
  npz_reader.cpp
  npz_writer.cpp
  number_array.cpp
  output_file.cpp
  text.cpp
  text_converter.cpp
  text_pieces.cpp
  text_stream.cpp
  zip_member.cpp)
target_link_libraries(triga_formats PRIVATE dragonbox::dragonbox_to_chars FastFloat::fast_float PkgConfig::TrigaArchives)
