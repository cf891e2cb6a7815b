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

triga_load_on_demand(triga_advect proj TRIGA_PROJ_FILES)
triga_load_on_demand(triga_advect udunits TRIGA_UDUNITS_FILES)
target_link_libraries(triga_advect PRIVATE Triga::codelets)
