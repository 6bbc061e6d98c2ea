#pragma once

#include "core/arithmetic.hpp"

#include <cubrick/context.hpp>
#include <cubrick/detail/parallel.hpp>

#ifdef __CUDACC__
#include "device/launch.cuh"
#endif

// For sources that serve both back ends. A CPU-only build compiles them as C++.
namespace cubrick {

constexpr int kForEachThreads = 128;

#ifdef __CUDACC__
template <class Function>
__global__ void __launch_bounds__(kForEachThreads)
    for_each_kernel(std::int64_t count, const __grid_constant__ Function function) {
  if (const std::int64_t index = std::int64_t{blockIdx.x} * kForEachThreads + threadIdx.x; index < count) {
    function(index);
  }
}
#endif

/// Calls `function(index)` for each index below `count`, in no order. Work on a GPU is queued, not waited for.
template <class Function>
void for_each([[maybe_unused]] const Context& context, std::int64_t count, const Function& function) {
#ifdef __CUDACC__
  if (context.device().is_cuda() && count > 0) {
    cuda::CudaBackend& backend = cuda::backend_of(context);
    const cuda::CudaBackend::Turn turn(backend);
    cuda::Launcher(backend, cuda::Start::after_previous)(
        for_each_kernel<Function>, divide_up<std::int64_t>(count, kForEachThreads), kForEachThreads, count, function);
    return;
  }
#endif
  detail::in_parallel(count, 4 * kForEachThreads, [&](std::int64_t first, std::int64_t end) {
    const Function local = function; // No store can change a copy, so it stays in registers.
    for (std::int64_t index = first; index < end; ++index) {
      local(index);
    }
  });
}

} // namespace cubrick
