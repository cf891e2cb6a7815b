#pragma once

// What the program and the simulator tell each other. The files last for one run, so they have no version.

#include <iostream>
#include <type_traits>

#include "perfmodels/forecast.hpp"
#include "runtime/dry_run/task_graph.hpp"

namespace triga::perfmodels {

/// Writes to an output stream, or reads from an input stream.
template <class Stream, class T>
void transfer(Stream& stream, T& value) {
  constexpr bool is_reading = std::is_base_of_v<std::istream, Stream>;
  using Plain = std::remove_const_t<T>;
  const auto each = [&](auto&... members) { (transfer(stream, members), ...); };
  if constexpr (std::is_trivially_copyable_v<Plain> && is_reading) {
    stream.read(reinterpret_cast<char*>(&value), sizeof value);
  } else if constexpr (std::is_trivially_copyable_v<Plain>) {
    stream.write(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<Plain, GraphStep>) {
    each(value.kind, value.uses, value.seconds, value.is_compute, value.worker, value.other_rank, value.tag,
         value.weight, value.priority);
  } else if constexpr (std::is_same_v<Plain, TaskGraph>) {
    each(value.workers, value.scheduler, value.buffer_bytes, value.steps);
  } else if constexpr (std::is_same_v<Plain, Forecast>) {
    each(value.seconds, value.network_bytes, value.workers);
  } else {
    std::size_t size = value.size();
    each(size);
    if constexpr (is_reading) value.resize(size);
    for (auto& element : value) each(element);
  }
}

}  // namespace triga::perfmodels
