target_sources(triga_advect PRIVATE
  array_file.cpp
  calendar.cpp
  cf_coordinates.cpp
  cf_surface.cpp
  cf_variable.cpp
  earth.cpp
  grid_mapping.cpp
  land.cpp
  map_tracers.cpp
  metrics.cpp
  projection.cpp
  read_problem.cpp
  real_problem.cpp
  real_winds.cpp
  start.cpp
  surface.cpp
  surface_axis.cpp
  tracer_form.cpp
  units.cpp
  wind_records.cpp
  wind_series.cpp)

# PROJ and UDUNITS-2 are not linked, but loaded when a file needs them.
function(triga_load_on_demand source package macro)
  pkg_check_modules(Triga_${package} REQUIRED ${package})
  list(GET Triga_${package}_LINK_LIBRARIES 0 library)
  triga_loaded_file(library "${library}")
  cmake_path(GET library FILENAME library)
  set_source_files_properties(${source} TARGET_DIRECTORY triga_advect PROPERTIES
    COMPILE_DEFINITIONS "${macro}=\"${library}\""
    INCLUDE_DIRECTORIES "${Triga_${package}_INCLUDE_DIRS}")
endfunction()
triga_load_on_demand(projection.cpp proj TRIGA_PROJ_LIBRARY)
triga_load_on_demand(units.cpp udunits TRIGA_UDUNITS_LIBRARY)
target_link_libraries(triga_advect PRIVATE Triga::codelets)
