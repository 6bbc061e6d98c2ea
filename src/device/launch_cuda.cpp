#include <cubrick/launch.cuh>

#include "core/fail.hpp"
#include "device/backend.hpp"
#include "device/primary_context.hpp"

#include <cuda_occupancy.h>

namespace cubrick {
namespace {

int ordinal_of(Device device, const char* action) {
  if (!device.is_cuda()) {
    fail<InvalidArgument>("cannot {} on the CPU: it needs a GPU", action);
  }
  return device.ordinal;
}

void check(cudaOccError status) {
  if (status != CUDA_OCC_SUCCESS) {
    fail<DeviceError>("cannot plan a launch: this build's CUDA does not know the GPU; build with a newer one");
  }
}

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp properties{};
  cubrick::check(cudaGetDeviceProperties(&properties, ordinal), "read the GPU's properties");
  return properties;
}

/// Lets a kernel have all the shared memory of a block on the current GPU, and not just 48 KiB.
cudaFuncAttributes unlock_shared_memory(int ordinal, const void* kernel) {
  cudaFuncAttributes attributes{};
  int most = 0;
  cubrick::check(cudaFuncGetAttributes(&attributes, kernel), "read a kernel's attributes");
  cubrick::check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal),
                 "read the GPU's properties");
  if (const int dynamic = most - static_cast<int>(attributes.sharedSizeBytes);
      dynamic > attributes.maxDynamicSharedSizeBytes) {
    cubrick::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, dynamic),
                   "give a kernel more shared memory");
    attributes.maxDynamicSharedSizeBytes = dynamic;
  }
  return attributes;
}

} // namespace

void detail::launch(const Context& context, const void* kernel, const LaunchShape& shape, void** arguments) {
  const int ordinal = ordinal_of(context.device(), "start a kernel");
  if (shape.blocks.x == 0 || shape.blocks.y == 0 || shape.blocks.z == 0) {
    return;
  }
  const cuda::DeviceScope scope(ordinal);
  if (shape.shared_bytes > 0) {
    unlock_shared_memory(ordinal, kernel);
  }
  cubrick::check(cudaLaunchKernel(kernel, shape.blocks, shape.threads, arguments, shape.shared_bytes, context.stream()),
                 "start a kernel");
}

AllocationRules allocation_rules(Device gpu) {
  const cuda::DeviceScope scope(ordinal_of(gpu, "plan a launch"));
  const cudaOccDeviceProp properties = properties_of(gpu.ordinal);
  AllocationRules rules{};
  check(cudaOccRegAllocationGranularity(&rules.register_unit, &properties));
  check(cudaOccSMemAllocationGranularity(&rules.shared_unit, &properties));
  check(cudaOccSubPartitionsPerMultiprocessor(&rules.sub_partitions, &properties));
  check(cudaOccMaxBlocksPerMultiprocessor(&rules.most_blocks, &properties));
  rules.warp_multiple = rules.sub_partitions;
  return rules;
}

LaunchPlanner::LaunchPlanner(Device gpu, const void* kernel) : gpu_(gpu), kernel_(kernel) {
  const cuda::DeviceScope scope(ordinal_of(gpu, "plan a launch"));
  attributes_ = unlock_shared_memory(gpu.ordinal, kernel);
  properties_ = properties_of(gpu.ordinal);
}

Occupancy LaunchPlanner::occupancy(int threads, std::size_t shared_bytes) const {
  if (threads < 1 || threads > properties_.maxThreadsPerBlock) {
    fail<InvalidArgument>("cannot plan a launch with {} threads in a block: give 1 to {}", threads,
                          properties_.maxThreadsPerBlock);
  }
  // Any size past the multiprocessor's has the same answer, and CUDA's arithmetic would overflow.
  shared_bytes = std::min(shared_bytes, 2 * properties_.sharedMemPerMultiprocessor);
  const cudaOccDeviceProp properties = properties_;
  const cudaOccFuncAttributes attributes = attributes_;
  cudaOccDeviceState state;
  state.carveoutConfig = attributes_.preferredShmemCarveout;
  cudaOccResult model{};
  check(cudaOccMaxActiveBlocksPerMultiprocessor(&model, &properties, &attributes, &state, threads, shared_bytes));

  // Only the runtime knows of a kernel's barriers.
  int blocks = 0;
  if (model.activeBlocksPerMultiprocessor > 0 && threads <= attributes_.maxThreadsPerBlock) {
    const cuda::DeviceScope scope(gpu_.ordinal);
    cubrick::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel_, threads, shared_bytes),
                   "plan a launch");
  }
  const int warp = properties_.warpSize;
  return {.blocks_per_processor = blocks,
          .blocks_per_device = blocks * properties_.multiProcessorCount,
          .fraction = static_cast<double>(blocks * round_up(threads, warp)) / properties_.maxThreadsPerMultiProcessor,
          .registers_per_block = model.allocatedRegistersPerBlock,
          .shared_bytes_per_block = model.allocatedSharedMemPerBlock,
          .limited_by = {model.blockLimitWarps <= blocks, model.blockLimitRegs <= blocks,
                         model.blockLimitSharedMem <= blocks, model.blockLimitBlocks <= blocks,
                         blocks < model.activeBlocksPerMultiprocessor}};
}

int LaunchPlanner::best_block_size(std::size_t shared_bytes_per_thread) const {
  const std::size_t per_thread = std::min(shared_bytes_per_thread, properties_.sharedMemPerMultiprocessor);
  const int warp = properties_.warpSize;
  int best = 0;
  int most_active = 0;
  for (int size = round_up(attributes_.maxThreadsPerBlock, warp); size > 0; size -= warp) {
    const int threads = std::min(size, attributes_.maxThreadsPerBlock);
    if (const int active = threads * occupancy(threads, per_thread * threads).blocks_per_processor;
        active > most_active) {
      best = threads;
      most_active = active;
    }
  }
  if (best == 0) {
    fail<LimitExceeded>("cannot plan a launch with {} bytes of shared memory for each thread: a block has {}",
                        shared_bytes_per_thread, attributes_.maxDynamicSharedSizeBytes);
  }
  return best;
}

} // namespace cubrick
