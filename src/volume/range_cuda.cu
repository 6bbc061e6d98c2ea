#include "volume/range.hpp"

#include <cubrick/buffer.hpp>
#include <cubrick/launch.cuh>

#include <cub/block/block_reduce.cuh>

namespace cubrick::cuda {
namespace {

constexpr int kThreads = 256;
constexpr std::int64_t kWarps = kThreads / 32;
constexpr int kBlocks = kExtremesScratchBytes / sizeof(Extremes<double>);

/// Each warp takes whole rows, and each block leaves one partial result.
template <class T>
__global__ void __launch_bounds__(kThreads) reduce_rows(Voxels<T> voxels, Index3 size, Extremes<double>* partial) {
  Extremes<T> found;
  for (std::int64_t row = blockIdx.x * kWarps + threadIdx.x / 32; row < size.y * size.z; row += kBlocks * kWarps) {
    const std::byte* start = voxels.address({0, row % size.y, row / size.y});
#pragma unroll 8
    for (std::int64_t x = threadIdx.x % 32; x < size.x; x += 32) {
      found.add(Voxels<T>::load(start + x * voxels.strides.x));
    }
  }
  using Reduce = cub::BlockReduce<Extremes<double>, kThreads>;
  __shared__ Reduce::TempStorage storage;
  const Extremes<double> all = Reduce(storage).Reduce(Extremes<double>{}.merged(found),
                                                      [](const auto& a, const auto& b) { return a.merged(b); });
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = all;
  }
}

} // namespace

Extremes<double> find_extremes(const Context& context, const VolumeView& volume) {
  Buffer<Extremes<double>> partial(context, kBlocks);
  with_voxel_type(volume.info.type, [&]<class T>(T) {
    launch(context, reduce_rows<T>, {kBlocks, kThreads}, Voxels<T>{volume.data, volume.strides}, volume.info.size,
           partial.data());
  });
  Extremes<double> all;
  for (const Extremes<double>& part : partial.to_host()) {
    all = all.merged(part);
  }
  return all;
}

} // namespace cubrick::cuda
