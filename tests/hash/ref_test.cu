#include "support/arrays.hpp"

#include <cubrick/for_each.hpp>
#include <cubrick/hash_map.hpp>

#ifdef __CUDACC__
#include <cubrick/block_hash.cuh>
#endif

#include <algorithm>
#include <set>

namespace cubrick::test {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

static_assert(std::is_trivially_copyable_v<HashMapRef<Cell, double>> &&
              std::is_trivially_copyable_v<IdMapRef<KeyPair>>);

/// Inserts its own key, and looks for one that another thread may be inserting.
template <class Word> struct InsertAndFind {
  HashMapRef<Word, Word> map;
  std::int64_t keys;
  /// How often each outcome came, and then how many finds were wrong.
  U32* counts;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    const auto key = static_cast<Word>(at % keys);
    const Outcome outcome = map.insert(key, 3 * key);
    const auto other = static_cast<Word>((at * 7 + 1) % keys);
    const bool wrong =
        map.find(other).value_or(3 * other) != 3 * other || map.contains(key) != (outcome != Outcome::full);
    warp_increment(counts + static_cast<int>(outcome));
    warp_add_if<1>(counts + 3, wrong);
  }
};

struct Count {
  HashMapRef<U64, U32> map;
  const U64* keys;
  // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the table has room for every key
  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const { warp_increment(map.find_or_insert(keys[at], 0).value); }
};

struct Change {
  HashSetRef<U32> set;
  U32 first;
  bool erases;
  U32* done;
  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    const U32 key = first + at / 2;
    warp_add_if<1>(done, erases ? set.erase(key) : set.insert(key) == Outcome::added);
  }
};

struct SumKeys {
  HashSetRef<U32> set;
  U64* sum;
  CUBRICK_HOST_DEVICE void operator()(std::int64_t slot) const { warp_add(sum, set.key_in(slot).value_or(0)); }
};

template <class Key> struct Number {
  IdMapRef<Key> map;
  const Key* keys;
  U32* ids;
  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    const U32 id = map.insert(keys[at]);
    ids[at] = map.key_of(id) == keys[at] && map.find(keys[at]) == id ? id : kNoId;
  }
};

class HashRefs : public WithArrays {
protected:
  template <class Word> void insert_and_find(U32 capacity, U32 keys, U32 threads) {
    HashMap<Word, Word> map(context(), capacity, {.load = 0.9});
    Buffer<U32> counts = zeros<U32>(4);
    for_each(context(), threads, InsertAndFind<Word>{map.ref(), keys, counts.data()});
    const U32 in = std::min(keys, capacity);
    const U32 each = threads / keys;
    EXPECT_EQ(counts.to_host(), (std::vector<U32>{in, in * (each - 1), (keys - in) * each, 0}));
    EXPECT_EQ(map.size(), in);
  }

