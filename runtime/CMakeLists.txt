find_package(nlohmann_json 3.9 REQUIRED)
find_package(spdlog REQUIRED)
find_path(TRIGA_RAPIDJSON_INCLUDE_DIR rapidjson/encodedstream.h REQUIRED)
find_path(TRIGA_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

triga_add_library(runtime
  balance/balance.cpp
  balance/gpus_alone.cpp
  balance/homes.cpp
  balance/tile_size.cpp
  balance/tiling.cpp
  checkpoint/checkpoint.cpp
  checkpoint/checkpoint_directory.cpp
  checkpoint/checkpoint_parts.cpp
  checkpoint/checkpoint_policy.cpp
  checkpoint/checkpoint_state.cpp
  checkpoint/fingerprint.cpp
  checkpoint/manifests.cpp
  checkpoint/sync_points.cpp
  comm/all_reduce.cpp
  comm/call_log.cpp
  comm/host_program.cpp
  comm/job.cpp
  comm/joint_warning.cpp
  comm/launcher_check.cpp
  comm/local_communicator.cpp
  comm/mpi_communicator.cpp
  comm/processes.cpp
  comm/ranks.cpp
  comm/watchdog.cpp
  dry_run/dry_run_backend.cpp
  dry_run/rehearsal.cpp
  engine/core_task.cpp
  engine/device_choice.cpp
  engine/engine.cpp
  engine/fetch.cpp
  engine/guest.cpp
  engine/host_batch.cpp
  engine/host_task.cpp
  engine/memory_limit.cpp
  engine/resources.cpp
  engine/runtime.cpp
  engine/shared_buffers.cpp
  engine/starpu/buffers.cpp
  engine/starpu/bus_files.cpp
  engine/starpu/capabilities.cpp
  engine/starpu/copy_status.cpp
  engine/starpu/cuda_run.cpp
  engine/starpu/cuda_transfers.cpp
  engine/starpu/device_memory.cpp
  engine/starpu/dispatcher.cpp
  engine/starpu/live_views.cpp
  engine/starpu/memories.cpp
  engine/starpu/messages.cpp
  engine/starpu/opencl_run.cpp
  engine/starpu/scratch_disk.cpp
  engine/starpu/session.cpp
  engine/starpu/spill.cpp
  engine/starpu/staging_ring.cpp
  engine/starpu/starpu_backend.cpp
  engine/starpu/throttle.cpp
  engine/starpu/tile_allocator.cpp
  engine/starpu/worker_launcher.cpp
  engine/starpu/workers.cpp
  engine/storage.cpp
  engine/work_memory.cpp
  grid/copy_task.cpp
  grid/grid_field.cpp
  grid/grid_partition.cpp
  grid/grid_rounds.cpp
  grid/halo_mailbox.cpp
  grid/halo_plan.cpp
  grid/regrid.cpp
  grid/slabs.cpp
  grid/tiled_grid.cpp
  io/cache_directory.cpp
  io/cleanup_process.cpp
  io/commit.cpp
  io/file.cpp
  io/file_lock.cpp
  io/files.cpp
  io/json_text.cpp
  io/output_file.cpp
  io/run_files.cpp
  io/sealed_file.cpp
  io/temporary_path.cpp
  io/text_encoding.cpp
  io/unfinished_file.cpp
  kernel/instruction_set.cpp
  kernel/library_need.cpp
  machine/accelerator_shares.cpp
  machine/accelerators.cpp
  machine/address_space.cpp
  machine/allocation.cpp
  machine/bus.cpp
  machine/cgroup.cpp
  machine/cuda_devices.cpp
  machine/launcher_binding.cpp
  machine/node.cpp
  machine/numa_domains.cpp
  machine/opencl.cpp
  machine/options.cpp
  machine/page_migration.cpp
  machine/placement.cpp
  machine/topology.cpp
  machine/worker.cpp
  models/affinity_plan.cpp
  models/device_subsets.cpp
  models/model_file.cpp
  models/model_registry.cpp
  models/model_store.cpp
  models/performance_model.cpp
  models/trials.cpp
  support/checksum.cpp
  support/environment.cpp
  support/guest_mode.cpp
  support/interruption.cpp
  support/log.cpp
  support/partition.cpp
  support/progress.cpp
  support/shared_library.cpp
  support/submit_clock.cpp
  trace/recorder.cpp
  trace/statistics.cpp
  trace/trace.cpp
  vectors/exact_sum.cpp
  vectors/gathered_vector.cpp
  vectors/join.cpp
  vectors/partitioned_vector.cpp
  vectors/phases.cpp
  vectors/reduction.cpp
  vectors/tiled_vector.cpp)
target_include_directories(triga_runtime SYSTEM PRIVATE "${TRIGA_XXHASH_INCLUDE_DIR}")
# Names such as "native" hold no number, and then every GPU is tried.
string(REGEX MATCHALL "[0-9]+" architectures "${CMAKE_CUDA_ARCHITECTURES}")
if(architectures)
  list(SORT architectures COMPARE NATURAL)
  list(GET architectures 0 oldest)
  string(REGEX REPLACE "[0-9]+[a-z]*-virtual" "" real "${CMAKE_CUDA_ARCHITECTURES}")
  string(REGEX MATCHALL "[0-9]+" real "${real}")
  list(JOIN real "," real)
  set_source_files_properties(machine/cuda_devices.cpp PROPERTIES
    COMPILE_DEFINITIONS "TRIGA_OLDEST_CUDA_ARCHITECTURE=${oldest};TRIGA_CUDA_MACHINE_CODE=${real}")
endif()
triga_add_kernels(triga_runtime vectors/gather_kernels.hpp grid/grid_kernels.hpp)
target_link_libraries(triga_runtime PRIVATE triga_starpu nlohmann_json::nlohmann_json spdlog::spdlog ${CMAKE_DL_LIBS})
target_include_directories(triga_runtime SYSTEM PRIVATE "${TRIGA_RAPIDJSON_INCLUDE_DIR}")

triga_embed_opencl(language "${CMAKE_CURRENT_SOURCE_DIR}/kernel/language.cl")
file(CONFIGURE OUTPUT generated/language.cl.inc CONTENT "@language@\n" @ONLY)
target_include_directories(triga_runtime PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
