#include "device/backend.hpp"
#include "support/arrays.hpp"
#include "support/process.hpp"

#include <cubrick/hash_map.hpp>

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

namespace cubrick::test {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

class HashMaps : public WithArrays {
protected:
  /// Does everything to a HashMap and to a std::unordered_map, and compares them.
  template <class Key, class Value> struct Twins {
    HashMap<Key, Value> map;
    std::unordered_map<Key, Value> model{};

    template <class T> Buffer<T> upload(const std::vector<T>& items) const { return {map.context(), std::span(items)}; }

    std::size_t insert(const std::vector<Key>& keys, const std::vector<Value>& values) {
      const Inserted result = map.insert(upload(keys), upload(values));
      const std::vector<std::int64_t> rejected = result.rejected.to_host();
      const std::size_t before = model.size();
      for (std::size_t at = 0; at < keys.size(); ++at) {
        if (!std::ranges::binary_search(rejected, at)) {
          model[keys[at]] = values[at];
        }
      }
      EXPECT_EQ(result.added, model.size() - before);
      EXPECT_TRUE(std::ranges::none_of(rejected, [&](std::int64_t at) { return model.contains(keys[at]); }));
      EXPECT_TRUE(rejected.empty() || model.size() == map.capacity());
      EXPECT_LE(model.size(), map.capacity());
      return rejected.size();
    }

    void erase(const std::vector<Key>& keys) {
      const std::size_t before = model.size();
      std::ranges::for_each(keys, [&](Key key) { model.erase(key); });
      EXPECT_EQ(map.erase(upload(keys)), before - model.size());
    }

    void expect_finds(const std::vector<Key>& keys) const {
      const Buffer<Key> wanted = upload(keys);
      Buffer<Value> values(map.context(), keys.size());
      Buffer<std::uint8_t> found(map.context(), keys.size());
      Buffer<std::uint8_t> contained(map.context(), keys.size());
      map.find(wanted, values, found);
      map.contains(wanted, contained);
      EXPECT_EQ(found.to_host(),
                tabulate(keys.size(), [&](auto at) -> std::uint8_t { return model.contains(keys[at]); }));
      EXPECT_EQ(contained.to_host(), found.to_host());
      EXPECT_EQ(values.to_host(),
                tabulate(keys.size(), [&](auto at) { return model.contains(keys[at]) ? model.at(keys[at]) : 0; }));
    }

    void expect_same() const {
      const auto entries = map.list();
      EXPECT_EQ(map.size(), model.size());
      EXPECT_EQ(entries.keys.size(), model.size());
      EXPECT_TRUE(model == (std::unordered_map<Key, Value>(
                               std::from_range, std::views::zip(entries.keys.to_host(), entries.values.to_host()))));
      expect_finds(entries.keys.to_host());
    }
  };

  template <class Key, class Value> void churn(std::size_t capacity, HashOptions options) {
    SCOPED_TRACE(testing::Message() << capacity << " at " << options.load << (options.grows ? ", growing" : ""));
    Twins<Key, Value> twins{HashMap<Key, Value>(context(), capacity, options)};
    const std::size_t range = 2 * capacity + 9;
    for (int round = 0; round < 8 && !HasFailure(); ++round) {
      const std::size_t count = below(range);
      const std::size_t rejected = twins.insert(random<Key>(count, range), random<Value>(count));
      EXPECT_TRUE(rejected == 0 || !options.grows);
      twins.erase(random<Key>(below(range), range));
      twins.expect_finds(random<Key>(range, range));
    }
    twins.expect_same();
  }

  /// The keys that have these codes in a table.
  template <class Key, class Value>
  static std::vector<Key> keys_with_codes(HashMap<Key, Value>& map, std::vector<Key> codes) {
    const auto table = map.ref().table();
    std::ranges::transform(codes, codes.begin(), [&](Key code) { return table.decode(code); });
    return codes;
  }

