#include "volume/brick_ranges.hpp"

#include <tbb/parallel_for.h>

namespace cubrick {
namespace {

template <class T> ValueRange range_of(const VolumeView& brick) {
  const Index3 size = brick.info.size;
  Columns<T, BrickGrid::kEdge> columns;
  for (std::int64_t z = 0; z < size.z; ++z) {
    for (std::int64_t y = 0; y < size.y; ++y) {
      const auto* row = reinterpret_cast<const T*>(brick.data + dot({0, y, z}, brick.strides));
      __builtin_prefetch(brick.data + dot({0, y, std::min(z + 1, size.z - 1)}, brick.strides)); // Rows are far apart.
      for (int x = 0; x < size.x; ++x) {
        columns.add(x, row[x]);
      }
    }
  }
  return columns.range();
}

} // namespace

void find_brick_ranges(const Context& context, const VolumeView& volume, std::span<const std::size_t> bricks,
                       std::span<ValueRange> ranges) {
  const BrickGrid grid(volume.info.size);
  if (!context.device().is_cuda()) {
    tbb::parallel_for(std::size_t{0}, bricks.size(), [&](std::size_t index) {
      const VolumeView brick = volume.cropped(grid.box(bricks[index]));
      ranges[bricks[index]] = with_voxel_type(volume.info.type, [&]<class T>(T) { return range_of<T>(brick); });
    });
    return;
  }
  std::vector<Box> boxes;
  boxes.reserve(bricks.size());
  for (const std::size_t brick : bricks) {
    boxes.push_back(grid.box(brick));
  }
  std::vector<ValueRange> found(bricks.size(), kAnyValue);
  try {
    found = boxes.empty() ? found : cuda::find_ranges(context, volume, boxes);
  } catch (const OutOfMemory&) { // NOLINT(bugprone-empty-catch): readers then read those bricks
  }
  for (std::size_t index = 0; index < bricks.size(); ++index) {
    ranges[bricks[index]] = found[index];
  }
}

} // namespace cubrick
