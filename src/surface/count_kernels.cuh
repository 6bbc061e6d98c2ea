#pragma once

#include "device/launch.cuh"
#include "surface/case_table.hpp"
#include "surface/passes.hpp"

#include <cub/block/block_scan.cuh>

// Part of passes_cuda.cu.
namespace cubrick::cuda {

__device__ const surface::CaseTable kCaseTable = surface::derive_case_table();

/// A group is a run of a tile's active words: the work of one warp when emitting. It has 32 words, or
/// fewer where the surface lies flat along x, since one long group would hold up the whole kernel.
struct Group {
  static constexpr std::uint32_t kUsualMostVertices = 192;
  static constexpr std::uint32_t kFewestWords = 4;
  static constexpr std::uint32_t kMostInTile = surface::kTileWords / kFewestWords;
  /// A multiple of kFewestWords, which leaves two bits for how often the length was halved.
  std::uint32_t packed;

  __device__ static Group of(std::uint32_t tile, std::uint32_t index, std::uint32_t halvings) {
    return {tile * surface::kTileWords + index * (32 >> halvings) + halvings};
  }
  /// Its start in Scratch::active.
  [[nodiscard]] __device__ std::uint32_t first() const { return packed & ~3U; }
  [[nodiscard]] __device__ std::uint32_t most_words() const { return 32 >> (packed & 3); }
};

constexpr std::uint32_t kCountThreads = 128;
constexpr std::uint32_t kScanThreads = 512;

/// A tile's vertices and triangles.
using TileTotal = uint2;

/// Three counts in one integer, so that one scan adds them all.
struct TileCounts {
  static constexpr int kBits = 21;
  std::uint64_t packed;

  __device__ static TileCounts of(const surface::WordCount& word) {
    const std::uint64_t counts = word.edges.count() | (std::uint64_t{word.triangles} << kBits);
    return {counts | (counts != 0 ? std::uint64_t{1} << (2 * kBits) : 0)};
  }
  [[nodiscard]] __device__ std::uint32_t vertices() const { return field(0); }
  [[nodiscard]] __device__ std::uint32_t triangles() const { return field(1); }
  [[nodiscard]] __device__ std::uint32_t active_words() const { return field(2); }

private:
  [[nodiscard]] __device__ std::uint32_t field(int index) const {
    return static_cast<std::uint32_t>(packed >> (index * kBits)) & ((1U << kBits) - 1);
  }
};

/// Lists, in order, the tile's words that may be active, and returns how many there are.
__device__ inline std::uint32_t list_candidates(const surface::Scratch& scratch, std::uint32_t first_word,
                                                std::uint16_t* candidates) {
  using namespace surface;
  constexpr std::uint32_t rounds = kTileWords / kCountThreads;
  constexpr std::uint32_t warps = kCountThreads / 32;
  __shared__ std::uint32_t warp_counts[warps];
  const std::uint32_t lane = threadIdx.x % 32;
  const std::uint32_t warp = threadIdx.x / 32;
  const std::uint32_t own_first = warp * rounds * 32 + lane;

  // Over the four rows of a cell. The extra round is for the last lane's next word.
  std::uint32_t any[rounds + 1];
  std::uint32_t all[rounds + 1];
  std::uint32_t lowest_bits = 0;
#pragma unroll
  for (std::uint32_t round = 0; round <= rounds; ++round) {
    any[round] = 0;
    all[round] = ~0U;
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      const std::uint32_t* words = scratch.inside + first_word + own_first + scratch.grid.row_step(row);
      const std::uint32_t bits = round < rounds || lane == 0 ? words[std::size_t{32} * round] : 0;
      any[round] |= bits;
      all[round] &= bits;
    }
    lowest_bits |= ((any[round] & 1) | ((all[round] & 1) << 1)) << (2 * round);
  }
  const std::uint32_t next = __shfl_sync(~0U, lane == 0 ? lowest_bits >> 2 : lowest_bits, static_cast<int>(lane + 1));

  bool mixed[rounds];
  std::uint32_t votes[rounds];
  std::uint32_t in_warp = 0;
#pragma unroll
  for (std::uint32_t round = 0; round < rounds; ++round) {
    const bool some_inside = (any[round] | (next & (1U << (2 * round)))) != 0;
    const bool some_outside = (~all[round] | (~next & (2U << (2 * round)))) != 0;
    mixed[round] = some_inside && some_outside && first_word + own_first + 32 * round < scratch.grid.words;
    votes[round] = __ballot_sync(~0U, mixed[round]);
    in_warp += count_bits(votes[round]);
  }
  if (lane == 0) {
    warp_counts[warp] = in_warp;
  }
  __syncthreads();

  std::uint32_t position = 0;
  std::uint32_t total = 0;
#pragma unroll
  for (std::uint32_t other = 0; other < warps; ++other) {
    position += other < warp ? warp_counts[other] : 0;
    total += warp_counts[other];
  }
#pragma unroll
  for (std::uint32_t round = 0; round < rounds; ++round) {
    if (mixed[round]) {
      candidates[position + count_bits(votes[round] & low_bits(lane))] = own_first + round * 32;
    }
    position += count_bits(votes[round]);
  }
  __syncthreads();
  return total;
}