  template <class Key> void expect_every_key_legal() {
    Twins<Key, Key> twins{HashMap<Key, Key>(context(), 8)};
    const Key ones = ~Key{0};
    std::vector<Key> keys = keys_with_codes<Key>(twins.map, {0, 1, ones, ones - 1, ones - 2, ones - 3});
    keys.insert(keys.end(), {0, ones});
    twins.expect_finds(keys);
    for (int round = 0; round < 2; ++round) {
      twins.insert(keys, {ones, 0, ones, 1, 2, 3, ones - 1, ones});
      twins.map.reserve(100 * round);
      twins.expect_same();
      EXPECT_EQ(twins.map.size(), 8);
      twins.erase({keys[2], keys[3], keys[7]});
      twins.expect_finds(keys);
    }
  }

  /// Large enough that a GPU sorts the keys and builds the table in tiles. A plain table of its own is the reference,
  /// since std::unordered_map would take seconds.
  template <class Key, class Value> void expect_large_build(double load, std::size_t count) {
    SCOPED_TRACE(testing::Message() << sizeof(Key) << " and " << sizeof(Value) << " bytes at " << load);
    HashMap<Key, Value> map(context(), count, {.load = load});
    std::vector<U32> numbers = random<U32>(count, 8 * count); // One in sixteen repeats.
    std::fill_n(numbers.begin(), 100, 5);                     // Too many for a run,
    std::fill_n(numbers.end() - 5000, 5000, 6);               // and for a tile.
    const Key ones = ~Key{0};
    const Key special = keys_with_codes<Key>(map, {ones - 1}).front();
    numbers[200] = numbers[300] = 0;
    const auto key_of = [&](U32 number) -> Key { return special + number * Key{0x9E3779B1}; };

    std::vector<U32> last(8 * count, UINT32_MAX);
    Buffer<Value> values(context(), count);
    for (int round = 0; round < 2; ++round) { // The second goes into a table that holds keys.
      const std::size_t length = round == 0 ? count : count / 4;
      std::size_t added = 0;
      for (std::size_t at = 0; at < length; ++at) {
        added += std::exchange(last[numbers[at]], at + round) == UINT32_MAX;
      }
      const Buffer<Key> keys = upload(tabulate(count, [&](auto at) { return key_of(numbers[at]); }));
      const Buffer<Value> given = upload(tabulate(length, [&](auto at) -> Value { return at + round; }));
      EXPECT_EQ(map.insert({keys.data(), length}, given).added, added);
      Buffer<std::uint8_t> found(context(), count);
      map.find(keys, values, found);
      EXPECT_TRUE(values.to_host() == tabulate(count, [&](auto at) -> Value { return last[numbers[at]]; }));
      EXPECT_TRUE(found.to_host() == std::vector<std::uint8_t>(count, 1));
      std::ranges::generate_n(numbers.begin(), count / 50, [&] { return below(8 * count); });
    }
    EXPECT_EQ(map.list().keys.size(), last.size() - std::ranges::count(last, UINT32_MAX));
  }
};
ON_EACH_DEVICE(HashMaps);

TEST_P(HashMaps, ChurnLikeAStandardMap) {
  for (const std::size_t capacity : {0, 1, 2, 7, 100, 5000}) {
    for (const bool grows : {false, true}) {
      churn<U32, U32>(capacity, {0.95, grows});
      churn<U64, U64>(capacity, {0.9, grows});
      grows ? churn<std::int32_t, std::int64_t>(capacity, {0.5, grows}) : churn<U64, U32>(capacity, {0.5, grows});
    }
  }
  churn<U32, U32>(40'000, {0.9, false});
}

TEST_P(HashMaps, TakeEveryKey) {
  expect_every_key_legal<U32>();
  expect_every_key_legal<U64>();
}

TEST_P(HashMaps, FindAKeyPastAnErasedOne) {
  for (const U32 code : {0U, 0xFFFF'FF00U}) { // The second wraps around the end.
    Twins<U32, U32> twins{HashMap<U32, U32>(context(), 100)};
    const std::vector<U32> colliding = keys_with_codes(twins.map, tabulate(9, [&](U32 at) { return code + at; }));
    twins.insert({colliding[0]}, {1});
    twins.insert({colliding[1]}, {2});
    twins.erase({colliding[0]});
    twins.insert({colliding[1]}, {3});
    EXPECT_EQ(twins.map.size(), 1);
    twins.insert(colliding, colliding);
    twins.erase({colliding.begin(), colliding.end() - 1});
    twins.insert({colliding.back()}, {4});
    twins.expect_same();
  }
}

TEST_P(HashMaps, ReportWhatAFullTableRefuses) {
  Twins<U32, U32> twins{HashMap<U32, U32>(context(), 50'000, {.load = 0.95, .grows = false})};
  for (U32 round = 0; round < 3; ++round) { // Later ones start on a table whose keys were all erased.
    const std::vector<U32> keys = tabulate(120'000, [&](U32 at) { return at + round * 1'000'000; });
    EXPECT_EQ(twins.insert(keys, keys), 70'000);
    EXPECT_EQ(twins.insert(keys, random<U32>(keys.size())), 70'000);
    twins.expect_same();
    twins.erase(keys);
    EXPECT_EQ(twins.map.size(), 0);
  }
}

TEST_P(HashMaps, SpreadSequentialAndStridedKeys) {
  for (const int shift : {0, 10, 32, 47}) {
    Twins<U64, U64> twins{HashMap<U64, U64>(context(), 0, {.load = 0.9})};
    const std::vector<U64> keys = tabulate(50'000, [&](U64 at) { return at << shift; });
    twins.insert(keys, keys);
    twins.expect_same();

    const auto table = twins.map.ref().table();
    std::vector<int> aims(table.view().slot_count);
    std::ranges::for_each(keys, [&](U64 key) { ++aims[table.aim_of(table.encode(key))]; });
    EXPECT_LT(std::ranges::max(aims), 12);
  }
}

TEST_P(HashMaps, KeepTheLastValueOfAKeyThatRepeatsAMillionTimes) {
  for (const bool grows : {false, true}) {
    Twins<U32, U32> twins{HashMap<U32, U32>(context(), 1, {.grows = grows})};
    EXPECT_EQ(twins.insert(std::vector<U32>(1'000'000, 7), random<U32>(1'000'000)), 0);
    EXPECT_EQ(twins.insert(std::vector<U32>(1'000'000, 8), random<U32>(1'000'000)), grows ? 0 : 1'000'000);
    twins.expect_same();
  }
}

TEST_P(HashMaps, GrowWithTheDistinctKeysOnly) {
  const Buffer<U32> keys = upload(random<U32>(2'000'000, 1000));
  HashSet<U32> set(context());
  EXPECT_EQ(set.insert(keys).added, 1000);
  EXPECT_LT(set.capacity(), 100'000);
  IdMap<U32> exact(context(), 1000);
  EXPECT_EQ(exact.insert(keys).added, 1000);
  EXPECT_EQ(exact.capacity(), 1000);
  exact.reserve(1001); // Or a reserve for each chunk would take quadratic time.
  EXPECT_EQ(exact.capacity(), 2000);
}

TEST_P(HashMaps, SweepWithoutRoomForASecondTable) {
  HashMap<U64, U32> map(budget_of(120'000), 4000, {.load = 0.9, .grows = false});
  const auto batch = [&](U64 round) { return upload(tabulate(1000, [&](U64 at) { return round * 1000 + at; })); };
  for (U32 round = 0; round < 30; ++round) {
    EXPECT_EQ(map.erase(batch(round - 4)), round < 4 ? 0 : 1000);
    EXPECT_EQ(map.insert(batch(round), upload(std::vector<U32>(1000, round))).added, 1000);
  }
  Buffer<U32> values(context(), 1000);
  Buffer<std::uint8_t> found(context(), 1000);
  const Buffer<U64> oldest = batch(26);
  map.find(oldest, values, found);
  map.context().synchronize();
  EXPECT_EQ(values.to_host(), std::vector<U32>(1000, 26));

  const auto table = map.ref().table();
  std::vector<std::array<U64, 2>> slots(table.view().slot_count);
  map.context().backend().copy_out(slots.data(), table.slots(), slots.size() * sizeof slots[0]);
  EXPECT_GE(std::ranges::count(slots, UINT64_MAX, [](const auto& slot) { return slot[0]; }), 200);
}

TEST_P(HashMaps, HoldPairsCellsAndFloats) {
  HashMap<KeyPair, float> map(context());
  map.insert(upload<KeyPair>({{1, 2}, {2, 1}, {1, 2}}), upload<float>({1.5F, -2, 3.25F}));
  Buffer<float> values(context(), 3);
  Buffer<std::uint8_t> found(context(), 3);
  map.find(upload<KeyPair>({{2, 1}, {2, 2}, {1, 2}}), values, found);
  EXPECT_EQ(values.to_host(), (std::vector<float>{-2, 0, 3.25F}));

  constexpr std::int64_t reach = Cell::kReach;
  const std::vector<Index3> inside{
      {0, 0, 0}, {-1, 0, 0}, {0, -1, 0}, {-reach, reach - 1, -reach}, {reach - 1, reach - 1, reach - 1}};
  HashSet<Cell> set(context());
  set.insert(upload(tabulate(inside.size(), [&](auto at) { return Cell(inside[at]); })));
  EXPECT_TRUE(std::ranges::is_permutation(set.list().to_host(), inside, {}, &Cell::index));
  for (const Index3 outside : {Index3{reach, 0, 0}, {0, -reach - 1, 0}, {0, 0, 2 * reach}, {INT64_MAX, INT64_MIN, 0}}) {
    EXPECT_FALSE(Cell(outside).valid());
  }
}

TEST_P(HashMaps, SetsChurnLikeAStandardSet) {
  HashSet<U32> set(context(), 0, {.load = 0.95});
  std::unordered_set<U32> model;
  for (int round = 0; round < 20; ++round) {
    const std::vector<U32> added = random<U32>(below(3000), 4000);
    const std::vector<U32> erased = random<U32>(below(3000), 4000);
    set.insert(upload(added));
    set.erase(upload(erased));
    model.insert_range(added);
    std::ranges::for_each(erased, [&](U32 key) { model.erase(key); });
    EXPECT_EQ(set.size(), model.size());
    EXPECT_EQ(std::unordered_set(std::from_range, set.list().to_host()), model);
  }
  set.clear();
  EXPECT_TRUE(set.list().empty());
}

TEST_P(HashMaps, NumberKeysAsTheyFirstAppear) {
  IdMap<U64> map(context());
  std::unordered_map<U64, U32> model;
  std::vector<U64> listed;
  for (const std::size_t count : {0, 1, 1000, 10, 200'000}) {
    const std::vector<U64> keys = random<U64>(count, count / 2 + 1);
    const std::size_t before = listed.size();
    std::ranges::copy_if(keys, std::back_inserter(listed),
                         [&](U64 key) { return model.emplace(key, model.size()).second; });
    EXPECT_EQ(map.insert(upload(keys)).added, listed.size() - before);
    EXPECT_EQ(map.list().to_host(), listed);

    const std::vector<U64> wanted = random<U64>(count, count + 1);
    Buffer<U32> ids(context(), count);
    map.find(upload(wanted), ids);
    EXPECT_EQ(ids.to_host(),
              tabulate(count, [&](auto at) { return model.contains(wanted[at]) ? model[wanted[at]] : kNoId; }));
  }
}

TEST_P(HashMaps, KeepIdsDenseInAFullTable) {
  IdMap<U32> map(context(), 100, {.grows = false});
  const Buffer<U32> keys = upload(tabulate(3000, [](U32 at) { return at / 3; }));
  EXPECT_EQ(map.insert(keys).rejected.size(), 2700);
  const Buffer<U32> listed = map.list();
  Buffer<U32> ids(context(), 100);
  map.find(listed, ids);
  EXPECT_EQ(ids.to_host(), tabulate(100, [](U32 at) { return at; }));
  EXPECT_TRUE(std::ranges::is_sorted(listed.to_host()));
}

TEST_P(HashMaps, StayWithinTheBudgetAndLoseNothing) {
  const Context small = budget_of(3 << 20);
  IdMap<U32> map(small, 1000);
  const Buffer<U32> keys = upload(tabulate(1'000'000, [](U32 at) { return at; }));
  map.insert({keys.data(), 1000});
  EXPECT_THROW(map.insert(keys), OverBudget);
  const std::size_t size = map.size();
  EXPECT_GE(size, 1000);
  Buffer<U32> ids(context(), keys.size());
  context().synchronize();
  map.find(keys, ids);
  small.synchronize();
  EXPECT_EQ(ids.to_host(), tabulate(keys.size(), [&](U32 at) { return at < size ? at : kNoId; }));
  EXPECT_LE(small.memory_use().peak, small.budget());
}

TEST_P(HashMaps, RefuseWhatCannotWork) {
  using Map = HashMap<U32, U32>;
  EXPECT_FAILS(InvalidArgument, Map(context(), 1, {.load = 1}), "from 0.05 to 0.95");
  EXPECT_FAILS(LimitExceeded, Map(context(), SIZE_MAX), "the limits are");
  Map map(context());
  Buffer<U32> three = zeros<U32>(3);
  Buffer<std::uint8_t> flags(context(), 3);
  EXPECT_FAILS(InvalidArgument, map.insert(three, zeros<U32>(2)), "3 items in the keys, but 2 in the values");
  EXPECT_FAILS(InvalidArgument, map.find(three, three, flags), "overlap");
  if (device().is_cuda()) {
    EXPECT_FAILS(InvalidArgument, map.insert(std::vector<U32>(3), three), "not on cuda");
  }
  const Map moved = std::move(map);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_FAILS(InvalidArgument, map.size(), "moved from");
}

TEST_P(HashMaps, TheDownsamplingExampleAgreesWithItsReference) {
  const Process::Result result = Process("cubrick-downsample", {GetParam()}).finish();
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, " on " + to_string(device()), result.output);
}

class LargeHashMaps : public HashMaps {};
ON_DEVICES(LargeHashMaps, "cuda");

TEST_P(LargeHashMaps, AreBuiltInTiles) {
  expect_large_build<U32, U32>(0.5, 3'300'000);
  expect_large_build<U32, U32>(0.95, 6'100'000);
  expect_large_build<U64, U64>(0.9, 3'000'000);
  expect_large_build<U64, U32>(0.5, 1'700'000);
}

TEST_P(LargeHashMaps, SoAreSets) {
  constexpr std::size_t count = 6'500'000;
  HashSet<U32> set(context(), count);
  const std::vector<U32> keys = random<U32>(count, 4 * count);
  std::vector<std::uint8_t> model(4 * count);
  std::ranges::for_each(keys, [&](U32 key) { model[key] = 1; });
  EXPECT_EQ(set.insert(upload(keys)).added, std::ranges::count(model, 1));
  Buffer<std::uint8_t> found(context(), model.size());
  set.contains(upload(tabulate(model.size(), [](U32 at) { return at; })), found);
  EXPECT_TRUE(found.to_host() == model);
}

} // namespace
} // namespace cubrick::test
