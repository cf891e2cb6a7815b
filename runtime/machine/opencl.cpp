#include "runtime/machine/opencl.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/error.hpp"
#include "runtime/io/files.hpp"
#include "runtime/kernel/language.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {
namespace {

constexpr std::string_view language =
#include "language.cl.inc"
    ;

constexpr std::size_t usual_group_size = 64;
constexpr std::string_view cache_format = "triga opencl binary 1 ";

using Program = std::unique_ptr<_cl_program, decltype(&clReleaseProgram)>;

/// The language, the body's file, and an entry point that hands each work item to the body.
std::string program_source(const OpenClBody& body, std::size_t threads_per_item, bool is_cpu) {
  std::string parameters;
  std::string arguments;
  for (std::size_t index = 0; index < body.parameters.size(); ++index) {
    parameters += fmt::format(", {} argument{}", body.parameters[index], index);
    arguments += fmt::format(", argument{}", index);
  }
  const std::string_view function = body.function.substr(0, body.function.find('<'));
  const std::string_view real = body.function.ends_with("<float>") ? "float" : "double";
  const std::string head =
      fmt::format("#define TRIGA_TEAM_SIZE {}\n#define TRIGA_ON_CPU {:d}\n{}\ntypedef {} Real;\n{}\n",
                  threads_per_item, is_cpu, language, real, body.source);
  if (body.item == ItemKind::block) {
    return head + fmt::format(R"(__kernel void triga_entry(int items{}, __local double* shared) {{
  const Block block = {{get_group_id(0), TRIGA_ON_CPU ? 0 : get_local_id(0), TRIGA_ON_CPU ? 1 : get_local_size(0), shared}};
  {}(block{});
}}
)",
                              parameters, function, arguments);
  }
  // A team's work group is launched whole or not at all, so its barriers are safe behind the test.
  return head + fmt::format(R"(__kernel void triga_entry(int items{}) {{
  __local double sums[TRIGA_TEAM_SIZE];
  const Team team = {{get_global_id(0) / TRIGA_TEAM_SIZE, get_global_id(0) % TRIGA_TEAM_SIZE, sums}};
  if (TRIGA_TEAM_SIZE > 1 || team.item < items) {}({}{});
}}
)",
                            parameters, function, body.item == ItemKind::team ? "team" : "team.item",
                            arguments);
}

const char* build_options(cl_device_id device) {
  const bool can_round =
      (device_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  return can_round ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt" : "-cl-std=CL1.2 -w";
}

/// Null unless the file is whole and the driver still accepts it. Drivers crash on damaged binaries.
Program load_binary(const std::filesystem::path& path, cl_context context, cl_device_id device) {
  Program program(nullptr, clReleaseProgram);
  const std::string content = read_file(path).value_or("");
  const std::size_t header_end = content.find('\n');
  if (header_end == std::string::npos) return program;
  const std::string_view binary = std::string_view(content).substr(header_end + 1);
  if (content.substr(0, header_end) != std::string(cache_format) + fingerprint(binary)) return program;

  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  program.reset(clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr));
  if (program &&
      clBuildProgram(program.get(), 1, &device, build_options(device), nullptr, nullptr) != CL_SUCCESS) {
    program.reset();
  }
  return program;
}

void save_binary(const std::filesystem::path& path, cl_program program) {
  std::size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* bytes = binary.data();
  if (size > 0 &&
      clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr) == CL_SUCCESS) {
    replace_file(path, fmt::format("{}{}\n", cache_format, fingerprint(binary)) + binary);
  }
}

Program compile(const std::string& source, std::string_view name, cl_context context, cl_device_id device) {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  Program program(clCreateProgramWithSource(context, 1, &text, nullptr, &status), clReleaseProgram);
  check_opencl(status, "create a program");
  if (clBuildProgram(program.get(), 1, &device, build_options(device), nullptr, nullptr) == CL_SUCCESS)
    return program;

  std::size_t size = 0;
  clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  throw Error(fmt::format("{} cannot compile the kernel {}:\n{}", device_text(device, CL_DEVICE_NAME), name,
                          log.c_str()));
}

}  // namespace

void check_opencl(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) throw Error(fmt::format("OpenCL could not {} (error {})", action, status));
}

