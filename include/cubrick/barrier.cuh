#pragma once

#include <cubrick/detail/lanes.hpp>

namespace cubrick {
namespace detail {

/// A block has 16 barriers, and the first is that of __syncthreads().
constexpr int kGroupBarriers = 15;

/// Each barrier is named by a constant, so that the kernel reserves only those that it can reach.
template <int kGroups> __device__ void wait_at_barrier(unsigned group, unsigned threads) {
  if constexpr (kGroups == 0) {
    __trap();
  } else if (group == kGroups - 1) {
    asm volatile("barrier.sync %0, %1;" ::"n"(kGroups), "r"(threads) : "memory");
  } else {
    wait_at_barrier<kGroups - 1>(group, threads);
  }
}

} // namespace detail

/// A barrier over each run of `kThreads` consecutive threads of a block: a divisor or a multiple of 32. The last run
/// may be shorter. It orders their memory as __syncthreads() would, and holds back no other run.
///
/// A block has at most 15 runs of whole warps, which matters only for runs of 64. A block of more than `kBlockThreads`
/// stops the kernel with an error. Giving the true size leaves more barriers for other blocks.
template <int kThreads, int kBlockThreads = kThreads == 64 ? 64 * detail::kGroupBarriers : 1024>
__device__ void sync_group() {
  static_assert(kThreads > 0 && (32 % kThreads == 0 || kThreads % 32 == 0), "a group is a divisor or a multiple of 32");
  const unsigned group = detail::thread_in_block() / kThreads;
  const unsigned present = min(detail::threads_in_block() - group * kThreads, unsigned{kThreads});
  if constexpr (kThreads <= 32) {
    __syncwarp((~0U >> (32 - present)) << (group * kThreads % 32));
  } else {
    constexpr int groups = (kBlockThreads + kThreads - 1) / kThreads;
    static_assert(groups <= detail::kGroupBarriers, "a block has barriers for 15 groups");
    detail::wait_at_barrier<groups>(group, (present + 31) / 32 * 32);
  }
}

} // namespace cubrick
