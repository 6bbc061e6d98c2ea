#include "support/arrays.hpp"

#include <cubrick/sort.hpp>

#include <algorithm>
#include <cmath>

namespace cubrick::test {
namespace {

class Sorts : public WithArrays {
protected:
  /// `Value` is void to sort the keys alone.
  template <class Value, class Key>
  void expect_stable(const std::vector<Key>& keys, std::optional<BitRange> bits = {}) {
    SCOPED_TRACE(testing::Message() << keys.size() << " keys of " << sizeof(Key) << " bytes");
    using Bits = detail::BitsOf<Key>;
    std::vector<std::size_t> order = tabulate(keys.size(), [](auto at) { return at; });
    std::ranges::stable_sort(order, {}, [&](std::size_t at) {
      if constexpr (std::is_unsigned_v<Key>) {
        const auto [first, end] = bits.value_or(BitRange{0, 64});
        return first == end ? 0 : std::uint64_t{keys[at]} << (64 - end) >> (64 - end + first);
      } else {
        return keys[at];
      }
    });
    Buffer<Key> sorted = upload(keys);
    if constexpr (std::is_void_v<Value>) {
      sort(context(), sorted, bits);
    } else {
      Buffer<Value> values = upload(tabulate(keys.size(), [](auto at) -> Value { return ~at; }));
      sort_by_key(context(), sorted, values, bits);
      EXPECT_EQ(values.to_host(), tabulate(keys.size(), [&](auto at) -> Value { return ~order[at]; }));
    }
    const std::vector<Key> got = sorted.to_host();
    EXPECT_EQ(tabulate(got.size(), [&](auto at) { return std::bit_cast<Bits>(got[at]); }),
              tabulate(got.size(), [&](auto at) { return std::bit_cast<Bits>(keys[order[at]]); }));
  }

  template <class Key, class Value> void expect_sorts() {
    for (const std::size_t count : {0, 1, 2, 31, 1000, 30'000}) {
      expect_stable<Value>(random<Key>(count));
      expect_stable<Value>(random<Key>(count, 7));
      expect_stable<Value>(tabulate(count, [&](auto) -> Key { return below(count / 3 + 1) << 49 | below(3); }));
      if constexpr (std::is_unsigned_v<Key>) {
        const auto end = static_cast<int>(1 + below(8 * sizeof(Key)));
        expect_stable<Value>(random<Key>(count), BitRange{static_cast<int>(below(end)), end});
        expect_stable<Value>(random<Key>(count), BitRange{3, 3});
      }
    }
  }
};
ON_EACH_DEVICE(Sorts);

TEST_P(Sorts, MatchAStableSortOverAnyBits) {
  expect_sorts<std::uint8_t, void>();
  expect_sorts<std::uint16_t, std::uint64_t>();
  expect_sorts<std::uint32_t, void>();
  expect_sorts<std::uint64_t, std::uint32_t>();
  expect_sorts<std::int64_t, void>();
  expect_sorts<std::int8_t, std::uint32_t>();
}

TEST_P(Sorts, OrderFloats) {
  const std::vector<float> special{0.0F, -0.0F, 1e-40F, -1e-40F, INFINITY, -INFINITY, 1.5F, -1.5F, -2};
  for (const std::size_t count : {40, 30'000}) {
    expect_stable<void>(tabulate(count, [&](auto) { return special[below(special.size())]; }));
  }
  Buffer<float> keys = upload<float>({NAN, INFINITY, -NAN, -INFINITY});
  sort(context(), keys);
  const std::vector<float> sorted = keys.to_host();
  EXPECT_TRUE(std::isnan(sorted[0]) && sorted[1] < sorted[2] && std::isnan(sorted[3]));
}

TEST_P(Sorts, SayWhichBufferHoldsTheResult) {
  for (const int end : {8, 16, 32}) {
    std::vector<std::uint32_t> items = random<std::uint32_t>(end == 8 ? 1'000'000 : 20'000, 256);
    Buffer<std::uint32_t> first = upload(items);
    Buffer<std::uint32_t> second(context(), items.size());
    DoubleBuffer<std::uint32_t> keys{first, second};
    sort(context(), keys, BitRange{0, end});
    std::ranges::sort(items);
    EXPECT_EQ((keys.current.data() == first.data() ? first : second).to_host(), items);
    EXPECT_EQ(keys.spare.data(), keys.current.data() == first.data() ? second.data() : first.data());
  }
}

TEST_P(Sorts, RefuseWhatCannotWork) {
  Buffer<std::uint64_t> keys = zeros<std::uint64_t>(3);
  Buffer<std::uint32_t> longer = zeros<std::uint32_t>(4);
  DoubleBuffer<std::uint32_t> same{longer, longer};
  EXPECT_FAILS(InvalidArgument, sort(context(), same), "overlap");
  EXPECT_FAILS(InvalidArgument, sort(context(), longer, BitRange{0, 33}), "the keys have 32");
  EXPECT_FAILS(InvalidArgument, sort(context(), zeros<float>(3), BitRange{0, 8}), "not unsigned");
  EXPECT_FAILS(InvalidArgument, sort_by_key(context(), keys, longer), "4 in the values");
}

} // namespace
} // namespace cubrick::test
