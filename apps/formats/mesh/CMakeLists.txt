target_sources(triga_formats PRIVATE
  gmsh.cpp
  gmsh_builder.cpp
  gmsh_source.cpp)
