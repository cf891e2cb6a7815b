// The CUDA runtime's calls for streams and events.

#include <algorithm>
#include <utility>

#include "tools/emulator/device/machine.hpp"

using namespace triga::emulator;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return in_context(__func__, [&](Machine& machine) {
    *stream = machine.streams.add_stream(host_thread().device);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return in_context(__func__, [&](Machine&) {
    return std::exchange(stream->is_alive, false)
               ? cudaSuccess
               : misuse(cudaErrorInvalidResourceHandle, "a stream destroyed twice");
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return in_context(__func__, [&](Machine& machine) {
    if (stream) stream->finish();
    return machine.sticky_error;
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return in_context(__func__, [&](Machine& machine) {
    machine.streams.poll(machine.random);
    return !stream || stream->queue.empty() ? machine.sticky_error : cudaErrorNotReady;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return in_context(__func__, [&](Machine& machine) {
    *event = machine.streams.add_event(host_thread().device, (flags & cudaEventDisableTiming) == 0);
    return cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return in_context(__func__, [&](Machine&) {
    return std::exchange(event->is_alive, false)
               ? cudaSuccess
               : misuse(cudaErrorInvalidResourceHandle, "an event destroyed twice");
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return in_context(__func__, [&](Machine&) {
    if (!event->is_alive || !stream || !stream->is_alive || event->device != stream->device)
      return misuse(cudaErrorInvalidResourceHandle, "an event and a stream of different GPUs, or destroyed");
    event->stream = stream;
    stream->queue.emplace_back([event, stream, turn = ++event->times_recorded] {
      event->times_reached = std::max(event->times_reached, turn);
      event->clock = stream->clock;
    });
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return in_context(__func__, [&](Machine&) {
    if (!event->is_alive || !stream || !stream->is_alive)
      return misuse(cudaErrorInvalidResourceHandle, "a wait on a destroyed event or stream");
    stream->queue.emplace_back([event, other = event->stream, turn = event->times_recorded] {
      while (event->times_reached < turn) other->step();
    });
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* argument) {
  return in_context(__func__, [&](Machine&) {
    if (!stream || !stream->is_alive)
      return misuse(cudaErrorInvalidResourceHandle, "a host function on a stream that is null or destroyed");
    stream->queue.emplace_back([function, argument] { function(argument); });
    return cudaSuccess;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return in_context(__func__, [&](Machine& machine) {
    machine.streams.poll(machine.random);
    return event->is_done() ? machine.sticky_error : cudaErrorNotReady;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return in_context(__func__, [&](Machine& machine) {
    while (!event->is_done()) machine.streams.poll(machine.random);
    return machine.sticky_error;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t from, cudaEvent_t to) {
  return in_context(__func__, [&](Machine&) {
    for (const CUevent_st* event : {from, to}) {
      if (!event->is_timed || event->times_recorded == 0)
        return misuse(cudaErrorInvalidResourceHandle, "an event without a time");
      if (!event->is_done()) return misuse(cudaErrorNotReady, "the time of an unfinished event");
    }
    *milliseconds = float(1e3 * (to->clock - from->clock));
    return cudaSuccess;
  });
}