/// A block counts a tile and queues its groups. Their order in the queue does not matter, since each knows its place
/// in the mesh.
static __global__ void __launch_bounds__(kCountThreads, 12)
    count_tiles(const __grid_constant__ surface::Scratch scratch, Progress* progress, TileTotal* tile_totals,
                Group* groups) {
  using namespace surface;
  using Scan = cub::BlockScan<std::uint64_t, kCountThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage scan_storage[2]; // Used in turn, which saves a barrier each round.
  __shared__ std::uint16_t candidates[kTileWords];
  const std::uint32_t tile_index = blockIdx.x;
  const std::uint32_t first_word = tile_index * kTileWords;
  admit_next_kernel();
  await_previous_kernel();
  const std::uint32_t candidate_count = list_candidates(scratch, first_word, candidates);

  TileCounts tile{0};
  for (std::uint32_t first = 0; first < candidate_count; first += kCountThreads) {
    const bool has_word = first + threadIdx.x < candidate_count;
    const std::uint32_t word = first_word + (has_word ? candidates[first + threadIdx.x] : 0);
    const WordCount count = has_word ? count_word(scratch, word, kCaseTable) : WordCount{};
    const TileCounts own = TileCounts::of(count);
    TileCounts before{};
    std::uint64_t round_total = 0;
    Scan(scan_storage[first / kCountThreads % 2]).ExclusiveSum(own.packed, before.packed, round_total);
    before.packed += tile.packed;
    tile.packed += round_total;
    if (own.packed != 0) {
      scratch.edges[word] = {count.edges.crossing, before.vertices()};
      scratch.active[first_word + before.active_words()] = ActiveWord::of(word, before.triangles());
    }
  }

  if (threadIdx.x < 32) {
    std::uint32_t halvings = 0;
    while ((32 >> halvings) > Group::kFewestWords &&
           tile.vertices() * (32 >> halvings) > Group::kUsualMostVertices * tile.active_words()) {
      ++halvings;
    }
    const std::uint32_t tile_groups = divide_up(tile.active_words() << halvings, 32U);
    std::uint32_t slot = 0;
    if (threadIdx.x == 0) {
      scratch.tiles[tile_index].active_words = tile.active_words();
      tile_totals[tile_index] = {tile.vertices(), tile.triangles()};
      if (tile_groups > 0) {
        slot = atomicAdd(&progress->groups, tile_groups);
        atomicAdd(&progress->vertices, tile.vertices());
        atomicAdd(&progress->triangles, tile.triangles());
      }
    }
    slot = __shfl_sync(~0U, slot, 0);
    for (std::uint32_t index = threadIdx.x; index < tile_groups; index += 32) {
      groups[slot + index] = Group::of(tile_index, index, halvings);
    }
  }
}

/// Mails the totals first, so that the host allocates the mesh meanwhile. Then turns the tiles' totals into offsets,
/// one tile to a thread. Each block adds up all the tiles before its own: they are few, and that is faster than waiting
/// for other blocks.
static __global__ void __launch_bounds__(kScanThreads)
    scan_tiles(const TileTotal* tile_totals, surface::Tile* tiles, std::uint32_t tile_count, const Progress* progress,
               std::uint32_t job_serial, std::uint64_t* mailbox) {
  using Scan = cub::BlockScan<std::uint64_t, kScanThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage scan_storage[3];
  const std::uint32_t tile = blockIdx.x * kScanThreads + threadIdx.x;
  admit_next_kernel();
  await_previous_kernel();
  if (tile < 4) { // One store of the warp crosses the bus once.
    const Progress sums = *progress;
    const std::uint64_t counts = tile == 0 ? sums.vertices : sums.triangles;
    const std::uint64_t others = tile == 2 ? sums.groups : static_cast<std::uint32_t>(sums.holes_in_job == job_serial);
    mailbox[tile] = tile < 2 ? counts : others;
  }
  const TileTotal own = tile < tile_count ? tile_totals[tile] : TileTotal{};
  std::uint64_t vertices = 0;
  std::uint64_t triangles = 0;
#pragma unroll 8
  for (std::uint32_t block = 0; block < blockIdx.x; ++block) {
    const TileTotal earlier = tile_totals[block * kScanThreads + threadIdx.x];
    vertices += earlier.x;
    triangles += earlier.y;
  }
  std::uint64_t before = 0;
  std::uint64_t in_block = 0;
  Scan(scan_storage[0]).ExclusiveSum(vertices, before, vertices);
  Scan(scan_storage[1]).ExclusiveSum(triangles, before, triangles);
  // Within a block each count fits 32 bits, so one scan does both.
  Scan(scan_storage[2]).ExclusiveSum((std::uint64_t{own.y} << 32) | own.x, before, in_block);
  vertices += static_cast<std::uint32_t>(before);
  triangles += before >> 32;
  if (tile < tile_count) {
    tiles[tile].first_triangle = triangles;
    tiles[tile].first_vertex = static_cast<std::uint32_t>(vertices);
  }
}

} // namespace cubrick::cuda
