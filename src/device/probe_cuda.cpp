#include "device/primary_context.hpp"
#include "device/probe.hpp"

#include <cstdlib>
#include <cstring>

namespace cubrick::cuda {
namespace {

constexpr bool same(int ours, cudaError_t cudas) { return ours == static_cast<int>(cudas); }
static_assert(same(CudaStatus::out_of_memory, cudaErrorMemoryAllocation) &&
              same(CudaStatus::not_initialised, cudaErrorInitializationError) &&
              same(CudaStatus::stub_library, cudaErrorStubLibrary) &&
              same(CudaStatus::old_driver, cudaErrorInsufficientDriver) &&
              same(CudaStatus::busy, cudaErrorDevicesUnavailable) && same(CudaStatus::no_device, cudaErrorNoDevice) &&
              same(CudaStatus::invalid_device, cudaErrorInvalidDevice) &&
              same(CudaStatus::driver_mismatch, cudaErrorSystemDriverMismatch));
// The driver numbers its errors as the runtime does.
static_assert(same(CUDA_ERROR_DEVICE_UNAVAILABLE, cudaErrorDevicesUnavailable) &&
              same(CUDA_ERROR_OUT_OF_MEMORY, cudaErrorMemoryAllocation));

CudaStatus reply(cudaError_t status) { return {status, cudaGetErrorString(status)}; }

/// CUDA 13 has no field for it among the properties.
ComputeMode compute_mode(int ordinal) {
  int mode = 0;
  check(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, ordinal), "read the GPU's compute mode");
  if (mode == cudaComputeModeProhibited) {
    return ComputeMode::prohibited;
  }
  return mode == cudaComputeModeDefault ? ComputeMode::shared : ComputeMode::exclusive;
}

bool exports_memory(int ordinal) {
  int supported = 0;
  CUBRICK_DRIVER(cuDeviceGetAttribute)(&supported, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED,
                                       ordinal);
  return supported != 0;
}

DeviceInfo describe(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "read the GPU's properties");
  const auto triple = [](const int* values) { return Index3{values[0], values[1], values[2]}; };
  DeviceInfo info;
  info.device = Device::cuda(ordinal);
  info.name = properties.name;
  std::memcpy(info.uuid.data(), properties.uuid.bytes, info.uuid.size());
  info.total_memory = properties.totalGlobalMem;
  info.processors = properties.multiProcessorCount;
  info.compute_capability = properties.major * 10 + properties.minor;
  info.limits = {.grid = triple(properties.maxGridSize),
                 .block = triple(properties.maxThreadsDim),
                 .threads_per_block = properties.maxThreadsPerBlock,
                 .threads_per_processor = properties.maxThreadsPerMultiProcessor,
                 .warp_size = properties.warpSize,
                 .shared_memory_per_block = properties.sharedMemPerBlock,
                 .pitch = properties.memPitch,
                 .texture_1d = properties.maxTexture1D,
                 .texture_2d = {properties.maxTexture2D[0], properties.maxTexture2D[1]},
                 .texture_3d = triple(properties.maxTexture3D)};
  info.compute_mode = compute_mode(ordinal);
  info.integrated = properties.integrated != 0;
  info.tcc = properties.tccDriver != 0;
  info.ipc = exports_memory(ordinal);
  info.caches[1] = properties.l2CacheSize;
  return info;
}

} // namespace

CompiledCode compiled_code() { return {{CUBRICK_MACHINE_CODE}, {CUBRICK_PORTABLE_CODE}}; }

CudaReplies probe() {
  CudaReplies replies;
  replies.code = compiled_code();
  replies.runtime_version = CUDART_VERSION;
  cudaDriverGetVersion(&replies.driver_version);
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    replies.visible_devices = visible;
  }
  replies.start = [](int ordinal) { return reply(static_cast<cudaError_t>(start(ordinal))); };
  int count = 0;
  replies.listing = reply(cudaGetDeviceCount(&count));
  if (replies.listing.code != CudaStatus::success) {
    cudaGetLastError();
    return replies;
  }
  note_cuda_started();
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    replies.gpus.push_back(describe(ordinal));
  }
  return replies;
}

std::uint64_t free_memory(int ordinal) {
  const DeviceScope scope(ordinal);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the GPU's free memory");
  return free;
}

} // namespace cubrick::cuda
