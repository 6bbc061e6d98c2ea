#pragma once

#include <cubrick/hash_ref.hpp>

// Hash containers for one block. Declare one __shared__, and have every thread call reset() for its reference.
namespace cubrick {
namespace detail {

/// Its slots are half full at `kCapacity` keys.
template <class Ref, std::uint32_t kCapacity, bool kListsKeys = false> class BlockTable {
public:
  /// Empties the table. All threads of the block must call it, as they would __syncthreads().
  __device__ Ref reset() {
    __syncthreads();
    for (unsigned word = thread_in_block(); word < kWords; word += threads_in_block()) {
      slots_[word] = UINT32_MAX;
    }
    if (thread_in_block() == 0) {
      counts_ = {};
    }
    __syncthreads();
    return Ref({slots_, kBuckets * Table::kBucketSlots, kCapacity, 0, &counts_, kListsKeys ? keys_ : nullptr});
  }

private:
  using Table = Ref::Table;
  static constexpr std::uint32_t kBuckets = 2 * kCapacity / Table::kBucketSlots + 1;
  static constexpr std::uint32_t kWords = (kBuckets + kSideBuckets) * (kBucketBytes / 4);

  alignas(kBucketBytes) std::uint32_t slots_[kWords];
  Table::Key keys_[kListsKeys ? kCapacity : 1];
  TableCounts counts_;
};

} // namespace detail

template <HashKey Key, std::uint32_t kCapacity>
using BlockHashSet = detail::BlockTable<HashSetRef<Key, detail::Sharing::block>, kCapacity>;

template <HashKey Key, HashValue Value, std::uint32_t kCapacity>
using BlockHashMap = detail::BlockTable<HashMapRef<Key, Value, detail::Sharing::block>, kCapacity>;

template <HashKey Key, std::uint32_t kCapacity>
using BlockIdMap = detail::BlockTable<IdMapRef<Key, detail::Sharing::block>, kCapacity, true>;

} // namespace cubrick
