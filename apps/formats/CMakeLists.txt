find_package(dragonbox REQUIRED)
find_package(FastFloat REQUIRED)
# libzip's own CMake package fails unless its command-line tools are installed too.
pkg_check_modules(TrigaArchives REQUIRED IMPORTED_TARGET GLOBAL libzip zlib liblzma libdeflate)

triga_add_library(formats
  byte_source.cpp
  byte_stream.cpp
  csv_writer.cpp
  decompression.cpp
  gzip.cpp
  line_reader.cpp
  matrix_market_entries.cpp
  matrix_market_header.cpp
  memory_array.cpp
  npy_header.cpp
  npz_reader.cpp
  npz_writer.cpp
  number_array.cpp
  result_path.cpp
  same_files.cpp
  tar_stream.cpp
  text.cpp
  text_converter.cpp
  text_pieces.cpp
  text_stream.cpp
  vtk.cpp
  vtk_series.cpp
  zip_member.cpp)
add_subdirectory(mesh)
# libarchive is not linked, but loaded when a tar archive is read.
pkg_check_modules(TrigaTar REQUIRED libarchive)
target_include_directories(triga_formats PRIVATE ${TrigaTar_INCLUDE_DIRS})
target_link_libraries(triga_formats PRIVATE Triga::runtime dragonbox::dragonbox_to_chars FastFloat::fast_float
  PkgConfig::TrigaArchives ${CMAKE_DL_LIBS})

pkg_check_modules(TrigaPng REQUIRED IMPORTED_TARGET GLOBAL libpng)
pkg_check_modules(TrigaNetcdf REQUIRED netcdf)
# libnetcdf is not linked, but loaded when a NetCDF file is used.
list(GET TrigaNetcdf_LINK_LIBRARIES 0 netcdf_library)
triga_add_library(field_formats image.cpp netcdf_length.cpp netcdf_library.cpp netcdf_reader.cpp netcdf_writer.cpp)
target_include_directories(triga_field_formats PRIVATE ${TrigaNetcdf_INCLUDE_DIRS})
target_compile_definitions(triga_field_formats PRIVATE TRIGA_NETCDF_LIBRARY="${netcdf_library}")
target_link_libraries(triga_field_formats PUBLIC Triga::formats PRIVATE PkgConfig::TrigaPng ${CMAKE_DL_LIBS})
