#pragma once

#include "surface/count_kernels.cuh"

#include <cub/thread/thread_store.cuh>
#include <cub/warp/warp_scan.cuh>

// Each warp emits one group. Its lanes first hold a word each. They then list the words' cells, and
// later their edges, in a queue, and take those 32 at a time, so that every lane has work however the
// surface lies. Each store to the mesh is of 32 consecutive integers.
namespace cubrick::cuda {

constexpr std::uint32_t kEmitWarps = 4;
/// As many as the shared memory allows.
constexpr std::uint32_t kEmitBlocksPerProcessor = 10;
constexpr std::uint32_t kQueueLength = 256;

struct MeshPointers {
  float* positions;
  float* normals;
  std::uint32_t* triangles;
};

/// A triangle that waits for its vertex numbers.
struct PendingTriangle {
  std::uint32_t packed;

  __device__ static PendingTriangle of(std::uint32_t owner, std::uint32_t bit, std::uint32_t edges) {
    return {(31 - bit) | (edges << 5) | (owner << 17)};
  }
  /// The lane that holds its word.
  [[nodiscard]] __device__ std::uint32_t owner() const { return packed >> 17; }
  [[nodiscard]] __device__ std::uint32_t cells_after() const { return packed & 31; }
  [[nodiscard]] __device__ std::uint32_t edge(std::uint32_t corner) const { return (packed >> (5 + 4 * corner)) & 15; }
};

struct WarpStorage {
  struct {
    surface::CellVertices vertices;
    surface::EdgeRun spreads_lanes_over_banks;
  } words[32];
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

/// Stores the first `count` lanes' vectors and advances `out`.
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
      cub::ThreadStore<cub::STORE_CS>(out + lane + 32 * round, storage.components[lane + 32 * round]);
    }
  }
  __syncwarp();
  out += 3 * count;
}

/// Numbers and stores the pending triangles, one index to a lane, and advances `out`.
__device__ __forceinline__ void store_triangles(const WarpStorage& storage, std::uint32_t count, bool mirrors,
                                                std::uint32_t*& out) {
  __syncwarp();
  for (std::uint32_t first = 0; first < count; first += 32) {
    std::uint32_t vertices[3];
#pragma unroll
    for (std::uint32_t round = 0; round < 3; ++round) {
      const std::uint32_t index = threadIdx.x % 32 + 32 * round;
      const PendingTriangle triangle = storage.triangles[min(first + index / 3, count - 1)];
      const std::uint32_t edge = triangle.edge((mirrors ? 2 * index : index) % 3);
      const surface::EdgeRun run = storage.words[triangle.owner()].vertices.edges[edge];
      vertices[round] = run.vertex(triangle.cells_after());
    }
#pragma unroll
    for (std::uint32_t round = 0; round < 3; ++round) {
      const std::uint32_t index = threadIdx.x % 32 + 32 * round;
      if (first + index / 3 < count) {
        cub::ThreadStore<cub::STORE_CS>(out + 3 * first + index, vertices[round]);
      }
    }
  }
  __syncwarp();
  out += 3 * count;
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
  std::uint32_t masks[] = {crossing.x, crossing.y, crossing.z};
  for_each_batch(masks, storage.queue, [&](std::uint32_t entry, std::uint32_t count) {
    const auto owner = static_cast<int>(entry / 32); // A shuffle takes it modulo 32.
    const surface::GridEdge edge{{__shfl_sync(~0U, at.x, owner) + static_cast<std::int32_t>(entry % 32),
                                  __shfl_sync(~0U, at.y, owner), __shfl_sync(~0U, at.z, owner)},
                                 static_cast<int>(entry / 1024)};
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
__global__ void __launch_bounds__(32 * kEmitWarps, kNormals ? 7 : kEmitBlocksPerProcessor)
    emit_groups(const __grid_constant__ surface::Scratch scratch,
                const __grid_constant__ surface::VertexPlacer<T> placer, const std::uint32_t* groups,
                std::uint32_t group_count, bool mirrors, MeshPointers mesh) {
  using namespace surface;
  __shared__ WarpStorage block_storage[kEmitWarps];
  WarpStorage& storage = block_storage[threadIdx.x / 32];
  const std::uint32_t lane = threadIdx.x % 32;
  const std::uint32_t slot = blockIdx.x * kEmitWarps + threadIdx.x / 32;
  if (slot >= group_count) {
    return;
  }
  const std::uint32_t group = groups[slot];
  const Tile tile = scratch.tiles[group / kTileGroups];
  const std::uint32_t listed = min(group * 32 + lane, scratch.grid.words - 1);
  const ActiveWord active = scratch.active[listed];
  const std::uint32_t word = group / kTileGroups * kTileWords + active.word_in_tile();
  const WordOrigin at = scratch.grid.origin(word);

  WordEdges edges{};
  Corners corners{};
  std::uint32_t cells = 0;
  if (group % kTileGroups * 32 + lane < tile.active_words) {
    edges = scratch.edges[word];
    corners = Corners::load(scratch.inside, scratch.grid, word);
    cells = corners.mixed() & whole_cells(scratch, word, at);
    storage.words[lane].vertices.load(scratch, word, cells);
  }
  const std::size_t first_triangle = tile.first_triangle + __shfl_sync(~0U, active.first_triangle(), 0);
  const std::size_t first_vertex = tile.first_vertex + __shfl_sync(~0U, edges.first_vertex, 0);

  emit_triangles(storage, corners, cells, mirrors, mesh.triangles + 3 * first_triangle);
  emit_vertices<kNormals>(storage, placer, at, edges.crossing, mesh.positions + 3 * first_vertex,
                          kNormals ? mesh.normals + 3 * first_vertex : nullptr);
}

} // namespace cubrick::cuda
