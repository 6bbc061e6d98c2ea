#pragma once

#include <cubrick/geometry.hpp>

#ifdef __CUDACC__
namespace cubrick::detail {

/// A thread's place in its block, in the order in which warps are formed.
__device__ inline unsigned thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__device__ inline unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }

/// The mask of the warp's lanes before this one.
__device__ inline unsigned lanes_before() {
  unsigned mask = 0; // NOLINT(misc-const-correctness)
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(mask));
  return mask;
}

} // namespace cubrick::detail
#endif
