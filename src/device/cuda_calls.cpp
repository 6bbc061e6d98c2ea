#include "device/cuda_calls.hpp"

#include "core/fail.hpp"

#include <array>

namespace cubrick {
namespace {

[[noreturn]] void fail_out_of_memory(const char* action) {
  fail<OutOfMemory>("cannot {}: the GPU is out of memory; free some, or use the CPU", action);
}

} // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) {
    return;
  }
  cudaGetLastError(); // Clears it, or the next launch would be blamed.
  if (status == cudaErrorMemoryAllocation) {
    fail_out_of_memory(action);
  }
  fail<DeviceError>("cannot {}: {} ({})", action, cudaGetErrorString(status), cudaGetErrorName(status));
}

namespace cuda {

void check(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) {
    return;
  }
  if (status == CUDA_ERROR_OUT_OF_MEMORY) {
    fail_out_of_memory(action);
  }
  const char* cause = nullptr;
  CUBRICK_DRIVER(cuGetErrorString)(status, &cause);
  fail<DeviceError>("cannot {}: {} (CUDA driver error {})", action, cause != nullptr ? cause : "unknown cause",
                    static_cast<int>(status));
}

Place place_of(const void* pointer) {
  Place place;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> values{&place.type, &place.ordinal};
  check(CUBRICK_DRIVER(cuPointerGetAttributes)(2, names.data(), values.data(), reinterpret_cast<CUdeviceptr>(pointer)),
        "look up a pointer");
  return place;
}

void* find_driver_function(const char* name) {
  constexpr unsigned signatures_of_cuda_12 = 12000;
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, signatures_of_cuda_12, cudaEnableDefault, nullptr),
        "load the CUDA driver");
  if (function == nullptr) {
    fail<DeviceError>("the CUDA driver lacks {}: update the driver", name);
  }
  return function;
}

} // namespace cuda
} // namespace cubrick
