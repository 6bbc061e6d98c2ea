#include "volume/brick_ranges.hpp"

#include <cubrick/launch.cuh>

#include <cub/block/block_reduce.cuh>

#include <numeric>

namespace cubrick::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kEdge = BrickGrid::kEdge;
/// Several blocks share a brick, so that a commit of just one is not left to one multiprocessor.
constexpr int kBlocksEach = 8;

/// A thread takes one x of every fourth row.
template <class T>
__global__ void __launch_bounds__(kThreads) reduce_bricks(Voxels<T> voxels, const Box* bricks, ValueRange* partial) {
  const Box brick = bricks[blockIdx.x / kBlocksEach];
  const Vec3<int> size = brick.size.as<int>();
  const auto x = static_cast<int>(threadIdx.x % kEdge);
  Columns<T, 1> column;
  for (auto z = static_cast<int>(blockIdx.x % kBlocksEach); z < size.z && x < size.x; z += kBlocksEach) {
    const std::byte* start = voxels.address(brick.origin + Index3{x, 0, z});
#pragma unroll
    for (int y = 0; y < kEdge; y += kThreads / kEdge) { // A short brick repeats its last row, which needs no branch.
      column.add(
          0, Voxels<T>::load(start + min(y + static_cast<int>(threadIdx.x) / kEdge, size.y - 1) * voxels.strides.y));
    }
  }
  using Reduce = cub::BlockReduce<ValueRange, kThreads>;
  __shared__ Reduce::TempStorage storage;
  const ValueRange all =
      Reduce(storage).Reduce(column.range(), [](const ValueRange& a, const ValueRange& b) { return merged(a, b); });
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = all;
  }
}

} // namespace

std::vector<ValueRange> find_ranges(const Context& context, const VolumeView& volume, std::span<const Box> bricks) {
  const Buffer<Box> boxes(context, bricks);
  Buffer<ValueRange> partial(context, bricks.size() * kBlocksEach);
  with_voxel_type(volume.info.type, [&]<class T>(T) {
    launch(context, reduce_bricks<T>, {static_cast<unsigned>(partial.size()), kThreads},
           Voxels<T>{volume.data, volume.strides}, boxes.data(), partial.data());
  });
  const std::vector<ValueRange> parts = partial.to_host();
  std::vector<ValueRange> ranges;
  for (auto first = parts.begin(); first != parts.end(); first += kBlocksEach) {
    ranges.push_back(std::accumulate(first, first + kBlocksEach, *first, merged));
  }
  return ranges;
}

} // namespace cubrick::cuda
