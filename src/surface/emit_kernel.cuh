#pragma once

#include "surface/count_kernels.cuh"

#include <cub/thread/thread_store.cuh>
#include <cub/warp/warp_scan.cuh>

// Each warp emits one group. Its lanes first hold a word each. They then list the words' cells, and
// later their edges, in a queue, and take those 32 at a time, so that every lane has work however the
// surface lies. Results pass through shared memory to reach the mesh as contiguous stores.
namespace cubrick::cuda {

constexpr std::uint32_t kEmitWarps = 4;
constexpr std::uint32_t kQueueLength = 256;

struct MeshPointers {
  std::uint32_t* positions;
  std::uint32_t* normals;
  std::uint32_t* triangles;
};

struct WarpStorage {
  surface::Corners corners[32];
  surface::CellVertices cell_vertices[32];
  /// The vertex numbers of each lane's cell, by edge and then lane, which avoids bank conflicts.
  std::uint32_t numbers[surface::kCellEdges * 32];
  std::uint32_t staged[3 * surface::kMostCellTriangles * 32];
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

/// Moves `count` staged integers, at most 32 * kRounds, to the mesh and advances `out`.
template <std::uint32_t kRounds>
__device__ __forceinline__ void flush(const std::uint32_t* staged, std::uint32_t count, std::uint32_t*& out) {
  const std::uint32_t lane = threadIdx.x % 32;
  __syncwarp();
#pragma unroll
  for (std::uint32_t round = 0; round < kRounds; ++round) {
    if (round % 3 == 0 && round > 0 && 32 * round >= count) {
      break;
    }
    if (lane + 32 * round < count) {
      cub::ThreadStore<cub::STORE_CS>(out + lane + 32 * round, staged[lane + 32 * round]);
    }
  }
  __syncwarp();
  out += count;
}

__device__ __forceinline__ void flush_vectors(WarpStorage& storage, const Vec3f& vector, std::uint32_t count,
                                              std::uint32_t*& out) {
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    storage.staged[3 * (threadIdx.x % 32) + axis] = __float_as_uint(vector[axis]);
  }
  flush<3>(storage.staged, 3 * count, out);
}

__device__ __forceinline__ void emit_triangles(WarpStorage& storage, std::uint32_t cells, bool mirrors,
                                               std::uint32_t* out) {
  using namespace surface;
  const std::uint32_t lane = threadIdx.x % 32;
  std::uint32_t masks[] = {cells};
  for_each_batch(masks, storage.queue, [&](std::uint32_t entry, std::uint32_t count) {
    const std::uint32_t owner = entry / 32;
    const std::uint32_t bit = entry % 32;
    const Corners corners = storage.corners[owner];
    const CellCase cell = kCaseTable.cases[lane < count ? corners.of_cell(bit) : 0];
    const CellVertices vertices = storage.cell_vertices[owner];
    std::uint32_t* numbers = storage.numbers + lane;
    vertices.number(bit, numbers, 32);

    const LaneSum triangles = sum_lanes(cell.count());
    std::uint32_t* first = storage.staged + 3 * triangles.before;
    std::uint32_t* second = first + (mirrors ? 2 : 1);
    std::uint32_t* third = first + (mirrors ? 1 : 2);
#pragma unroll
    for (std::uint32_t t = 0; t < kMostCellTriangles; ++t) {
      if (t >= cell.count()) {
        break;
      }
      const Triangle triangle{numbers[32 * cell.edge(t, 0)], numbers[32 * cell.edge(t, 1)],
                              numbers[32 * cell.edge(t, 2)]};
      first[3 * t] = triangle.x;
      second[3 * t] = triangle.y;
      third[3 * t] = triangle.z;
    }
    flush<3 * kMostCellTriangles>(storage.staged, 3 * triangles.total, out);
  });
}

template <bool kNormals, class T>
__device__ __forceinline__ void emit_vertices(WarpStorage& storage, const surface::VertexPlacer<T>& placer,
                                              const surface::WordOrigin& at, const Vec3<std::uint32_t>& crossing,
                                              std::uint32_t* positions, std::uint32_t* normals) {
  std::uint32_t masks[] = {crossing.x, crossing.y, crossing.z};
  for_each_batch(masks, storage.queue, [&](std::uint32_t entry, std::uint32_t count) {
    const auto owner = static_cast<int>(entry / 32); // A shuffle takes it modulo 32.
    const surface::GridEdge edge{{__shfl_sync(~0U, at.x, owner) + static_cast<std::int32_t>(entry % 32),
                                  __shfl_sync(~0U, at.y, owner), __shfl_sync(~0U, at.z, owner)},
                                 static_cast<int>(entry / 1024)};
    Vec3f position{};
    Vec3f normal{};
    placer.template place<kNormals>(edge, position, normal);
    flush_vectors(storage, position, count, positions);
    if constexpr (kNormals) {
      flush_vectors(storage, normal, count, normals);
    }
  });
}

template <class T, bool kNormals>
__global__ void __launch_bounds__(32 * kEmitWarps)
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
  std::uint32_t cells = 0;
  if (group % kTileGroups * 32 + lane < tile.active_words) {
    edges = scratch.edges[word];
    const Corners corners = Corners::load(scratch.inside, scratch.grid, word);
    storage.corners[lane] = corners;
    cells = corners.mixed() & whole_cells(scratch, word, at);
    if (cells != 0) {
      storage.cell_vertices[lane] = CellVertices::load(scratch, word, cells);
    }
  }
  const std::size_t first_triangle = tile.first_triangle + __shfl_sync(~0U, active.first_triangle(), 0);
  const std::size_t first_vertex = tile.first_vertex + __shfl_sync(~0U, edges.first_vertex, 0);

  emit_triangles(storage, cells, mirrors, mesh.triangles + 3 * first_triangle);
  emit_vertices<kNormals>(storage, placer, at, edges.crossing, mesh.positions + 3 * first_vertex,
                          kNormals ? mesh.normals + 3 * first_vertex : nullptr);
}

} // namespace cubrick::cuda
