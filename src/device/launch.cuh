#pragma once

#include "device/backend_cuda.hpp"

#include <algorithm>

// Chains of short kernels. From compute capability 9.0 on, a kernel's blocks can be placed while the one
// before it drains, which saves the gap between the two.
namespace cubrick::cuda {

/// Lets the next kernel of a chain be placed.
__device__ inline void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// Waits until the kernel before has ended and its stores can be seen.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

/// Queues kernels that start early, and so must call await_previous_kernel() before they touch what the one before
/// does. The context's GPU must be current.
class EarlyLauncher {
public:
  explicit EarlyLauncher(const CudaBackend& backend) : stream_(backend.stream()), early_(can_start_early(backend)) {}

  template <class... Parameters, class... Arguments>
  void operator()(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                  const Arguments&... arguments) const {
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{blocks, threads, 0, stream_, &early, early_ ? 1U : 0U};
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "start a kernel");
  }

private:
  [[nodiscard]] static bool can_start_early(const CudaBackend& backend) {
    // A newer GPU may run PTX that was made for an older one, and so does not wait.
    return std::max({__CUDA_ARCH_LIST__}) >= 900 && backend.info().compute_capability >= 90;
  }

  Stream stream_;
  bool early_;
};

} // namespace cubrick::cuda
