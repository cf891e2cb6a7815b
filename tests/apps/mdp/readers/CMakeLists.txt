triga_add_test(mdp_readers_test
  SOURCES
    binary_test.cpp
    cassandra_test.cpp
    drn_test.cpp
    every_format_test.cpp
    explicit_test.cpp
    reader_test.cpp
  LIBRARIES triga_mdp_readers PkgConfig::TrigaArchives)
