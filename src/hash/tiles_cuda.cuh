#pragma once

#include "hash/steps.hpp"

#include <cubrick/cached_access.hpp>

#include <cub/block/block_scan.cuh>

// Fills an empty table from pairs that are sorted by the top bits of their codes. Each value of those bits has a tile
// of the table, which a block lays out in shared memory and writes once. It does not probe: it counts the keys that
// aim at each slot, and a scan gives the places that linear probing would, had the keys come in that order.
namespace cubrick::hash {

constexpr int kTileThreads = 512;
/// It is odd, so that threads that take this many neighbouring counters use different banks.
constexpr int kSlotsPerThread = 7;
constexpr int kTileSlots = kTileThreads * kSlotsPerThread;
/// How many blocks should fit a multiprocessor.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
constexpr int kTileBlocks = 2;
#else
constexpr int kTileBlocks = 3;
#endif
/// More keys than this aim at one slot only if they repeat, and comparing them all would be slow.
constexpr unsigned kLongestRun = 32;

template <class Table> struct Tiling {
  Table table;
  Pairs<Table> pairs;
  int bits;
  /// Where each tile's pairs start, and where the last one's end.
  std::uint32_t* starts;
  /// The positions of the pairs that are left to insert in the usual way.
  std::uint32_t* left;
  /// How many those are, and how many keys are in.
  std::uint32_t* totals;

  [[nodiscard]] CUBRICK_INLINE Table::Key first_code(std::uint32_t tile) const {
    return typename Table::Key{tile} << (8 * sizeof(typename Table::Key) - bits);
  }
  [[nodiscard]] CUBRICK_INLINE std::uint32_t first_slot(std::uint32_t tile) const {
    return tile >> bits != 0 ? table.view().slot_count : table.place_of(first_code(tile)).home;
  }

  /// Finds a start.
  CUBRICK_INLINE void operator()(std::int64_t tile) const {
    auto low = static_cast<std::uint32_t>(tile >> bits != 0 ? pairs.count : 0);
    for (auto high = static_cast<std::uint32_t>(pairs.count); low < high;) {
      const std::uint32_t middle = (low + high) / 2;
      if (pairs.keys[middle] < first_code(tile)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    starts[tile] = low;
    if (tile < 2) {
      totals[tile] = 0;
    }
  }
};

/// What a run of aims does to the first free slot: it becomes max(free + keys, reach).
struct Advance {
  int keys;
  int reach;

  [[nodiscard]] __device__ int from(int free) const { return max(free + keys, reach); }
};

struct Chain {
  __device__ Advance operator()(const Advance& first, const Advance& second) const {
    return {first.keys + second.keys, second.from(first.reach)};
  }
};

/// One block's work. Each thread holds up to kSlotsPerThread pairs, and a mask of those that are still to be placed.
template <class Table> class TileBuilder {
public:
  using Slot = Table::Slot;
  using Scan = cub::BlockScan<Advance, kTileThreads, cub::BLOCK_SCAN_WARP_SCANS>;

  struct Storage {
    union {
      /// For each slot, first how many keys aim at it, and then where the first of those goes.
      int runs[kTileSlots];
      alignas(16) Slot slots[kTileSlots];
    };
    Scan::TempStorage scan;
    /// The mask of each thread's pairs that a later pair with the same key replaces.
    unsigned replaced[kTileThreads];
  };

  __device__ TileBuilder(const Tiling<Table>& tiling, Storage& storage)
      : tiling_(tiling), storage_(storage), first_pair_(tiling.starts[blockIdx.x]),
        count_(tiling.starts[blockIdx.x + 1] - first_pair_), first_slot_(tiling.first_slot(blockIdx.x)),
        width_(tiling.first_slot(blockIdx.x + 1) - first_slot_) {}

  __device__ void build() {
    bool fits = count_ <= kTileSlots;
    if (fits) {
      load_codes();
    }
    while (fits && (fits = find_places()) && drop_repeats()) {
    }
    if (fits) {
      store_values();
      leave_overflow();
      write_out();
    } else {
      leave_all();
    }
  }

private:
  template <class Visit> __device__ void each_pair(Visit visit) {
#pragma unroll
    for (int item = 0; item < kSlotsPerThread; ++item) {
      if ((live_ >> item & 1) != 0) {
        visit(item, item * kTileThreads + threadIdx.x);
      }
    }
  }

  /// At least the width for a key that has no place here.
  [[nodiscard]] __device__ unsigned aim_of(int item) const {
    return Table::is_free(codes_[item]) ? width_ : tiling_.table.aim_of(codes_[item]) - first_slot_;
  }
  /// Each is a slot, and above that, the key's rank among those with its aim.
  [[nodiscard]] __device__ unsigned slot_of(int item) const { return places_[item] & 0xFFFF; }
  [[nodiscard]] __device__ unsigned rank_of(int item) const { return places_[item] >> 16; }

  __device__ void load_codes() {
    live_ = (1U << (count_ + kTileThreads - 1 - threadIdx.x) / kTileThreads) - 1;
    each_pair([&](int item, unsigned pair) { codes_[item] = load<Load::cs>(tiling_.pairs.keys + first_pair_ + pair); });
    if constexpr (Table::kHasValues) {
      each_pair([&](int, unsigned pair) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(tiling_.pairs.values + first_pair_ + pair));
      });
    }
  }

  /// Returns whether every run is short.
  __device__ bool find_places() {
    int* const mine = storage_.runs + threadIdx.x * kSlotsPerThread;
#pragma unroll
    for (int at = 0; at < kSlotsPerThread; ++at) {
      mine[at] = 0;
    }
    storage_.replaced[threadIdx.x] = 0;
    __syncthreads();
    bool crowded = false;
    each_pair([&](int item, unsigned) {
      const unsigned aim = aim_of(item);
      const unsigned rank = aim < width_ ? atomicAdd(&storage_.runs[aim], 1) : 0;
      crowded |= rank >= kLongestRun;
      places_[item] = rank << 16 | aim;
    });
    if (__syncthreads_or(crowded) != 0) {
      return false;
    }
    scan_runs(mine);
    __syncthreads();
    each_pair([&](int item, unsigned) {
      if (slot_of(item) < width_) {
        places_[item] += storage_.runs[slot_of(item)] + rank_of(item) - slot_of(item);
      }
    });
    __syncthreads();
    return true;
  }

  __device__ void scan_runs(int* mine) {
    const auto bucket_of = [](int at) {
      return static_cast<int>((threadIdx.x * kSlotsPerThread + at) / Table::kBucketSlots * Table::kBucketSlots);
    };
    Advance own{0, 0};
#pragma unroll
    for (int at = 0; at < kSlotsPerThread; ++at) {
      own = {own.keys + mine[at], max(own.reach, bucket_of(at)) + mine[at]};
    }
    Advance before{};
    Scan(storage_.scan).ExclusiveScan(own, before, Advance{0, 0}, Chain{});
    int free = before.from(0);
#pragma unroll
    for (int at = 0; at < kSlotsPerThread; ++at) {
      const int start = max(free, bucket_of(at));
      free = start + mine[at];
      mine[at] = start;
    }
  }

  /// Puts the codes in their slots, with the pair's number as the value. Returns whether any key repeated, and then
  /// only its last pair is left.
  __device__ bool drop_repeats() {
    each_chunk([&](unsigned chunk) { chunks()[chunk] = {~0U, ~0U, ~0U, ~0U}; });
    __syncthreads();
    each_pair([&](int item, unsigned pair) {
      if (slot_of(item) < width_) {
        if constexpr (Table::kHasValues) {
          storage_.slots[slot_of(item)] = {codes_[item], pair};
        } else {
          storage_.slots[slot_of(item)] = {codes_[item]};
        }
      }
    });
    __syncthreads();
    bool repeats = false;
    each_pair([&](int item, unsigned pair) {
#pragma unroll 1
      for (unsigned other = slot_of(item) - rank_of(item); other < min(slot_of(item), width_); ++other) {
        if (storage_.slots[other].code == codes_[item]) {
          unsigned loser = pair;
          if constexpr (Table::kHasValues) {
            loser = min(pair, static_cast<unsigned>(storage_.slots[other].value));
          }
          atomicOr(&storage_.replaced[loser % kTileThreads], 1U << loser / kTileThreads);
          repeats = true;
        }
      }
    });
    repeats = __syncthreads_or(repeats) != 0;
    live_ &= ~storage_.replaced[threadIdx.x];
    return repeats;
  }

  __device__ void store_values() {
    if constexpr (Table::kHasValues) {
      typename Table::Value values[kSlotsPerThread];
      each_pair(
          [&](int item, unsigned pair) { values[item] = load<Load::cs>(tiling_.pairs.values + first_pair_ + pair); });
      each_pair([&](int item, unsigned) {
        if (slot_of(item) < width_) {
          storage_.slots[slot_of(item)].value = values[item];
        }
      });
    }
  }

  __device__ void leave_overflow() {
    int placed = 0;
    each_pair([&](int item, unsigned pair) {
      if (slot_of(item) < width_) {
        ++placed;
      } else {
        tiling_.left[warp_increment(&tiling_.totals[0])] = first_pair_ + pair;
      }
    });
    // It also makes the slots whole for write_out().
    int total = 0;
    for (int bit = 0; kSlotsPerThread >> bit != 0; ++bit) {
      total += __syncthreads_count(placed >> bit & 1) << bit;
    }
    if (threadIdx.x == 0) {
      atomicAdd(&tiling_.totals[1], total);
    }
  }

  __device__ void leave_all() {
    if (threadIdx.x == 0) {
      storage_.replaced[0] = atomicAdd(&tiling_.totals[0], count_);
    }
    __syncthreads();
    std::uint32_t* const left = tiling_.left + storage_.replaced[0];
    for (unsigned pair = threadIdx.x; pair < count_; pair += kTileThreads) {
      left[pair] = first_pair_ + pair;
    }
  }

  [[nodiscard]] __device__ uint4* chunks() const { return reinterpret_cast<uint4*>(storage_.slots); }
  template <class Visit> __device__ void each_chunk(Visit visit) const {
    for (unsigned chunk = threadIdx.x; chunk < width_ * sizeof(Slot) / sizeof(uint4); chunk += kTileThreads) {
      visit(chunk);
    }
  }

  __device__ void write_out() const {
    auto* const target = reinterpret_cast<uint4*>(tiling_.table.slots() + first_slot_);
    each_chunk([&](unsigned chunk) { store<Store::cs>(target + chunk, chunks()[chunk]); });
  }

  const Tiling<Table>& tiling_;
  Storage& storage_;
  unsigned first_pair_;
  unsigned count_;
  unsigned first_slot_;
  unsigned width_;
  unsigned live_ = 0;
  Table::Key codes_[kSlotsPerThread];
  unsigned places_[kSlotsPerThread];
};

/// A block for each tile, with a TileBuilder's storage as its dynamic shared memory.
template <class Table>
__global__ void __launch_bounds__(kTileThreads, kTileBlocks) build_tiles(const __grid_constant__ Tiling<Table> tiling) {
  extern __shared__ uint4 tile_memory[];
  TileBuilder<Table>(tiling, *reinterpret_cast<TileBuilder<Table>::Storage*>(tile_memory)).build();
}

} // namespace cubrick::hash
