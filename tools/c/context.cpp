#include "tools/c/context.hpp"

#include <array>
#include <cstdio>

#include "apps/sparse/options.hpp"
#include "runtime/guest.hpp"

namespace triga::c {
namespace {

/// Of a fixed size, so that reporting a lack of memory takes none.
std::span<char> last_message() {
  thread_local std::array<char, 1024> message{};
  return message;
}

TrigaStatus report(TrigaStatus status, const char* message) {
  std::snprintf(last_message().data(), last_message().size(), "%s", message);
  return status;
}

RuntimeOptions translate(const TrigaContextOptions* chosen) {
  RuntimeOptions options;
  if (chosen == nullptr) return options;
  if (chosen->devices != nullptr) options.devices = parse_devices(chosen->devices);
  if (chosen->cpus != 0) options.cpus = chosen->cpus;
  if (chosen->scheduler != nullptr) options.scheduler = chosen->scheduler;
  if (chosen->memory != 0) options.memory = chosen->memory;
  if (chosen->device_memory != 0) options.device_memory = chosen->device_memory;
  if (chosen->scratch != nullptr) options.scratch = chosen->scratch;
  return options;
}

TrigaStatus start(const TrigaContextOptions* options, std::optional<Communicator> communicator,
                  TrigaContext** context) {
  return create(context, [&] {
    static std::mutex starting;
    static std::weak_ptr<Context> latest;
    const std::scoped_lock lock(starting);
    if (!latest.expired())
      throw Error("a process has one context at a time; destroy the other, and its solvers and matrices");
    const auto started = std::make_shared<Context>(translate(options), communicator);
    latest = started;
    return std::make_unique<TrigaContext>(TrigaContext{started});
  });
}

}  // namespace

Context::Context(const RuntimeOptions& options, std::optional<Communicator> communicator)
    : runtime(start_as_guest(options, communicator, dense::preload_blas)) {}

TrigaStatus guarded(const std::function<void()>& work) noexcept {
  try {
    work();
    return TRIGA_OK;
  } catch (const InputError& error) {
    return report(TRIGA_BAD_INPUT, error.what());
  } catch (const sparse::SingularMatrix& error) {
    return report(TRIGA_SINGULAR, error.what());
  } catch (const sparse::NotPositiveDefinite& error) {
    return report(TRIGA_NOT_POSITIVE_DEFINITE, error.what());
  } catch (const std::bad_alloc&) {
    return report(TRIGA_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(TRIGA_FAILED, error.what());
  } catch (...) {
    return report(TRIGA_FAILED, "unknown error");
  }
}

void check_columns(const double* first, std::int64_t stride, std::int64_t rows, std::int64_t columns) {
  if (columns < 0) throw InputError(fmt::format("there cannot be {} columns", columns));
  if (rows > 0 && columns > 0) given(first, "an array of values");
  if (stride < rows) throw InputError(fmt::format("a stride of {} is less than the {} rows", stride, rows));
}

std::vector<double> pack(const double* first, std::int64_t stride, std::int64_t rows, std::int64_t columns) {
  check_columns(first, stride, rows, columns);
  std::vector<double> values;
  values.reserve(rows * columns);
  for (std::int64_t column = 0; rows > 0 && column < columns; ++column)
    values.insert(values.end(), first + column * stride, first + column * stride + rows);
  return values;
}

void unpack(std::span<const double> values, double* first, std::int64_t stride, std::int64_t rows) {
  for (std::int64_t column = 0; column * rows < std::ssize(values); ++column)
    std::ranges::copy(values.subspan(column * rows, rows), first + column * stride);
}

}  // namespace triga::c

const char* triga_last_error() {
  return triga::c::last_message().data();
}

const char* triga_version() {
  return TRIGA_VERSION;
}

TrigaStatus triga_context_create(const TrigaContextOptions* options, TrigaContext** context) {
  return triga::c::start(options, std::nullopt, context);
}

TrigaStatus triga_context_create_mpi(const TrigaContextOptions* options, int communicator,
                                     TrigaContext** context) {
  return triga::c::start(options, triga::Communicator{communicator}, context);
}

TrigaStatus triga_context_wait(TrigaContext* context) {
  return triga::c::in_turn(context, [&] { context->context->runtime.wait(); });
}

void triga_context_destroy(TrigaContext* context) {
  triga::c::destroy(context);
}
