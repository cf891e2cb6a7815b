find_package(nlohmann_json 3.9 REQUIRED)

triga_add_library(report charts.cpp page.cpp perfetto.cpp)
target_link_libraries(triga_report PUBLIC Triga::perfmodels Triga::formats nlohmann_json::nlohmann_json)

foreach(part IN ITEMS page.html page.css common.js gantt.js page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part})
  file(READ ${part} ${part})
endforeach()
string(REPLACE "/*style*/" "${page.css}" html "${page.html}")
string(REPLACE "/*script*/" "${common.js}\n${gantt.js}\n${page.js}" html "${html}")
file(CONFIGURE OUTPUT generated/page.inc CONTENT "R\"triga(@html@)triga\"\n" @ONLY)
target_include_directories(triga_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
set_source_files_properties(page.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
