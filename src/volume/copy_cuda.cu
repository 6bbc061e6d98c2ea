#include "device/backend_cuda.hpp"
#include "volume/access.hpp"
#include "volume/copy.hpp"

#include <algorithm>

namespace cubrick::cuda {
namespace {

constexpr int kThreads = 256;

/// Boxes travel as a kernel argument, which saves an upload.
struct BoxBatch {
  static constexpr std::size_t kCapacity = 64;
  Box boxes[kCapacity];
};

/// Rows are copied as runs of contiguous bytes: one for the row if both views allow, else one a voxel.
struct CopyLayout {
  const std::byte* source;
  std::byte* target;
  Index3 source_strides;
  Index3 target_strides;
  std::int64_t voxel_bytes;
  bool whole_rows;
};

/// blockIdx.y picks the box, threadIdx.y a row of it, and threadIdx.x a unit of the row.
template <class Unit>
__global__ void __launch_bounds__(kThreads) copy_rows(CopyLayout layout, const __grid_constant__ BoxBatch batch) {
  const Box& box = batch.boxes[blockIdx.y];
  const auto row_bytes = static_cast<std::uint32_t>(box.size.x * layout.voxel_bytes);
  const auto voxel_bytes = static_cast<std::uint32_t>(layout.voxel_bytes);
  for (std::int64_t row = std::int64_t{blockIdx.x} * blockDim.y + threadIdx.y; row < box.size.y * box.size.z;
       row += std::int64_t{gridDim.x} * blockDim.y) {
    const Index3 start{box.origin.x, box.origin.y + row % box.size.y, box.origin.z + row / box.size.y};
    const std::byte* from = layout.source + dot(start, layout.source_strides);
    std::byte* to = layout.target + dot(start, layout.target_strides);
    for (std::uint32_t byte = threadIdx.x * sizeof(Unit); byte < row_bytes; byte += blockDim.x * sizeof(Unit)) {
      const std::int64_t x = layout.whole_rows ? 0 : byte / voxel_bytes;
      const std::int64_t within = byte - x * voxel_bytes;
      *reinterpret_cast<Unit*>(to + x * layout.target_strides.x + within) =
          *reinterpret_cast<const Unit*>(from + x * layout.source_strides.x + within);
    }
  }
}

/// The widest load that every run's start and length allow.
std::int64_t widest_unit(const CopyLayout& layout, std::span<const Box> boxes) {
  std::int64_t bits = 16 | reinterpret_cast<std::intptr_t>(layout.source) |
                      reinterpret_cast<std::intptr_t>(layout.target) | layout.source_strides.y |
                      layout.source_strides.z | layout.target_strides.y | layout.target_strides.z;
  if (!layout.whole_rows) {
    bits |= layout.voxel_bytes | layout.source_strides.x | layout.target_strides.x;
  }
  for (const Box& box : boxes) {
    bits |= (box.origin.x | box.size.x) * layout.voxel_bytes;
  }
  return bits & -bits;
}

auto kernel_for(std::int64_t unit) {
  switch (unit) {
  case 16: return copy_rows<uint4>;
  case 8: return copy_rows<std::uint64_t>;
  case 4: return copy_rows<std::uint32_t>;
  case 2: return copy_rows<std::uint16_t>;
  default: return copy_rows<std::uint8_t>;
  }
}

void launch_batch(const CopyLayout& layout, std::span<const Box> boxes, Stream stream) {
  constexpr std::int64_t most_blocks = 1 << 20;
  const std::int64_t unit = widest_unit(layout, boxes);
  const Index3 size = std::ranges::max(boxes, {}, [](const Box& box) { return product(box.size); }).size;
  const auto row_threads = static_cast<unsigned>(
      std::bit_ceil(static_cast<std::uint64_t>(std::min<std::int64_t>(size.x * layout.voxel_bytes / unit, 32))));
  const dim3 block(row_threads, kThreads / row_threads);
  const dim3 grid(std::min(divide_up<std::int64_t>(size.y * size.z, block.y), most_blocks), boxes.size());
  BoxBatch batch{};
  std::ranges::copy(boxes, batch.boxes);
  kernel_for(unit)<<<grid, block, 0, stream>>>(layout, batch);
  check(cudaGetLastError(), "start a copy on the GPU");
}

} // namespace

void copy_boxes(const Context& context, const VolumeView& source, const MutableVolumeView& target,
                std::span<const Box> boxes) {
  const CudaBackend::Turn turn(backend_of(context));
  const std::int64_t step = voxel_bytes(source.info.type);
  const CopyLayout layout{source.data,    target.data, source.strides,
                          target.strides, step,        source.strides.x == step && target.strides.x == step};
  for (std::size_t first = 0; first < boxes.size(); first += BoxBatch::kCapacity) {
    launch_batch(layout, boxes.subspan(first, std::min(BoxBatch::kCapacity, boxes.size() - first)), context.stream());
  }
}

} // namespace cubrick::cuda
