# Stands in for the project when tools/bundle/wheel calls pip: it compiles nothing, and installs the folder STAGE.
cmake_minimum_required(VERSION 3.25)
project(Staged NONE)
add_custom_target(triga)
add_custom_target(triga_python)
install(DIRECTORY "${STAGE}/" DESTINATION . USE_SOURCE_PERMISSIONS COMPONENT python)
