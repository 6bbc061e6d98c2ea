#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cubrick {

enum class DeviceKind : std::uint8_t { cpu, cuda };

/// Names the CPU, or a GPU by its CUDA ordinal in this process.
struct Device {
  DeviceKind kind = DeviceKind::cpu;
  int ordinal = 0;

  [[nodiscard]] static constexpr Device cpu() { return {}; }
  [[nodiscard]] static constexpr Device cuda(int ordinal = 0) { return {DeviceKind::cuda, ordinal}; }
  [[nodiscard]] constexpr bool is_cuda() const { return kind == DeviceKind::cuda; }

  friend constexpr bool operator==(const Device&, const Device&) = default;
};

/// "cpu" or "cuda:N".
[[nodiscard]] std::string to_string(Device device);

/// Identifies a GPU across processes, whose ordinals may differ.
using Uuid = std::array<std::uint8_t, 16>;

/// The form that nvidia-smi prints and CUDA_VISIBLE_DEVICES accepts.
[[nodiscard]] std::string to_string(const Uuid& uuid);

/// Yes or no, and for a no, the cause and the way out.
struct Verdict {
  bool ok = false;
  std::string reason;
};

/// What a device is. A plain value.
struct DeviceInfo {
  Device device;
  std::string name;
  Uuid uuid{};
  std::uint64_t total_memory = 0;
  /// Multiprocessors of a GPU, or the threads this process may run on the CPU.
  int processors = 0;
  /// Ten times the major version plus the minor: 90 for 9.0. Zero for the CPU.
  int compute_capability = 0;
  Verdict fit;
};

/// The CPU, then each visible GPU. Creates no CUDA context.
[[nodiscard]] std::vector<DeviceInfo> devices();

/// Throws DeviceError if there is no such device.
[[nodiscard]] DeviceInfo device_info(Device device);

/// Whether this process has a fit GPU.
[[nodiscard]] Verdict cuda_status();

/// Free bytes, less 128 MiB for the rest of the program. Initialises a GPU.
[[nodiscard]] std::uint64_t available_memory(Device device);

/// Resolves "auto" (the best fit GPU, else the CPU), "cpu", "cuda" (the best fit GPU) or "cuda:N".
/// Throws InvalidArgument for other text, and DeviceError if the GPU is missing or unfit.
[[nodiscard]] Device choose_device(std::string_view request = "auto");

} // namespace cubrick
