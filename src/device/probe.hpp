#pragma once

#include <cubrick/device.hpp>

#include <vector>

// All that Cubrick learns about the machine enters here, as plain values.
namespace cubrick {

/// What the CUDA driver and runtime report. Versions are 1000 * major + 10 * minor.
struct CudaReport {
  /// Why no GPU can be listed. Empty if the listing worked.
  std::string failure;
  int driver_version = 0;
  int runtime_version = 0;
  /// Compute capabilities for which the binary holds machine code, and PTX.
  std::vector<int> machine_code;
  std::vector<int> portable_code;
  std::vector<DeviceInfo> gpus;
};

/// Whether the reported driver, runtime and binary can use this GPU.
Verdict judge_gpu(const DeviceInfo& gpu, const CudaReport& report);

namespace cpu {
DeviceInfo probe();
std::uint64_t free_memory();
} // namespace cpu

namespace cuda {
CudaReport probe();
std::uint64_t free_memory(int ordinal);
} // namespace cuda

} // namespace cubrick
