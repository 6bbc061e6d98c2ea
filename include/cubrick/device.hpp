#pragma once

#include <cubrick/geometry.hpp>

#include <array>
#include <cstdint>
#include <iosfwd>
#include <optional>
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

/// How many processes may use a GPU at once: any number, one, or none.
enum class ComputeMode : std::uint8_t { shared, exclusive, prohibited };

/// What kernels may ask of a GPU. All zero for the CPU.
struct GpuLimits {
  /// The most blocks along each axis of a grid, and threads along each axis of a block.
  Index3 grid{};
  Index3 block{};
  int threads_per_block = 0;
  int threads_per_processor = 0;
  int warp_size = 0;
  /// Bytes, without opting in to more.
  std::uint64_t shared_memory_per_block = 0;
  /// The longest row, in bytes, of a pitched copy.
  std::uint64_t pitch = 0;
  /// The largest textures, in elements.
  std::int64_t texture_1d = 0;
  std::array<std::int64_t, 2> texture_2d{};
  Index3 texture_3d{};
};

/// What a device is. A plain value: build or change one to ask fitness() about hardware you lack.
struct DeviceInfo {
  Device device;
  std::string name;
  Uuid uuid{};
  /// For the CPU, no more than this process's control group allows.
  std::uint64_t total_memory = 0;
  /// Multiprocessors of a GPU, or the threads this process may run on the CPU.
  int processors = 0;
  /// Ten times the major version plus the minor: 90 for 9.0. Zero for the CPU.
  int compute_capability = 0;
  Verdict fit;
  /// The newest CUDA that the driver supports, and this build's, as 1000 * major + 10 * minor.
  int driver_version = 0;
  int runtime_version = 0;
  GpuLimits limits;
  ComputeMode compute_mode = ComputeMode::shared;
  /// Whether the GPU's memory is the host's.
  bool integrated = false;
  /// Whether it runs under the Tesla Compute Cluster driver.
  bool tcc = false;
  /// Whether its memory can be shared with other processes, as live volumes need.
  bool ipc = false;
  /// Bytes of data cache at levels 1 to 3, or zero where there is none or the system does not say.
  std::array<std::uint64_t, 3> caches{};
  /// The instruction set that the CPU back end uses here, such as "AVX2".
  std::string vector_instructions;
};

/// Prints the device's name.
std::ostream& operator<<(std::ostream& out, Device device);
/// Prints every property that applies, one to a line.
std::ostream& operator<<(std::ostream& out, const DeviceInfo& info);
/// One line, such as "cuda:0 NVIDIA H200, 139.8 GiB, 132 multiprocessors, compute capability 9.0".
[[nodiscard]] std::string summary(const DeviceInfo& info);

/// The compute capabilities for which a binary holds machine code, and PTX.
struct CompiledCode {
  std::vector<int> machine;
  std::vector<int> portable;
};

/// What this build holds. Empty without CUDA.
[[nodiscard]] CompiledCode compiled_code();

/// Whether a binary with `code` can use the device. It asks no hardware, and ignores `info.fit`.
[[nodiscard]] Verdict fitness(const DeviceInfo& info, const CompiledCode& code = compiled_code());

/// The CPU, then each visible GPU. Creates no CUDA context.
[[nodiscard]] std::vector<DeviceInfo> devices();

/// How many GPUs are visible, fit or not.
[[nodiscard]] int gpu_count();

/// Throws DeviceError if there is no such device.
[[nodiscard]] DeviceInfo device_info(Device device);

/// Whether this process has a fit GPU.
[[nodiscard]] Verdict cuda_status();

/// The fit GPU with the lowest ordinal that no other process has to itself.
[[nodiscard]] std::optional<Device> first_available_gpu();

/// Resolves "auto" (the best available GPU, else the CPU), "cpu", "cuda" (that GPU) or "cuda:N".
/// Throws InvalidArgument for other text, and DeviceError if the GPU is missing, unfit or busy.
[[nodiscard]] Device choose_device(std::string_view request = "auto");

/// Starts a GPU now, as its first use would. Like the next two, it is safe to repeat and to call from
/// many threads. The CPU is always initialised.
void initialize(Device device);
[[nodiscard]] bool is_initialized(Device device);
/// Waits for the GPU's work and lets go of it. Contexts, buffers and leases that exist stay valid, and
/// keep it initialised until they end. Other code's use of CUDA is not disturbed.
void finish(Device device);

/// Free bytes, less 128 MiB for the rest of the program. Initialises a GPU. For the CPU and for an
/// integrated GPU, they are the host's, within the limits of this process's control group.
[[nodiscard]] std::uint64_t available_memory(Device device);
/// 80% of the available memory: a context's default budget.
[[nodiscard]] std::uint64_t safe_memory_limit(Device device);

} // namespace cubrick
