target_sources(triga_advect PRIVATE
  array_file.cpp
  cf_variable.cpp
  read_problem.cpp
  real_problem.cpp
  real_winds.cpp
  surface.cpp
  units.cpp
  wind_series.cpp)
