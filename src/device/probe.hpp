#pragma once

#include <cubrick/device.hpp>

#include <filesystem>
#include <functional>
#include <vector>

// All that Cubrick learns about the machine enters here, as plain values.
namespace cubrick {

/// What a call into CUDA answered. Failures without a name here keep their number.
struct CudaStatus {
  enum Code : int { // NOLINT(performance-enum-size,cppcoreguidelines-use-enum-class): CUDA's own numbers
    not_built = -1,
    success = 0,
    out_of_memory = 2,
    not_initialised = 3,
    stub_library = 34,
    old_driver = 35,
    busy = 46,
    no_device = 100,
    invalid_device = 101,
    driver_mismatch = 803,
  };

  int code = success;
  /// CUDA's wording.
  std::string text;
};

/// What the CUDA driver and runtime say, without any judgement.
struct CudaReplies {
  /// The answer to counting the GPUs.
  CudaStatus listing;
  /// Zero without a driver.
  int driver_version = 0;
  int runtime_version = 0;
  std::optional<std::string> visible_devices;
  CompiledCode code;
  std::vector<DeviceInfo> gpus;
  /// Initialises the GPU with this ordinal.
  std::function<CudaStatus(int)> start;
};

struct HostMemory {
  std::uint64_t total = 0;
  /// Includes the page cache, which the kernel gives up on demand.
  std::uint64_t free = 0;
};

namespace cpu {
DeviceInfo probe();
/// What /proc and /sys below `root` say, within the limits of this process's control groups.
HostMemory host_memory(const std::filesystem::path& root = "/");
} // namespace cpu

namespace cuda {
CudaReplies probe();
CompiledCode compiled_code();
std::uint64_t free_memory(int ordinal);
bool is_initialized(int ordinal);
void finish(int ordinal);
/// Whether an ancestor started CUDA before it forked this process, which CUDA does not survive.
bool started_before_fork();
} // namespace cuda

} // namespace cubrick
