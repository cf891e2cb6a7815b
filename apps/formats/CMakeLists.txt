find_package(dragonbox REQUIRED)
find_package(FastFloat REQUIRED)
# libzip's own CMake package fails unless its command-line tools are installed too.
pkg_check_modules(TrigaArchives REQUIRED IMPORTED_TARGET GLOBAL libzip zlib liblzma libdeflate)

triga_add_library(formats
  array_writer.cpp
  distributed_array.cpp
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
  numpy/stored_zip.cpp
  result_path.cpp
  same_files.cpp
  streams/byte_source.cpp
  streams/byte_stream.cpp
  streams/decompression.cpp
  streams/file_kind.cpp
  streams/gzip.cpp
  streams/tar_stream.cpp
  streams/zip_member.cpp
  text/csv_writer.cpp
  text/line_reader.cpp
  text/text.cpp
  text/text_pieces.cpp
  text/text_stream.cpp)
triga_load_on_demand(triga_formats libarchive TRIGA_ARCHIVE_FILES)
target_link_libraries(triga_formats PRIVATE Triga::runtime dragonbox::dragonbox_to_chars FastFloat::fast_float
  PkgConfig::TrigaArchives)

pkg_check_modules(TrigaPng REQUIRED IMPORTED_TARGET GLOBAL libpng)
triga_add_library(field_formats
  image.cpp
  netcdf/netcdf_length.cpp
  netcdf/netcdf_library.cpp
  netcdf/netcdf_reader.cpp
  netcdf/netcdf_writer.cpp)
triga_load_on_demand(triga_field_formats netcdf TRIGA_NETCDF_FILES)
target_link_libraries(triga_field_formats PUBLIC Triga::formats PRIVATE PkgConfig::TrigaPng)
