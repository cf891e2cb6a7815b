# libtriga.so holds its own copy of the C++ libraries, and shows only what triga.h declares.
add_library(triga_c SHARED context.cpp matrix.cpp sparse.cpp)
add_library(Triga::c ALIAS triga_c)
triga_enable_warnings(triga_c)
triga_compile_by_folder(triga_c)
target_link_libraries(triga_c PRIVATE Triga::solve Triga::codelets)
target_include_directories(triga_c INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>" "$<INSTALL_INTERFACE:include>")
target_compile_definitions(triga_c PRIVATE TRIGA_VERSION="${PROJECT_VERSION}")
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: triga_*; local: *; };\n")
# Workers and thread-local messages may outlast a dlclose.
target_link_options(triga_c PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map,--no-undefined,-z,nodelete")
set_target_properties(triga_c PROPERTIES OUTPUT_NAME triga EXPORT_NAME c VERSION ${PROJECT_VERSION} SOVERSION 0)
set_property(TARGET triga_c APPEND PROPERTY INSTALL_RPATH "$ORIGIN/triga" ${CUDAToolkit_LIBRARY_DIR})

if(TRIGA_INSTALL)
  set_property(GLOBAL APPEND PROPERTY TRIGA_LIBRARIES triga_c)
  install(TARGETS triga_c EXPORT Triga LIBRARY DESTINATION lib COMPONENT program NAMELINK_COMPONENT development)
  install(FILES triga.h DESTINATION include COMPONENT development)
endif()
