find_package(dragonbox REQUIRED)
find_package(FastFloat REQUIRED)
# libzip's own CMake package fails unless its command-line tools are installed too.
pkg_check_modules(TrigaArchives REQUIRED IMPORTED_TARGET GLOBAL libzip zlib liblzma libdeflate)

triga_add_library(formats
  matrix_market_entries.cpp
  matrix_market_header.cpp
  mesh/gmsh.cpp
  mesh/gmsh_builder.cpp
  mesh/gmsh_elements.cpp
  mesh/gmsh_model.cpp
  mesh/gmsh_periodic.cpp
  mesh/gmsh_source.cpp
  mesh/periodic_matching.cpp
  mesh/simplex_mesh.cpp
  mesh/vtk.cpp
  mesh/vtk_series.cpp
  numpy/memory_array.cpp
  numpy/npy_header.cpp
  numpy/npz_reader.cpp
  numpy/npz_writer.cpp
  numpy/number_array.cpp
  result_path.cpp
  same_files.cpp
  streams/byte_source.cpp
  streams/byte_stream.cpp
  streams/decompression.cpp
  streams/gzip.cpp
  streams/tar_stream.cpp
  streams/zip_member.cpp
  text/csv_writer.cpp
  text/line_reader.cpp
  text/text.cpp
  text/text_converter.cpp
  text/text_pieces.cpp
  text/text_stream.cpp)
# libarchive is not linked, but loaded when a tar archive is read.
pkg_check_modules(TrigaTar REQUIRED libarchive)
target_include_directories(triga_formats PRIVATE ${TrigaTar_INCLUDE_DIRS})
target_link_libraries(triga_formats PRIVATE Triga::runtime dragonbox::dragonbox_to_chars FastFloat::fast_float
  PkgConfig::TrigaArchives ${CMAKE_DL_LIBS})

pkg_check_modules(TrigaPng REQUIRED IMPORTED_TARGET GLOBAL libpng)
pkg_check_modules(TrigaNetcdf REQUIRED netcdf)
# libnetcdf is not linked, but loaded when a NetCDF file is used.
list(GET TrigaNetcdf_LINK_LIBRARIES 0 netcdf_library)
triga_add_library(field_formats
  image.cpp
  netcdf/netcdf_length.cpp
  netcdf/netcdf_library.cpp
  netcdf/netcdf_reader.cpp
  netcdf/netcdf_writer.cpp)
target_include_directories(triga_field_formats PRIVATE ${TrigaNetcdf_INCLUDE_DIRS})
target_compile_definitions(triga_field_formats PRIVATE TRIGA_NETCDF_LIBRARY="${netcdf_library}")
target_link_libraries(triga_field_formats PUBLIC Triga::formats PRIVATE PkgConfig::TrigaPng ${CMAKE_DL_LIBS})
