#pragma once

#include "hash/steps.hpp"

#include <cubrick/cached_access.hpp>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

// Fills an empty table from pairs that are sorted by the top bits of their codes. Each value of those bits has a tile
// of the table, which a block lays out in shared memory and writes once. It does not probe: it counts the keys of
// each bucket, and a scan gives the places that linear probing would, had the keys come in that order.
namespace cubrick::hash {

/// The fastest shapes that fit 64 KiB of shared memory.
template <class Table> struct TileShape {
  static constexpr bool kWide = sizeof(typename Table::Slot) > 8;
  static constexpr unsigned kThreads = kWide ? 384 : 256;
  static constexpr int kItems = kWide ? 8 : 14;
  static constexpr unsigned kSlots = kItems * kThreads;
  /// How many blocks should fit a multiprocessor. Turing's have 1,024 threads.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
  static constexpr int kBlocks = 2;
#else
  static constexpr int kBlocks = kWide ? 3 : 4;
#endif
};

template <class Table> struct Tiling {
  Table table;
  Pairs<Table> pairs;
  int bits;
  /// Where each tile's pairs start, and where the last one's end.
  std::uint32_t* starts;
  /// The positions of the pairs that are left to insert in the usual way.
  std::uint32_t* left;
  /// How many those are, and how many pairs a later one with the same key replaced.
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

/// What a run of buckets does to the first free slot: it becomes max(free + keys, reach).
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

/// One block's work. Each thread holds a few pairs, and a mask of those that are still to be placed.
///
/// A bucket has four counters of a byte, picked by more bits of the code. The keys of one counter are a run. They end
/// up side by side, and only they can be equal.
template <class Table> class TileBuilder {
  static constexpr unsigned kThreads = TileShape<Table>::kThreads;
  static constexpr int kItems = TileShape<Table>::kItems;
  static constexpr unsigned kBucketSlots = Table::kBucketSlots;
  static constexpr int kOwnBuckets = divide_up<int>(kItems, kBucketSlots);
  /// A run is longer only if keys repeat, and comparing them all would be slow.
  static constexpr unsigned kLongestRun = 32;
  static constexpr unsigned kNowhere = 0xFFFF;

public:
  using Slot = Table::Slot;
  using Scan = cub::BlockScan<Advance, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;

  struct Storage {
    alignas(16) Slot slots[TileShape<Table>::kSlots];
    unsigned counters[kOwnBuckets * kThreads];
    /// The slot of each bucket's first key.
    std::uint16_t starts[kOwnBuckets * kThreads];
    /// The mask of each thread's pairs that a later pair with the same key replaces.
    unsigned replaced[kThreads];
    Scan::TempStorage scan;
    cub::BlockReduce<unsigned, kThreads>::TempStorage sum;
  };

  __device__ TileBuilder(const Tiling<Table>& tiling, Storage& storage)
      : tiling_(tiling), storage_(storage), first_pair_(tiling.starts[blockIdx.x]),
        count_(tiling.starts[blockIdx.x + 1] - first_pair_), first_slot_(tiling.first_slot(blockIdx.x)),
        width_(tiling.first_slot(blockIdx.x + 1) - first_slot_) {}

  __device__ void build() {
    if (count_ > TileShape<Table>::kSlots) {
      return leave_all();
    }
    load_pairs();
    while (count_runs()) {
      scan_buckets();
      place_pairs();
      if (!has_repeats()) {
        leave_overflow();
        return write_out();
      }
      drop_repeats();
    }
    leave_all();
  }

private:
  template <class Visit> __device__ void each_pair(Visit visit) {
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      if (item == kItems / 2 + 1 && count_ <= item * kThreads) { // As at the usual load.
        break;
      }
      if ((live_ >> item & 1) != 0) {
        visit(item, item * kThreads + threadIdx.x);
      }
    }
  }

  /// A place is a key's rank in its run, and below that, first its counter and then its slot.
  [[nodiscard]] __device__ unsigned slot_of(int item) const { return places_[item] & kNowhere; }
  [[nodiscard]] __device__ unsigned rank_of(int item) const { return places_[item] >> 16; }

  [[nodiscard]] __device__ uint4* chunks() const { return reinterpret_cast<uint4*>(storage_.slots); }
  template <class Visit> __device__ void each_chunk(Visit visit) const {
#pragma unroll
    for (unsigned first = 0; first < TileShape<Table>::kSlots * sizeof(Slot) / sizeof(uint4); first += kThreads) {
      if (first + threadIdx.x < width_ * unsigned{sizeof(Slot)} / 16) {
        visit(first + threadIdx.x);
      }
    }
  }

  __device__ void load_pairs() {
    live_ = (1U << (count_ + kThreads - 1 - threadIdx.x) / kThreads) - 1;
    const auto* const codes = tiling_.pairs.keys + first_pair_;
    const auto* const values = tiling_.pairs.values + first_pair_;
    each_pair([&](int item, unsigned pair) {
      pairs_[item].code = load<Load::cs>(codes + pair);
      if constexpr (Table::kHasValues) {
        pairs_[item].value = load<Load::cs>(values + pair);
      }
    });
    // The pairs of a block that starts a little later.
    constexpr unsigned per_sector = 32 / sizeof(*codes);
    constexpr unsigned ahead = per_sector << 16;
    for (unsigned pair = threadIdx.x * per_sector; pair < count_ && first_pair_ + pair + ahead < tiling_.pairs.count;
         pair += kThreads * per_sector) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(codes + pair + ahead));
      if constexpr (Table::kHasValues) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(values + pair + ahead));
      }
    }
  }

  /// Empties the tile, and returns whether every run is short.
  __device__ bool count_runs() {
#pragma unroll
    for (int own = 0; own < kOwnBuckets; ++own) {
      storage_.counters[own * kThreads + threadIdx.x] = 0;
    }
    each_chunk([&](unsigned chunk) { chunks()[chunk] = {~0U, ~0U, ~0U, ~0U}; });
    __syncthreads();
    unsigned ranks = 0;
    each_pair([&](int item, unsigned) {
      const auto code = pairs_[item].code;
      const auto top = static_cast<std::uint32_t>(code >> (8 * sizeof code - 32));
      const std::uint64_t scaled = std::uint64_t{top} * (tiling_.table.view().slot_count / kBucketSlots);
      const unsigned counter = static_cast<unsigned>(scaled >> 30) - first_slot_ / kBucketSlots * 4;
      places_[item] = kNowhere;
      if (counter < width_ / kBucketSlots * 4 && !Table::is_free(code)) {
        const unsigned shift = counter % 4 * 8;
        const unsigned rank = atomicAdd(&storage_.counters[counter / 4], 1U << shift) >> shift & 0xFF;
        ranks |= rank;
        places_[item] = rank << 16 | counter;
      }
    });
    return __syncthreads_or(ranks >= kLongestRun) == 0;
  }

  __device__ void scan_buckets() {
    const auto first = static_cast<int>(threadIdx.x * kOwnBuckets);
    Advance steps[kOwnBuckets];
    Advance all{0, 0};
#pragma unroll
    for (int own = 0; own < kOwnBuckets; ++own) {
      const auto keys = static_cast<int>(storage_.counters[first + own] * 0x01010101 >> 24);
      steps[own] = {keys, (first + own) * int{kBucketSlots} + keys};
      all = Chain{}(all, steps[own]);
    }
    Advance before{};
    Scan(storage_.scan).ExclusiveScan(all, before, Advance{0, 0}, Chain{});
    int free = before.from(0);
#pragma unroll
    for (int own = 0; own < kOwnBuckets; ++own) {
      free = steps[own].from(free);
      storage_.starts[first + own] = free - steps[own].keys;
    }
    __syncthreads();
  }

  __device__ void place_pairs() {
    each_pair([&](int item, unsigned) {
      if (const unsigned counter = slot_of(item); counter != kNowhere) {
        const unsigned in_earlier_runs = storage_.counters[counter / 4] * 0x01010100 >> counter % 4 * 8 & 0xFF;
        const unsigned slot = storage_.starts[counter / 4] + in_earlier_runs + rank_of(item);
        places_[item] += slot - counter;
        if (slot < width_) {
          storage_.slots[slot] = pairs_[item];
        }
      }
    });
    __syncthreads();
  }

  /// Calls `visit(pair, other slot)` once for each two pairs with one key, unless neither fits the tile.
  template <class Visit> __device__ void each_repeat(Visit visit) {
    each_pair([&](int item, unsigned pair) {
#pragma unroll 1
      for (unsigned other = slot_of(item) - rank_of(item); other < min(slot_of(item), width_); ++other) {
        if (storage_.slots[other].code == pairs_[item].code) {
          visit(pair, other);
        }
      }
    });
  }

  __device__ bool has_repeats() {
    bool repeats = false;
    each_repeat([&](unsigned, unsigned) { repeats = true; });
    return __syncthreads_or(repeats) != 0;
  }

  /// Keeps only the last pair of each key.
  __device__ void drop_repeats() {
    storage_.replaced[threadIdx.x] = 0;
    if constexpr (Table::kHasValues) {
      each_pair([&](int item, unsigned pair) {
        if (slot_of(item) < width_) {
          storage_.slots[slot_of(item)].value = pair;
        }
      });
    }
    __syncthreads();
    each_repeat([&](unsigned loser, [[maybe_unused]] unsigned other) {
      if constexpr (Table::kHasValues) {
        loser = min(loser, static_cast<unsigned>(storage_.slots[other].value));
      }
      atomicOr(&storage_.replaced[loser % kThreads], 1U << loser / kThreads);
    });
    __syncthreads();
    live_ &= ~storage_.replaced[threadIdx.x];
    const unsigned dropped =
        cub::BlockReduce<unsigned, kThreads>(storage_.sum).Sum(__popc(storage_.replaced[threadIdx.x]));
    if (threadIdx.x == 0) {
      atomicAdd(&tiling_.totals[1], dropped);
    }
  }

  __device__ void leave_overflow() {
    unsigned overflow = 0;
    each_pair([&](int item, unsigned) { overflow |= slot_of(item) >= width_ ? 1U << item : 0; });
    while (overflow != 0) {
      tiling_.left[warp_increment(&tiling_.totals[0])] =
          first_pair_ + take_lowest_bit(overflow) * kThreads + threadIdx.x;
    }
  }

  /// No pair has been dropped then, since that only shortens runs.
  __device__ void leave_all() {
    if (threadIdx.x == 0) {
      storage_.replaced[0] = atomicAdd(&tiling_.totals[0], count_);
    }
    __syncthreads();
    std::uint32_t* const left = tiling_.left + storage_.replaced[0];
    for (unsigned pair = threadIdx.x; pair < count_; pair += kThreads) {
      left[pair] = first_pair_ + pair;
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
  Slot pairs_[kItems];
  unsigned places_[kItems];
};

/// A block for each tile, with a TileBuilder's storage as its dynamic shared memory.
template <class Table>
__global__ void __launch_bounds__(TileShape<Table>::kThreads, TileShape<Table>::kBlocks)
    build_tiles(const __grid_constant__ Tiling<Table> tiling) {
  extern __shared__ uint4 tile_memory[];
  TileBuilder<Table>(tiling, *reinterpret_cast<TileBuilder<Table>::Storage*>(tile_memory)).build();
}

} // namespace cubrick::hash
