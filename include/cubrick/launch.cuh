#pragma once

#include <cubrick/check.cuh>
#include <cubrick/context.hpp>

#include <array>
#include <tuple>

namespace cubrick {

struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  /// Dynamic shared memory for each block, up to all that the GPU has.
  std::size_t shared_bytes = 0;
};

namespace detail {
void launch(const Context& context, const void* kernel, const LaunchShape& shape, void** arguments);
}

/// Queues a kernel on the context's GPU and stream. Throws DeviceError if it cannot start. No blocks is no error.
template <class... Parameters>
void launch(const Context& context, void (*kernel)(Parameters...), const LaunchShape& shape,
            std::type_identity_t<Parameters>... arguments) {
  std::array<void*, sizeof...(Parameters)> addresses{const_cast<void*>(static_cast<const void*>(&arguments))...};
  detail::launch(context, reinterpret_cast<const void*>(kernel), shape, addresses.data());
}

/// How a multiprocessor hands out its resources.
struct AllocationRules {
  /// A warp's registers come in multiples of this, and a block's shared memory in multiples of the next.
  int register_unit;
  int shared_unit;
  /// Each has its own share of the registers.
  int sub_partitions;
  /// So the warps that the registers allow come in multiples of this.
  int warp_multiple;
  int most_blocks;
};

/// Throws InvalidArgument for the CPU.
[[nodiscard]] AllocationRules allocation_rules(Device gpu);

/// The resources that leave no room for one more block. Several may at once.
struct LaunchLimits {
  bool warps = false;
  bool registers = false;
  bool shared_memory = false;
  bool blocks = false;
  /// What the others would allow is more than the runtime does, as with many barriers.
  bool other = false;
};

struct Occupancy {
  /// The blocks that are active at once. Zero if such a block cannot start.
  int blocks_per_processor = 0;
  int blocks_per_device = 0;
  /// The share of a multiprocessor's warps that they take.
  double fraction = 0;
  /// What a block is given, after rounding.
  int registers_per_block = 0;
  std::size_t shared_bytes_per_block = 0;
  LaunchLimits limited_by;
};

/// Answers what a kernel needs on a GPU, and how much of it runs at once under launch().
class LaunchPlanner {
public:
  template <class... Parameters>
  LaunchPlanner(const Context& context, void (*kernel)(Parameters...))
      : LaunchPlanner(context.device(), reinterpret_cast<const void*>(kernel)) {}

  [[nodiscard]] const cudaFuncAttributes& attributes() const { return attributes_; }
  [[nodiscard]] int registers_per_thread() const { return attributes_.numRegs; }
  /// For blocks of `threads` with this much dynamic shared memory each.
  [[nodiscard]] Occupancy occupancy(int threads, std::size_t shared_bytes = 0) const;
  /// The largest block with the highest occupancy. Throws LimitExceeded if no block fits.
  [[nodiscard]] int best_block_size(std::size_t shared_bytes_per_thread = 0) const;

private:
  LaunchPlanner(Device gpu, const void* kernel);

  Device gpu_;
  const void* kernel_;
  cudaFuncAttributes attributes_{};
  cudaDeviceProp properties_{};
};

} // namespace cubrick
