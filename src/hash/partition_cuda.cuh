#pragma once

#include "core/byte_size.hpp"
#include "hash/schedule_cuda.cuh"
#include "hash/tiles_cuda.cuh"
#include "memory/carver.hpp"

#include <cubrick/detail/cub_call.cuh>

#include <cub/device/device_radix_sort.cuh>

// A large batch for a large table is first sorted by the top bits of its codes, which turns random accesses into runs.
namespace cubrick::hash {

template <class Table> struct Encode {
  static constexpr int kKeys = 16 / sizeof(typename Table::Key);
  struct alignas(16) Codes {
    Table::Key at[kKeys];
  };

  Table table;
  Pairs<Table> pairs;
  Codes* codes;

  CUBRICK_INLINE void operator()(std::int64_t group) const {
    Codes encoded;
    for (int key = 0; key < kKeys; ++key) {
      encoded.at[key] = table.encode(pairs.keys[std::min(group * kKeys + key, pairs.count - 1)]);
    }
    codes[group] = encoded;
  }
};

struct Post {
  const std::uint32_t* numbers;
  std::uint64_t* mailbox;

  CUBRICK_INLINE void operator()(std::int64_t at) const { mailbox[at] = numbers[at]; }
};

/// Pairs in an order that suits the table. Those with one key keep theirs.
template <class Table> class Partition {
public:
  /// Leaves the pairs as they are if sorting would not pay, or there is no memory for it.
  Partition(const Context& context, const Table& table, const Pairs<Table>& pairs, Room room) : left_(pairs) {
    const std::size_t slots = table.view().slot_count;
    if (slots * sizeof(typename Table::Slot) < kLeastTableBytes || pairs.count * kMostSlotsPerKey < slots ||
        (Table::kHasValues && pairs.values == nullptr)) {
      return;
    }
    const bool tiled = room == Room::untouched;
    const int bits = tiled ? std::bit_width((slots - 1) / (TileShape<Table>::kSlots - 2 * Table::kBucketSlots)) : 8;
    std::optional<Tiling<Table>> tiling;
    try {
      tiling = sort(context, table, pairs, bits);
    } catch (const OutOfMemory&) {
      memory_ = {};
      return;
    }
    left_ = tiling->pairs;
    if (tiled) {
      build(context, *tiling);
    }
  }

  /// The keys that are in the table already.
  [[nodiscard]] std::uint32_t added() const { return added_; }
  /// The pairs that are not.
  [[nodiscard]] const Pairs<Table>& left() const { return left_; }

private:
  using Key = Table::Key;
  using Value = Table::Value;

  /// A smaller table is mostly in the cache.
  static constexpr std::size_t kLeastTableBytes = 48 * kMiB;
  static constexpr std::size_t kMostSlotsPerKey = 16;

  Tiling<Table> sort(const Context& context, const Table& table, const Pairs<Table>& pairs, int bits) {
    const std::int64_t groups = divide_up<std::int64_t>(pairs.count, Encode<Table>::kKeys);
    const auto carve = [&](Carver& carver) {
      auto* codes = carver.take<Key>(groups * Encode<Table>::kKeys);
      const Pairs<Table> sorted{carver.take<Key>(pairs.count), carver.take<Value>(Table::kHasValues ? pairs.count : 0),
                                pairs.count, true};
      return Tiling<Table>{table,
                           sorted,
                           bits,
                           carver.take<std::uint32_t>((1U << bits) + 1),
                           reinterpret_cast<std::uint32_t*>(codes),
                           carver.take<std::uint32_t>(2)};
    };
    Carver measure;
    carve(measure);
    memory_ = {context, measure.bytes()};
    Carver carver(memory_.data());
    const Tiling<Table> tiling = carve(carver);

    // The unsorted codes lie where the list of what is left will.
    const auto* codes = reinterpret_cast<const Key*>(tiling.left);
    for_each(context, groups, Encode<Table>{table, pairs, reinterpret_cast<Encode<Table>::Codes*>(tiling.left)});
    detail::run_cub(context, "sort keys", [&](detail::CubCall& call) {
      constexpr int end = 8 * sizeof(Key);
      auto* const keys = const_cast<Key*>(tiling.pairs.keys);
      const auto count = static_cast<int>(pairs.count);
      if constexpr (Table::kHasValues) {
        return cub::DeviceRadixSort::SortPairs(call.scratch, call.scratch_bytes, codes, keys, pairs.values,
                                               const_cast<Value*>(tiling.pairs.values), count, end - bits, end,
                                               call.stream);
      } else {
        return cub::DeviceRadixSort::SortKeys(call.scratch, call.scratch_bytes, codes, keys, count, end - bits, end,
                                              call.stream);
      }
    });
    return tiling;
  }

  void build(const Context& context, const Tiling<Table>& tiling) {
    const unsigned tiles = 1U << tiling.bits;
    for_each(context, tiles + 1, tiling);
    cuda::CudaBackend& backend = cuda::backend_of(context);
    const cuda::CudaBackend::Turn turn(backend);
    const auto [left, replaced] = backend.fetch<2>([&](std::uint64_t* mailbox) {
      launch(context, build_tiles<Table>,
             {tiles, TileShape<Table>::kThreads, sizeof(typename TileBuilder<Table>::Storage)}, tiling);
      for_each(context, 2, Post{tiling.totals, mailbox});
    });
    left_.chosen = tiling.left;
    left_.count = static_cast<std::int64_t>(left);
    added_ = static_cast<std::uint32_t>(tiling.pairs.count - left - replaced);
  }

  Buffer<std::byte> memory_;
  Pairs<Table> left_;
  std::uint32_t added_ = 0;
};

} // namespace cubrick::hash
