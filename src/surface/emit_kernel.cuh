#pragma once

#include "surface/count_kernels.cuh"

#include <cubrick/cached_access.hpp>

#include <cub/warp/warp_scan.cuh>

// Each warp emits one group. Its lanes first hold a word each. They then list the words' cells, and
// later their edges, in a queue, and take those 32 at a time, so that every lane has work however the
// surface lies. Each store to the mesh is of 32 consecutive integers.
namespace cubrick::cuda {

// Scattered loads need room in L1 while they are in flight. On an H200, 32 warps that leave it 60 KiB
// are 10 to 17% faster than 40 warps that take all the shared memory.
constexpr std::uint32_t kEmitWarps = 2;
constexpr std::uint32_t kEmitBlocksPerProcessor = 16;
constexpr int kEmitSharedPercent = 80;
constexpr std::uint32_t kQueueLength = 256;

struct SharedWord {
  surface::CellVertices vertices;
  surface::EdgeRun spreads_lanes_over_banks;
};

/// A triangle that waits for its vertex numbers, packed so that finding one takes few instructions.
struct PendingTriangle {
  std::uint32_t packed;

  /// `owner` is the lane that holds its word.
  __device__ static PendingTriangle of(std::uint32_t owner, std::uint32_t bit, std::uint32_t edges) {
    constexpr std::uint32_t word_bytes = sizeof(SharedWord);
    return {(31 - bit) | (edges << 5) | ((owner * word_bytes) << 17)};
  }

  [[nodiscard]] __device__ std::uint32_t vertex(const SharedWord* words, std::uint32_t corner) const {
    const std::uint32_t edge_bytes = (packed >> (2 + 4 * corner)) & (15 * sizeof(surface::EdgeRun));
    const surface::EdgeRun run = *reinterpret_cast<const surface::EdgeRun*>(reinterpret_cast<const char*>(words) +
                                                                            ((packed >> 17) + edge_bytes));
    return run.vertex(packed);
  }
};

struct WarpStorage {
  SharedWord words[32];
  union {
    PendingTriangle triangles[surface::kMostCellTriangles * 32];
    float components[3 * 32];
  };
  /// Entries are bit + 32 * lane + 1024 * axis.
  std::uint16_t queue[kQueueLength];
};

/// The sum over the lanes before this one, and over all.
struct LaneSum {
  std::uint32_t before;
  std::uint32_t total;
};

__device__ __forceinline__ LaneSum sum_lanes(std::uint32_t value) {
  using Scan = cub::WarpScan<std::uint32_t>;
  Scan::TempStorage unused; // The scan is made of shuffles.
  LaneSum sum{};
  Scan(unused).ExclusiveSum(value, sum.before, sum.total);
  return sum;
}

/// Calls `visit(entry, count)` on all lanes for each batch of the set bits in their masks, ordered by
/// lane, mask and bit. The first `count` lanes get an entry of the batch, and the others repeat one.
template <int kMasks, class Visit>
__device__ __forceinline__ void for_each_batch(std::uint32_t (&masks)[kMasks], std::uint16_t* queue, Visit visit) {
  const std::uint32_t lane = threadIdx.x % 32;
  std::uint32_t own = 0;
#pragma unroll
  for (int mask = 0; mask < kMasks; ++mask) {
    own += count_bits(masks[mask]);
  }
  auto [position, left] = sum_lanes(own);
  while (left > 0) {
#pragma unroll
    for (int mask = 0; mask < kMasks; ++mask) {
      while (masks[mask] != 0 && position < kQueueLength) {
        queue[position++] = take_lowest_bit(masks[mask]) + 32 * lane + 1024 * mask;
      }
    }
    __syncwarp();
    const std::uint32_t queued = min(left, kQueueLength);
    for (std::uint32_t first = 0; first < queued; first += 32) {
      visit(std::uint32_t{queue[min(first + lane, queued - 1)]}, min(queued - first, 32U));
    }
    left -= queued;
    position -= kQueueLength;
  }
}

/// Stores the first `count` lanes' vectors. `out` is the lane's first component, and advances.
__device__ __forceinline__ void store_vectors(WarpStorage& storage, const Vec3f& vector, std::uint32_t count,
                                              float*& out) {
  const std::uint32_t lane = threadIdx.x % 32;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    storage.components[3 * lane + axis] = vector[axis];
  }
  __syncwarp();
#pragma unroll
  for (std::uint32_t round = 0; round < 3; ++round) {
    if (lane + 32 * round < 3 * count) {
      cubrick::store<Store::cs>(out + std::size_t{32} * round, storage.components[lane + 32 * round]);
    }
  }
  __syncwarp();
  out += std::size_t{3} * count;
}

/// Numbers and stores the pending triangles, one index to a lane. `out` is the lane's first, and advances.
__device__ __forceinline__ void store_triangles(const WarpStorage& storage, std::uint32_t count, bool mirrors,
                                                std::uint32_t*& out) {
  const std::uint32_t lane = threadIdx.x % 32;
  __syncwarp();
#pragma unroll
  for (std::uint32_t first = 0; first < 32 * surface::kMostCellTriangles && first < count; first += 32) {
    std::uint32_t vertices[3];
#pragma unroll
    for (std::uint32_t round = 0; round < 3; ++round) {
      const std::uint32_t index = lane + 32 * round;
      const PendingTriangle triangle =
          first + index / 3 < count ? storage.triangles[first + index / 3] : PendingTriangle{};
      vertices[round] = triangle.vertex(storage.words, (mirrors ? 2 * index : index) % 3);
    }
#pragma unroll
    for (std::uint32_t round = 0; round < 3; ++round) {
      if (first + (lane + 32 * round) / 3 < count) {
        cubrick::store<Store::cs>(out + (3 * first + 32 * round), vertices[round]);
      }
    }
  }
  __syncwarp();
  out += std::size_t{3} * count;
}

