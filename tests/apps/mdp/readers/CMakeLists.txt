triga_add_test(mdp_readers_test
  SOURCES
    cassandra/cassandra_test.cpp
    drn/drn_test.cpp
    every_format_test.cpp
    explicit/explicit_test.cpp
    npz/npz_test.cpp
    petsc/petsc_test.cpp
    reader_test.cpp
  LIBRARIES triga_mdp_readers PkgConfig::TrigaArchives)
