#include "device/cuda_calls.hpp"
#include "device/probe.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>

namespace cubrick::cuda {
namespace {

std::string explain(cudaError_t status, const CudaReport& report) {
  if (status == cudaErrorStubLibrary) {
    return "the libcuda that was loaded is the toolkit's stub: take its stubs folder off LD_LIBRARY_PATH";
  }
  if (report.driver_version == 0) {
    return "no NVIDIA driver is installed";
  }
  if (status == cudaErrorInsufficientDriver) {
    return judge_gpu({}, report).reason;
  }
  if (status == cudaErrorNoDevice) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    return visible != nullptr ? fmt::format("CUDA_VISIBLE_DEVICES='{}' shows no GPU: change or unset it", visible)
                              : "the NVIDIA driver finds no GPU";
  }
  return fmt::format("CUDA does not start: {}", cudaGetErrorString(status));
}

DeviceInfo describe(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "read the GPU's properties");
  DeviceInfo info;
  info.device = Device::cuda(ordinal);
  info.name = properties.name;
  std::memcpy(info.uuid.data(), properties.uuid.bytes, info.uuid.size());
  info.total_memory = properties.totalGlobalMem;
  info.processors = properties.multiProcessorCount;
  info.compute_capability = properties.major * 10 + properties.minor;
  return info;
}

} // namespace

CudaReport probe() {
  CudaReport report;
  report.machine_code = {CUBRICK_MACHINE_CODE};
  report.portable_code = {CUBRICK_PORTABLE_CODE};
  report.runtime_version = CUDART_VERSION;
  cudaDriverGetVersion(&report.driver_version); // Stays zero without a driver.
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    report.failure = explain(status, report);
    return report;
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    report.gpus.push_back(describe(ordinal));
  }
  return report;
}

std::uint64_t free_memory(int ordinal) {
  const DeviceScope scope(ordinal);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the GPU's free memory");
  return free;
}

} // namespace cubrick::cuda
