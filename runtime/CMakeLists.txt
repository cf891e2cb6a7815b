find_package(nlohmann_json 3.9 REQUIRED)
find_package(spdlog REQUIRED)
find_path(TRIGA_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

triga_add_library(runtime
  address_space.cpp
  balance.cpp
  detail/accelerators.cpp
  detail/activity.cpp
  detail/call_log.cpp
  detail/cgroup.cpp
  detail/checkpoint_folder.cpp
  detail/checkpoint_parts.cpp
  detail/collect_statistics.cpp
  detail/communicators.cpp
  detail/copy_status.cpp
  detail/copy_task.cpp
  detail/cuda_run.cpp
  detail/dealing.cpp
  detail/dispatcher.cpp
  detail/engine.cpp
  detail/environment.cpp
  detail/graph_writer.cpp
  detail/halo_plan.cpp
  detail/home_plan.cpp
  detail/host_program.cpp
  detail/join.cpp
  detail/launcher_check.cpp
  detail/live_views.cpp
  detail/messages.cpp
  detail/model_book.cpp
  detail/model_file.cpp
  detail/model_store.cpp
  detail/numa_domains.cpp
  detail/opencl.cpp
  detail/pacer.cpp
  detail/performance_model.cpp
  detail/placement.cpp
  detail/recorder.cpp
  detail/regrid.cpp
  detail/scratch_disk.cpp
  detail/session.cpp
  detail/slabs.cpp
  detail/spill.cpp
  detail/storage.cpp
  detail/tile_allocator.cpp
  detail/topology.cpp
  detail/trials.cpp
  detail/watchdog.cpp
  detail/worker_launcher.cpp
  detail/workers.cpp
  checkpoint.cpp
  checkpoint_claim.cpp
  checkpoint_state.cpp
  checksum.cpp
  core_task.cpp
  device_choice.cpp
  exact_sum.cpp
  fingerprint.cpp
  fetch.cpp
  gathered_vector.cpp
  grid_field.cpp
  grid_partition.cpp
  guest.cpp
  homes.cpp
  host_task.cpp
  interruption.cpp
  kernel/instruction_set.cpp
  log.cpp
  memory_limit.cpp
  options.cpp
  pacing.cpp
  progress.cpp
  ranks.cpp
  reduction.cpp
  rehearsal.cpp
  resources.cpp
  runtime.cpp
  tiled_grid.cpp
  tiling.cpp
  trace.cpp
  work_memory.cpp)
add_subdirectory(io)
set_source_files_properties(checksum.cpp PROPERTIES INCLUDE_DIRECTORIES "${TRIGA_XXHASH_INCLUDE_DIR}")
# Names such as "native" hold no number, and then every GPU is tried.
string(REGEX MATCHALL "[0-9]+" architectures "${CMAKE_CUDA_ARCHITECTURES}")
if(architectures)
  list(SORT architectures COMPARE NATURAL)
  list(GET architectures 0 oldest)
  set_source_files_properties(detail/accelerators.cpp PROPERTIES
    COMPILE_DEFINITIONS TRIGA_OLDEST_CUDA_ARCHITECTURE=${oldest})
endif()
triga_add_kernels(triga_runtime gather_kernels.hpp grid_kernels.hpp)
target_link_libraries(triga_runtime PRIVATE triga_starpu nlohmann_json::nlohmann_json spdlog::spdlog)

triga_embed_opencl(language "${CMAKE_CURRENT_SOURCE_DIR}/kernel/language.cl")
file(CONFIGURE OUTPUT generated/language.cl.inc CONTENT "@language@\n" @ONLY)
target_include_directories(triga_runtime PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
