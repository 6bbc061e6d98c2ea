#pragma once

#include <cubrick/detail/bits.hpp>
#include <cubrick/detail/parallel.hpp>
#include <cubrick/edit.hpp>

#ifdef __CUDACC__
#include <cubrick/launch.cuh>
#endif

#include <algorithm>
#include <bit>
#include <cstring>

// How edits visit voxels. It is in a header so that the user's functions compile into it.
namespace cubrick::detail {

/// Gets aligned voxels without gaps along x, on the current device of `context`, and the index of the first.
using EditRows = std::function<void(const Context& context, const MutableVolumeView& rows, const Index3& origin)>;

enum class RunsOn : std::uint8_t { cpu, any_device };

/// Marks `touched`, brings `box` of the whole to `edit`, in one piece if it can, and waits.
void run_edit(const Context& context, const EditTarget& target, const Box& box, std::span<const Box> touched,
              RunsOn runs_on, const EditRows& edit);

#ifdef __CUDACC__
constexpr int kEditWarps = 8;
constexpr int kEditRowsInFlight = 4;
/// Memory is written in sectors of this many bytes.
constexpr int kSector = 32;

template <class T, class Rule> __device__ uint4 edit_chunk(const Rule& rule, uint4 chunk, const Index3& first) {
  if constexpr (requires { rule.on_four_bytes(chunk.x); }) {
    return {rule.on_four_bytes(chunk.x), rule.on_four_bytes(chunk.y), rule.on_four_bytes(chunk.z),
            rule.on_four_bytes(chunk.w)};
  } else {
    T voxels[16 / sizeof(T)];
    std::memcpy(voxels, &chunk, sizeof chunk);
#pragma unroll
    for (int x = 0; x < static_cast<int>(16 / sizeof(T)); ++x) {
      voxels[x] = rule(voxels[x], first + Index3{x, 0, 0});
    }
    std::memcpy(&chunk, voxels, sizeof chunk);
    return chunk;
  }
}

/// The rows of one warp.
template <class T> struct WarpRows {
  std::byte* first;
  std::int64_t step;
  /// It may be more than the warp takes, or negative.
  int count;
  int row_bytes;
  Index3 origin;

  /// The bytes of a row before its first whole sector.
  [[nodiscard]] __device__ int head_of(int row) const {
    return static_cast<int>(-reinterpret_cast<std::uintptr_t>(first + row * step) % kSector);
  }
  [[nodiscard]] __device__ Index3 index_of(int row, int byte) const {
    return origin + Index3{byte / static_cast<int>(sizeof(T)), row, 0};
  }

  /// Each thread takes the 16 bytes at `along` in each row's whole sectors. A rule that ignores them loads none.
  template <class Rule> __device__ void edit_whole_sectors(int along, const Rule& rule) const {
    const auto has_chunk = [&](int row) { return row < count && head_of(row) + (along | (kSector - 1)) < row_bytes; };
    const auto chunk_of = [&](int row) {
      return reinterpret_cast<uint4*>(first + row * step + (head_of(row) + along));
    };
    uint4 chunks[kEditRowsInFlight];
#pragma unroll
    for (int row = 0; row < kEditRowsInFlight; ++row) {
      chunks[row] = has_chunk(row) ? *chunk_of(row) : uint4{};
    }
#pragma unroll
    for (int row = 0; row < kEditRowsInFlight; ++row) {
      if (has_chunk(row)) {
        *chunk_of(row) = edit_chunk<T>(rule, chunks[row], index_of(row, head_of(row) + along));
      }
    }
  }

  /// Each lane takes a voxel of the part sectors at both ends of each row.
  template <class Rule> __device__ void edit_ends(int lane, const Rule& rule) const {
    const auto byte_of = [&](int end) { // Or -1 if the lane has none there.
      const int head = min(head_of(end / 2), row_bytes);
      const int byte = (end % 2 == 0 ? 0 : head + ((row_bytes - head) & -kSector)) + lane * static_cast<int>(sizeof(T));
      return end / 2 < count && byte < (end % 2 == 0 ? head : row_bytes) ? byte : -1;
    };
    const auto voxel_of = [&](int end) { return reinterpret_cast<T*>(first + end / 2 * step + byte_of(end)); };
    T voxels[2 * kEditRowsInFlight];
#pragma unroll
    for (int end = 0; end < 2 * kEditRowsInFlight; ++end) {
      voxels[end] = byte_of(end) >= 0 ? *voxel_of(end) : T{};
    }
#pragma unroll
    for (int end = 0; end < 2 * kEditRowsInFlight; ++end) {
      if (byte_of(end) >= 0) {
        *voxel_of(end) = rule(voxels[end], index_of(end / 2, byte_of(end)));
      }
    }
  }
};

/// A block takes 512 bytes of 32 rows, or their ends.
template <class T, bool kEnds, class Rule>
__global__ void __launch_bounds__(32 * kEditWarps)
    edit_sectors(std::byte* data, Index3 strides, Vec3<int> size, Index3 origin, unsigned columns, Rule rule) {
  [[maybe_unused]] const auto column_start = static_cast<int>(blockIdx.x % columns * 512);
  const auto y = static_cast<int>((blockIdx.x / columns * kEditWarps + threadIdx.y) * kEditRowsInFlight);
  const auto lane = static_cast<int>(threadIdx.x);
  const WarpRows<T> rows{data + y * strides.y + blockIdx.y * strides.z, strides.y, size.y - y,
                         size.x * static_cast<int>(sizeof(T)), origin + Index3{0, y, blockIdx.y}};
  if constexpr (kEnds) {
    rows.edit_ends(lane, rule);
  } else {
    rows.edit_whole_sectors(column_start + 16 * lane, rule);
  }
}

template <class T, class Rule>
void queue_edit(const Context& context, const MutableVolumeView& rows, const Index3& origin, const Rule& rule) {
  constexpr std::int64_t most_layers = 65535;
  constexpr unsigned block_rows = kEditWarps * kEditRowsInFlight;
  const auto size = rows.info.size.as<unsigned>();
  const unsigned row_bytes = size.x * sizeof(T);
  const bool has_ends =
      (reinterpret_cast<std::intptr_t>(rows.data) | rows.strides.y | rows.strides.z | row_bytes) % kSector != 0;
  const auto queue = [&](auto kernel, unsigned columns) {
    for (std::int64_t z = 0; z < size.z; z += most_layers) {
      const dim3 grid((size.y + block_rows - 1) / block_rows * columns, std::min(size.z - z, most_layers));
      launch(context, kernel, {grid, dim3(32, kEditWarps)}, rows.data + z * rows.strides.z, rows.strides,
             size.as<int>(), origin + Index3{0, 0, z}, columns, rule);
    }
  };
  queue(edit_sectors<T, false, Rule>, (row_bytes + 511) / 512);
  if (has_ends) { // Memory reads a sector to write part of it, which among a stream of writes takes three times as
                  // long.
    queue(edit_sectors<T, true, Rule>, 1);
  }
}

constexpr RunsOn kCompiledFor = RunsOn::any_device;
#else
constexpr RunsOn kCompiledFor = RunsOn::cpu;
#endif

/// Replaces each voxel with `rule(voxel, index)`. The arguments are those of EditRows.
/// The last parameter keeps apart what nvcc and the host compiler make of it.
template <class T, class Rule, RunsOn = kCompiledFor>
void edit_rows([[maybe_unused]] const Context& context, const MutableVolumeView& rows, const Index3& origin,
               const Rule& rule) {
#ifdef __CUDACC__
  if (context.device().is_cuda()) {
    queue_edit<T>(context, rows, origin, rule);
    return;
  }
#endif
  constexpr std::int64_t voxels_per_task = 1 << 16;
  const Index3 size = rows.info.size;
  in_parallel(size.y * size.z, voxels_per_task / size.x + 1, [&](std::int64_t first, std::int64_t end) {
    // Copies, since a store through a byte pointer could change the originals, and that would stop vectorising.
    const Rule local = rule;
    const std::int64_t length = size.x;
    for (std::int64_t row = first; row < end; ++row) {
      const Index3 start{0, row % size.y, row / size.y};
      const Index3 index = origin + start;
      T* voxels = reinterpret_cast<T*>(rows.data + dot(start, rows.strides));
      for (std::int64_t x = 0; x < length; ++x) {
        voxels[x] = local(voxels[x], Index3{index.x + x, index.y, index.z});
      }
    }
  });
}

} // namespace cubrick::detail
