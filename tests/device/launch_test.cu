#include "support/arrays.hpp"

#include <cubrick/allocator.hpp>
#include <cubrick/launch.cuh>
#include <cubrick/timer.hpp>

#include <thrust/device_vector.h>
#include <thrust/reduce.h>

namespace cubrick::test {
namespace {

/// Writes the last of `words` of dynamic shared memory, and reports it.
__global__ void light(int* result, int words) {
  extern __shared__ int dynamic[];
  if (threadIdx.x == 0) {
    dynamic[words - 1] = words;
  }
  __syncthreads();
  *result = dynamic[words - 1];
}

__global__ void heavy(double* items) {
  constexpr int count = 48;
  __shared__ double fixed[1000];
  double held[count];
#pragma unroll
  for (int at = 0; at < count; ++at) {
    held[at] = items[at * blockDim.x + threadIdx.x];
  }
  fixed[threadIdx.x] = held[0];
  __syncthreads();
#pragma unroll
  for (int at = 0; at < count; ++at) {
    items[at * blockDim.x + threadIdx.x] = held[count - 1 - at] * fixed[at];
  }
}

__global__ void __launch_bounds__(100) wait_cycles(long long cycles) {
  for (const long long end = clock64() + cycles; clock64() < end;) {
  }
}

struct SharedBytes {
  std::size_t per_thread;
  CUBRICK_HOST_DEVICE std::size_t operator()(int threads) const { return per_thread * threads; }
};

class Launches : public WithArrays {
protected:
  template <class Kernel> void expect_like_the_runtime(Kernel kernel) {
    const LaunchPlanner planner(context(), kernel);
    const AllocationRules rules = allocation_rules(device());
    for (int threads = 1; threads <= planner.attributes().maxThreadsPerBlock; threads += 31) {
      for (const std::size_t shared : {0, 1, 10'000, 50'000}) {
        int blocks = 0;
        check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared), "ask");
        const Occupancy occupancy = planner.occupancy(threads, shared);
        const LaunchLimits& limits = occupancy.limited_by;
        const int warps = (threads + 31) / 32;
        ASSERT_EQ(occupancy.blocks_per_processor, blocks);
        ASSERT_EQ(occupancy.blocks_per_device, blocks * device_info(device()).processors);
        ASSERT_TRUE((limits.warps || limits.registers || limits.shared_memory || limits.blocks) && !limits.other);
        ASSERT_EQ(limits.blocks, blocks == rules.most_blocks);
        ASSERT_EQ(occupancy.registers_per_block,
                  warps * ((32 * planner.registers_per_thread() - 1) / rules.register_unit + 1) * rules.register_unit);
        ASSERT_EQ(occupancy.shared_bytes_per_block % rules.shared_unit, 0);
      }
    }
    for (const std::size_t per_thread : {0, 100, 400}) {
      int grid = 0;
      int block = 0;
      check(cudaOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, kernel, SharedBytes{per_thread}), "ask");
      EXPECT_EQ(planner.best_block_size(per_thread), block);
    }
  }
};
ON_DEVICES(Launches, "cuda");

TEST_P(Launches, ArePlannedAsTheRuntimeWould) {
  expect_like_the_runtime(light);
  expect_like_the_runtime(heavy);
  expect_like_the_runtime(wait_cycles);
}

TEST_P(Launches, NameTheirLimit) {
  const LaunchPlanner planner(context(), light);
  EXPECT_TRUE(planner.occupancy(1024).limited_by.warps);
  EXPECT_TRUE(planner.occupancy(1).limited_by.blocks);
  EXPECT_TRUE(planner.occupancy(32, 40'000).limited_by.shared_memory);
  EXPECT_FALSE(planner.occupancy(32, 40'000).limited_by.warps);
  EXPECT_EQ(planner.occupancy(32, SIZE_MAX).blocks_per_device, 0);
  EXPECT_EQ(planner.occupancy(256).fraction, 1);
  EXPECT_TRUE(LaunchPlanner(context(), heavy).occupancy(256).limited_by.registers);
  EXPECT_FAILS(InvalidArgument, planner.occupancy(0), "give 1 to 1024");
  EXPECT_FAILS(LimitExceeded, planner.best_block_size(1 << 20), "a block has");
  EXPECT_FAILS(InvalidArgument, LaunchPlanner(host(), light), "on the CPU");
}

TEST_P(Launches, AreChecked) {
  Buffer<int> result = zeros<int>(1);
  launch(context(), light, {0, 1, 4}, result.data(), 1);
  EXPECT_EQ(result.to_host()[0], 0);
  launch(context(), light, {1, 1, 60'000}, result.data(), 15'000);
  EXPECT_EQ(result.to_host()[0], 15'000);
  EXPECT_FAILS(DeviceError, launch(context(), wait_cycles, {1, 2000}, 0), "cannot start a kernel");
  wait_cycles<<<1, 2000>>>(0);
  EXPECT_FAILS(DeviceError, check_last_error("wait"), "cannot wait: invalid");
  EXPECT_NO_THROW(check_last_error("go on"));
  EXPECT_THROW(check(cudaErrorMemoryAllocation, "allocate"), OutOfMemory);
}

TEST_P(Launches, AreTimedOnTheGpu) {
  double scoped = 0;
  Timer timer(context());
  {
    const ScopedTimer scope(context(), scoped);
    launch(context(), wait_cycles, {1, 1}, 20'000'000);
  }
  timer.stop();
  EXPECT_GT(scoped, 0.004); // No GPU runs at 5 GHz.
  EXPECT_GE(timer.seconds(), scoped);
}

TEST_P(Launches, OfThrustTakeTheContextsMemory) {
  using OnDevice = Allocator<int, thrust::device_ptr>;
  {
    const thrust::device_vector<int, OnDevice> items(1000, 2, OnDevice(context()));
    EXPECT_EQ(context().memory_use().current, 4000);
    Allocator<char> bytes(context());
    EXPECT_EQ(thrust::reduce(thrust::cuda::par(bytes).on(context().stream()), items.begin(), items.end()), 2000);
  }
  EXPECT_GT(context().memory_use().peak, 4000);
  EXPECT_EQ(context().memory_use().current, 0);
}

} // namespace
} // namespace cubrick::test
