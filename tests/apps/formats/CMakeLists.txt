triga_add_test(formats_test
  SOURCES arrays_test.cpp output_test.cpp text_test.cpp
  LIBRARIES triga_formats PkgConfig::TrigaArchives)