  template <class Key> void number() {
    const std::vector<Key> keys = random<Key>(50'000, 3000);
    const Buffer<Key> there = upload(keys);
    IdMap<Key> map(context(), 3000);
    map.insert({there.data(), 100});
    Buffer<U32> ids(context(), keys.size());
    for_each(context(), 40'000, Number<Key>{map.ref(), there.data(), ids.data()});
    const std::vector<U32> given = first_of(ids, 40'000);
    map.insert(there);
    const std::vector<Key> listed = map.list().to_host();
    EXPECT_EQ(listed.size(), std::set(keys.begin(), keys.end()).size());
    EXPECT_EQ(tabulate(given.size(), [&](auto at) { return listed.at(given[at]); }), first_of(there, given.size()));
  }
};
ON_EACH_DEVICE(HashRefs);

TEST_P(HashRefs, InsertAndFindTogether) {
  for (const auto& [capacity, keys, threads] : {std::array<U32, 3>{20'000, 20'000, 60'000},
                                                {1, 1, 1'000'000},
                                                {1, 2, 1'000'000},
                                                {1000, 5000, 20'000},
                                                {0, 10, 100},
                                                {3, 64, 6400}}) {
    insert_and_find<U32>(capacity, keys, threads);
    insert_and_find<U64>(capacity, keys, threads);
  }
}

TEST_P(HashRefs, AccumulateInPlace) {
  const std::vector<U64> keys = random<U64>(50'000, 700);
  const Buffer<U64> there = upload(keys);
  HashMap<U64, U32> map(context(), 700);
  for_each(context(), 50'000, Count{map.ref(), there.data()});
  const auto entries = map.list();
  const std::vector<U64> listed = entries.keys.to_host();
  EXPECT_EQ(entries.values.to_host(),
            tabulate(700, [&](auto at) -> U32 { return std::ranges::count(keys, listed.at(at)); }));
}

TEST_P(HashRefs, WorkOnWhenEverySlotWasErased) {
  HashSet<U32> set(context(), 95, {.load = 0.95});
  const HashSetRef<U32> ref = set.ref();
  Buffer<U32> done = zeros<U32>(1);
  for (U32 round = 0; round < 61; ++round) {
    for_each(context(), 190, Change{ref, round / 2 * 1000, round % 2 == 1, done.data()});
  }
  EXPECT_EQ(done.to_host()[0], 61 * 95);
  set.reserve(0); // It sweeps, and the reference stays valid.
  Buffer<U64> sum = zeros<U64>(1);
  for_each(context(), ref.slots(), SumKeys{ref, sum.data()});
  EXPECT_EQ(sum.to_host()[0], 95 * (30'000 + 47));
  EXPECT_EQ(set.erase(upload<U32>({30'000, 5})), 1);
  for_each(context(), 6, Change{ref, 0, false, done.data()});
  EXPECT_EQ(set.size(), 95);
}

TEST_P(HashRefs, NumberKeysDensely) {
  number<U32>();
  number<U64>();
}

#ifdef __CUDACC__
constexpr int kBlockKeys = 210;

/// For each of two runs of keys, leaves the number of distinct ones by each container, and whether anything was wrong.
__global__ void count_in_block(const U64* keys, U32* results) {
  __shared__ BlockHashSet<U32, kBlockKeys> set_memory;
  __shared__ BlockIdMap<U64, kBlockKeys> id_memory;
  __shared__ BlockHashMap<U32, U32, 5> map_memory;
  for (std::size_t run = 2UL * blockIdx.x; run < 2UL * blockIdx.x + 2; ++run) {
    const auto set = set_memory.reset();
    const auto ids = id_memory.reset();
    const auto small = map_memory.reset();
    const U64 key = keys[run * kBlockKeys + detail::thread_in_block()];
    const U32 id = ids.insert(key);
    const bool kept = small.insert(key, 2 * key) != Outcome::full;
    const bool wrong = set.insert(key) == Outcome::full || ids.key_of(id) != key ||
                       small.find(key).value_or(1) != (kept ? 2 * key : 1);
    const int mistakes = __syncthreads_count(wrong ? 1 : 0);
    if (detail::thread_in_block() == 0) {
      results[3 * run] = set.size();
      results[3 * run + 1] = ids.size();
      results[3 * run + 2] = mistakes + small.size() - 5;
    }
  }
}

class BlockHashes : public WithArrays {};
ON_DEVICES(BlockHashes, "cuda");

TEST_P(BlockHashes, HoldOneBlocksKeys) {
  constexpr std::size_t runs = 16;
  const std::vector<U64> keys = random<U64>(runs * kBlockKeys, 300);
  const Buffer<U64> there = upload(keys);
  Buffer<U32> results(context(), 3 * runs);
  launch(context(), count_in_block, {runs / 2, {7, 6, 5}}, there.data(), results.data());
  EXPECT_EQ(results.to_host(), tabulate(3 * runs, [&](std::ptrdiff_t at) -> U32 {
              const auto first = keys.begin() + at / 3 * kBlockKeys;
              return at % 3 == 2 ? 0 : std::set(first, first + kBlockKeys).size();
            }));
}
#endif

} // namespace
} // namespace cubrick::test
