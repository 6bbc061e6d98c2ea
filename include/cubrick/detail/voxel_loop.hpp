#pragma once

#include <cubrick/detail/parallel.hpp>
#include <cubrick/edit.hpp>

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
constexpr unsigned kEditThreads = 256;
constexpr unsigned kEditRowsInFlight = 4;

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

/// A thread takes the same aligned 16 bytes of several rows. A rule that ignores the old voxel loads nothing.
template <class T, class Rule>
__global__ void __launch_bounds__(kEditThreads)
    edit_chunks(std::byte* data, Index3 strides, Vec3<std::int32_t> size, Index3 origin, Rule rule) {
  constexpr int chunk_voxels = 16 / sizeof(T);
  const auto chunk = static_cast<int>(blockIdx.y * blockDim.x + threadIdx.x);
  const auto first_y = static_cast<int>(blockIdx.x * kEditRowsInFlight * blockDim.y + threadIdx.y);
  for (auto z = static_cast<int>(blockIdx.z); z < size.z; z += static_cast<int>(gridDim.z)) {
    T* rows[kEditRowsInFlight];
    int firsts[kEditRowsInFlight];
    bool is_full[kEditRowsInFlight];
    uint4 loaded[kEditRowsInFlight];
#pragma unroll
    for (unsigned i = 0; i < kEditRowsInFlight; ++i) {
      const int y = first_y + static_cast<int>(i * blockDim.y);
      rows[i] = reinterpret_cast<T*>(data + y * strides.y + z * strides.z);
      firsts[i] = chunk * chunk_voxels - static_cast<int>(reinterpret_cast<std::uintptr_t>(rows[i]) % 16 / sizeof(T));
      is_full[i] = y < size.y && firsts[i] >= 0 && firsts[i] + chunk_voxels <= size.x;
      loaded[i] = is_full[i] ? *reinterpret_cast<const uint4*>(rows[i] + firsts[i]) : uint4{};
    }
#pragma unroll
    for (unsigned i = 0; i < kEditRowsInFlight; ++i) {
      const int y = first_y + static_cast<int>(i * blockDim.y);
      if (is_full[i]) {
        *reinterpret_cast<uint4*>(rows[i] + firsts[i]) =
            edit_chunk<T>(rule, loaded[i], origin + Index3{firsts[i], y, z});
      } else if (y < size.y) {
#pragma unroll 1
        for (int x = max(firsts[i], 0); x < min(firsts[i] + chunk_voxels, size.x); ++x) {
          rows[i][x] = rule(rows[i][x], origin + Index3{x, y, z});
        }
      }
    }
  }
}

template <class T, class Rule>
void queue_edit(Stream stream, const MutableVolumeView& rows, const Index3& origin, const Rule& rule) {
  constexpr unsigned most_layers = 65535;
  const auto size = rows.info.size.as<unsigned>();
  const bool aligned = (reinterpret_cast<std::intptr_t>(rows.data) | rows.strides.y | rows.strides.z) % 16 == 0;
  const unsigned chunks = (size.x * sizeof(T) + (aligned ? 15 : 30)) / 16;
  const unsigned across = chunks >= 4 * kEditThreads ? kEditThreads : std::min(std::bit_ceil(chunks), 32U);
  const unsigned block_rows = kEditThreads / across * kEditRowsInFlight;
  const dim3 grid((size.y + block_rows - 1) / block_rows, (chunks + across - 1) / across,
                  std::min(size.z, most_layers));
  edit_chunks<T><<<grid, dim3(across, kEditThreads / across), 0, stream>>>(
      rows.data, rows.strides, rows.info.size.as<std::int32_t>(), origin, rule);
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
    queue_edit<T>(context.stream(), rows, origin, rule);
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
