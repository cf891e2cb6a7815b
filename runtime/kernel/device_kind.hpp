#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace triga {

enum class DeviceKind : std::uint8_t { cpu, cuda, opencl };

inline constexpr std::array device_kinds{DeviceKind::cpu, DeviceKind::cuda, DeviceKind::opencl};

/// "cpu", "cuda" or "opencl".
constexpr std::string_view name_of(DeviceKind kind) {
  constexpr std::array<std::string_view, device_kinds.size()> names{"cpu", "cuda", "opencl"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace triga
