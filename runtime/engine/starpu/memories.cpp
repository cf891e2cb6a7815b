#include "runtime/engine/starpu/memories.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <exception>

#include "runtime/engine/starpu/cuda_run.hpp"

namespace triga::detail {
namespace {

/// StarPU's hooks take no argument.
Memories*& current_memories() {
  static Memories* memories = nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
  return memories;
}

starpu_vector_interface& vector_of(void* buffer) {
  return *static_cast<starpu_vector_interface*>(buffer);
}

}  // namespace

Memories::Memories(std::span<Worker> workers, const Placement& placement, Ranks& ranks)
    : by_worker_(workers.size()), ranks_(ranks) {
  std::map<unsigned, std::vector<Worker*>> sharers;
  for (unsigned id = 0; id < workers.size(); ++id) {
    if (!is_core(workers[id])) sharers[starpu_worker_get_memory_node(id)].push_back(&workers[id]);
  }
  if (sharers.empty()) return;
  for (const auto& [node, its_workers] : sharers) {
    DeviceMemory& memory =
        by_node_.try_emplace(node, node, its_workers, placement.memory, ranks).first->second;
    for (const Worker* worker : its_workers) by_worker_[worker - workers.data()] = &memory;
  }
  current_memories() = this;
  starpu_interface_vector_ops.allocate_data_on_node = allocate;
  starpu_interface_vector_ops.free_data_on_node = release;
#ifdef TRIGA_WITH_CUDA
  if (starpu_cuda_worker_get_count() == 0) return;
  transfers_ = std::make_unique<CudaTransfers>();
  copy_methods_.ram_to_cuda_async = copy_methods_.cuda_to_ram_async = copy_methods_.cuda_to_cuda_async =
      copy_on_stream;
  starpu_interface_vector_ops.copy_methods = &copy_methods_;
#endif
}

Memories::~Memories() {
  if (!by_node_.empty()) starpu_interface_vector_ops = usual_;
}

bool Memories::has_used_host() const {
  return std::ranges::any_of(by_node_, [](const auto& entry) { return entry.second.has_used_host(); });
}

starpu_ssize_t Memories::allocate(void* buffer, unsigned node) {
  Memories& self = *current_memories();
  starpu_vector_interface& vector = vector_of(buffer);
  const auto device = self.by_node_.find(node);
  if (device == self.by_node_.end()) {
    const starpu_ssize_t bytes = self.usual_.allocate_data_on_node(buffer, node);
#ifdef TRIGA_WITH_CUDA
    if (bytes > 0 && self.transfers_ && starpu_node_get_kind(node) == STARPU_CPU_RAM)
      self.transfers_->note_allocated(std::bit_cast<void*>(vector.ptr), vector.allocsize);
#endif
    return bytes;
  }
  const std::uintptr_t memory = device->second.allocate(vector.allocsize);
  if (memory == 0) return -ENOMEM;
  vector.dev_handle = memory;
  vector.ptr = starpu_node_get_kind(node) == STARPU_OPENCL_RAM ? 0 : memory;
  vector.offset = 0;
  return static_cast<starpu_ssize_t>(vector.allocsize);
}

void Memories::release(void* buffer, unsigned node) {
  Memories& self = *current_memories();
  starpu_vector_interface& vector = vector_of(buffer);
  const auto device = self.by_node_.find(node);
  if (device == self.by_node_.end()) {
#ifdef TRIGA_WITH_CUDA
    if (self.transfers_) self.transfers_->forget(std::bit_cast<void*>(vector.ptr));
#endif
    return self.usual_.free_data_on_node(buffer, node);
  }
  device->second.release(vector.dev_handle, vector.allocsize);
  vector.ptr = vector.dev_handle = 0;
}

#ifdef TRIGA_WITH_CUDA
int Memories::copy_on_stream(void* source, unsigned source_node, void* target, unsigned target_node,
                             cudaStream_t stream) {
  Memories& self = *current_memories();
  auto* const from = std::bit_cast<std::byte*>(vector_of(source).ptr);
  auto* const to = std::bit_cast<std::byte*>(vector_of(target).ptr);
  const std::size_t bytes = vector_of(source).nx * vector_of(source).elemsize;
  const bool is_upload = starpu_node_get_kind(source_node) == STARPU_CPU_RAM;
  try {
    if (is_upload || starpu_node_get_kind(target_node) == STARPU_CPU_RAM) {
      const int device = starpu_memory_node_get_devid(is_upload ? target_node : source_node);
      self.transfers_->copy(to, from, bytes, is_upload, device, stream);
    } else {
      // CUDA tells the direction, since either buffer may lie in main memory.
      check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "start a copy");
    }
  } catch (...) {
    self.ranks_.record_failure(std::current_exception());
    // StarPU will take the copy as done, and a view might then be read.
    self.ranks_.abort();
  }
  starpu_interface_data_copy(source_node, target_node, bytes);
  return -EAGAIN;
}
#endif

}  // namespace triga::detail
