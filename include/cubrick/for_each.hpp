#pragma once

#include <cubrick/detail/parallel.hpp>
#include <cubrick/items.hpp>

#ifdef __CUDACC__
#include <cubrick/launch.cuh>
#endif

namespace cubrick {
namespace detail {

constexpr int kForEachThreads = 128;

/// How many blocks must fit a multiprocessor, which caps a function's registers. At 0 the compiler chooses.
template <class Function> constexpr int kLeastBlocks = 0;

#ifdef __CUDACC__
template <class Function>
__global__ void __launch_bounds__(kForEachThreads, kLeastBlocks<Function>)
    for_each_kernel(std::int64_t first, std::int64_t end, const __grid_constant__ Function function) {
  if (const std::int64_t index = first + std::int64_t{blockIdx.x} * kForEachThreads + threadIdx.x; index < end) {
    function(index);
  }
}
#endif

} // namespace detail

inline namespace CUBRICK_COMPILED_FOR {

/// Calls `function(index)` for each index below `count`, from many threads and in no order. For a GPU it must be
/// CUBRICK_HOST_DEVICE and compiled by nvcc, and the work is queued on the context's stream.
template <class Function> void for_each(const Context& context, std::int64_t count, const Function& function) {
  using detail::kForEachThreads;
#ifdef __CUDACC__
  if (context.device().is_cuda()) {
    constexpr std::int64_t most_per_grid = std::int64_t{INT32_MAX} * kForEachThreads;
    for (std::int64_t first = 0; first < count; first += most_per_grid) {
      const auto blocks = static_cast<unsigned>((std::min(count - first, most_per_grid) - 1) / kForEachThreads + 1);
      launch(context, detail::for_each_kernel<Function>, {blocks, kForEachThreads}, first, count, function);
    }
    return;
  }
#else
  detail::require_cpu(context, "call a function for each index");
#endif
  detail::in_parallel(std::max<std::int64_t>(count, 0), std::int64_t{4} * kForEachThreads,
                      [&](std::int64_t first, std::int64_t end) {
                        const Function local = function; // No store can change a copy, so it stays in registers.
                        for (std::int64_t index = first; index < end; ++index) {
                          local(index);
                        }
                      });
}

} // namespace CUBRICK_COMPILED_FOR
} // namespace cubrick
