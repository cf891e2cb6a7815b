triga_add_test(formats_test
  SOURCES
    mesh/vtk_test.cpp
    numpy/npz_reader_test.cpp
    numpy/npz_writer_test.cpp
    output_test.cpp
    streams/byte_stream_test.cpp
    text/csv_writer_test.cpp
    text/line_reader_test.cpp
    text/text_test.cpp
  LIBRARIES triga_formats PkgConfig::TrigaArchives)