std::string device_text(cl_device_id device, cl_device_info what) {
  std::size_t size = 0;
  clGetDeviceInfo(device, what, 0, nullptr, &size);
  std::string text(size, '\0');
  clGetDeviceInfo(device, what, size, text.data(), nullptr);
  text.resize(std::min(text.find('\0'), size));
  return text;
}

std::uint64_t device_number(cl_device_id device, cl_device_info what) {
  std::uint64_t number = 0;
  clGetDeviceInfo(device, what, sizeof number, &number, nullptr);
  return number;
}

bool is_cpu_device(cl_device_id device) {
  // A simulator claims every type, and should check the code that GPUs run.
  const auto type = device_number(device, CL_DEVICE_TYPE);
  return (type & CL_DEVICE_TYPE_CPU) != 0 && (type & CL_DEVICE_TYPE_GPU) == 0;
}

std::shared_ptr<_cl_context> make_context(cl_device_id device) {
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  return context == nullptr ? nullptr : std::shared_ptr<_cl_context>(context, clReleaseContext);
}

std::shared_ptr<_cl_command_queue> make_queue(cl_context context, cl_device_id device,
                                              cl_command_queue_properties properties) {
  cl_command_queue queue = clCreateCommandQueue(context, device, properties, nullptr);
  return queue == nullptr ? nullptr : std::shared_ptr<_cl_command_queue>(queue, clReleaseCommandQueue);
}

OpenClKernel::OpenClKernel(const Codelet& codelet, cl_context context, cl_device_id device,
                           const std::filesystem::path& cache)
    : takes_block_(codelet.opencl_body.item == ItemKind::block) {
  const bool has_wide_groups = device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) >= team_lanes;
  if (codelet.opencl_body.item == ItemKind::team && !is_cpu_device(device) && has_wide_groups)
    threads_per_item_ = team_lanes;
  const std::string source = program_source(codelet.opencl_body, threads_per_item_, is_cpu_device(device));
  const std::string key = source + build_options(device) + device_text(device, CL_DEVICE_NAME) +
                          device_text(device, CL_DEVICE_VERSION) + device_text(device, CL_DRIVER_VERSION);
  const auto path = cache / fmt::format("{}-{}.bin", codelet.name, fingerprint(key));

  Program program = load_binary(path, context, device);
  if (!program) {
    log::info("compiling {} for {}", codelet.name, device_text(device, CL_DEVICE_NAME));
    program = compile(source, codelet.name, context, device);
    save_binary(path, program.get());
  }
  cl_int status = CL_SUCCESS;
  kernel_.reset(clCreateKernel(program.get(), "triga_entry", &status));
  check_opencl(status, "create a kernel");

  std::size_t largest_group = 1;
  clGetKernelWorkGroupInfo(kernel_.get(), device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest_group,
                           &largest_group, nullptr);
  group_size_ = threads_per_item_ > 1 ? threads_per_item_ : std::min(usual_group_size, largest_group);
  if (takes_block_) group_size_ = is_cpu_device(device) ? 1 : largest_group;
}

void OpenClKernel::enqueue(const Launch& launch, cl_command_queue queue) {
  cl_uint index = 0;
  check_opencl(clSetKernelArg(kernel_.get(), index++, sizeof launch.items, &launch.items), "set an argument");
  for (const Argument& argument : launch.arguments) {
    const std::size_t size = argument.is_buffer ? sizeof(cl_mem) : argument.bytes;
    check_opencl(clSetKernelArg(kernel_.get(), index++, size, &argument.bits), "set an argument");
  }
  std::size_t group = group_size_;
  if (takes_block_) {
    const std::size_t bytes = std::max(launch.block.shared_bytes, sizeof(double));
    check_opencl(clSetKernelArg(kernel_.get(), index, bytes, nullptr), "set an argument");
    group = std::min(group, static_cast<std::size_t>(launch.block.threads));
  }
  const std::size_t threads =
      static_cast<std::size_t>(launch.items) * (takes_block_ ? group : threads_per_item_);
  const std::size_t padded = (threads + group - 1) / group * group;
  check_opencl(clEnqueueNDRangeKernel(queue, kernel_.get(), 1, nullptr, &padded, &group, 0, nullptr, nullptr),
               "start a kernel");
}

}  // namespace triga::detail
