target_sources(triga_formats PRIVATE
  gmsh.cpp
  gmsh_builder.cpp
  gmsh_elements.cpp
  gmsh_model.cpp
  gmsh_periodic.cpp
  gmsh_source.cpp
  periodic_matching.cpp
  simplex_mesh.cpp)