__device__ __forceinline__ void emit_triangles(WarpStorage& storage, const surface::Corners& own_corners,
                                               std::uint32_t cells, bool mirrors, std::uint32_t* out) {
  using namespace surface;
  std::uint32_t own_next_bits = 0; // Only the lowest bit of each next word matters, so one shuffle moves all four.
#pragma unroll
  for (int row = 0; row < 4; ++row) {
    own_next_bits |= (own_corners.next_words[row] & 1) << row;
  }
  std::uint32_t masks[] = {cells};
  for_each_batch(masks, storage.queue, [&](std::uint32_t entry, std::uint32_t count) {
    const std::uint32_t owner = entry / 32;
    const std::uint32_t bit = entry % 32;
    const std::uint32_t next_bits = __shfl_sync(~0U, own_next_bits, static_cast<int>(owner));
    Corners corners{};
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      corners.rows[row] = __shfl_sync(~0U, own_corners.rows[row], static_cast<int>(owner));
      corners.next_words[row] = next_bits >> row;
    }
    const CellCase cell = kCaseTable.cases[threadIdx.x % 32 < count ? corners.of_cell(bit) : 0].at(bit);
    const LaneSum triangles = sum_lanes(cell.count());
#pragma unroll
    for (std::uint32_t t = 0; t < kMostCellTriangles; ++t) {
      if (t < cell.count()) {
        storage.triangles[triangles.before + t] = PendingTriangle::of(owner, bit, cell.edges(t));
      }
    }
    store_triangles(storage, triangles.total, mirrors, out);
  });
}

template <bool kNormals, class T>
__device__ __forceinline__ void emit_vertices(WarpStorage& storage, const surface::VertexPlacer<T>& placer,
                                              const surface::WordOrigin& at, const Vec3<std::uint32_t>& crossing,
                                              float* positions, float* normals) {
  const std::int64_t offset = placer.offset(at);
  std::uint32_t masks[] = {crossing.x, crossing.y, crossing.z};
  for_each_batch(masks, storage.queue, [&](std::uint32_t entry, std::uint32_t count) {
    const auto owner = static_cast<int>(entry / 32); // A shuffle takes it modulo 32.
    const auto of_owner = [&](auto value) { return __shfl_sync(~0U, value, owner); };
    const surface::GridEdge edge = placer.edge_at({of_owner(at.x), of_owner(at.y), of_owner(at.z)}, of_owner(offset),
                                                  entry % 32, static_cast<int>(entry / 1024));
    Vec3f position{};
    Vec3f normal{};
    placer.template place<kNormals>(edge, position, normal);
    store_vectors(storage, position, count, positions);
    if constexpr (kNormals) {
      store_vectors(storage, normal, count, normals);
    }
  });
}

template <class T, bool kNormals>
__global__ void __launch_bounds__(32 * kEmitWarps, kNormals ? 12 : kEmitBlocksPerProcessor)
    emit_groups(const __grid_constant__ surface::Scratch scratch,
                const __grid_constant__ surface::VertexPlacer<T> placer, const Group* groups, std::uint32_t group_count,
                bool mirrors, const __grid_constant__ surface::MeshPart part) {
  using namespace surface;
  __shared__ WarpStorage block_storage[kEmitWarps];
  WarpStorage& storage = block_storage[threadIdx.x / 32];
  const std::uint32_t lane = threadIdx.x % 32;
  const std::uint32_t slot = blockIdx.x * kEmitWarps + threadIdx.x / 32;
  await_previous_kernel();
  if (slot >= group_count) {
    return;
  }
  const Group group = groups[slot];
  const std::uint32_t tile_index = group.first() / kTileWords;
  if (tile_index < part.begin.word / kTileWords || tile_index * kTileWords >= part.end.word) {
    return;
  }
  const Tile tile = scratch.tiles[tile_index];
  const ActiveWord active = scratch.active[min(group.first() + lane, scratch.grid.words - 1)];
  const std::uint32_t word = tile_index * kTileWords + active.word_in_tile();
  const WordOrigin at = scratch.grid.origin(word);

  const bool has_word = lane < group.most_words() && group.first() % kTileWords + lane < tile.active_words &&
                        word >= part.begin.word && word < part.end.word;
  const int first_lane = __ffs(static_cast<int>(__ballot_sync(~0U, has_word))) - 1;

  WordEdges edges{};
  Corners corners{};
  std::uint32_t cells = 0;
  if (has_word) {
    edges = scratch.edges[word];
    corners = Corners::load(scratch.inside, scratch.grid, word);
    cells = corners.mixed() & whole_cells(scratch, word, at);
    storage.words[lane].vertices.load(scratch, word, cells, part.index_shift());
  }
  const std::size_t first_triangle =
      tile.first_triangle - part.begin.triangle + __shfl_sync(~0U, active.first_triangle(), first_lane);
  const std::size_t first_vertex =
      tile.first_vertex - part.begin.vertex + __shfl_sync(~0U, edges.first_vertex, first_lane);

  emit_triangles(storage, corners, cells, mirrors,
                 reinterpret_cast<std::uint32_t*>(part.triangles + first_triangle) + lane);
  emit_vertices<kNormals>(storage, placer, at, edges.crossing,
                          reinterpret_cast<float*>(part.vertices + first_vertex) + lane,
                          kNormals ? reinterpret_cast<float*>(part.normals + first_vertex) + lane : nullptr);
}

} // namespace cubrick::cuda
