#include "support/arrays.hpp"

#include <cubrick/for_each.hpp>
#include <cubrick/primitives.hpp>

#include <numeric>

namespace cubrick::test {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;
using Flag = std::uint8_t;

constexpr std::array<std::size_t, 8> kCounts{0, 1, 2, 33, 4097, 32'768, 32'769, 150'001};

struct Below {
  U32 end;
  CUBRICK_HOST_DEVICE bool operator()(U32 item) const { return item < end; }
};

struct Least {
  CUBRICK_HOST_DEVICE U32 operator()(U32 a, U32 b) const { return a < b ? a : b; }
};

/// Composes maps x -> a x + b, with a in the high half. It is associative but not commutative.
struct Compose {
  CUBRICK_HOST_DEVICE U64 operator()(U64 first, U64 second) const {
    const U32 a = (first >> 32 | 1) * (second >> 32 | 1);
    const U32 b = (second >> 32 | 1) * first + second;
    return U64{a} << 32 | b;
  }
};

class Primitives : public WithArrays {};
ON_EACH_DEVICE(Primitives);

TEST_P(Primitives, TestItems) {
  for (const std::size_t count : kCounts) {
    std::vector<U32> items(count, 5);
    EXPECT_FALSE(any(context(), upload(items), Below{5}));
    EXPECT_TRUE(all(context(), upload(items), Below{6}));
    for (const std::size_t at : {std::size_t{0}, count - 1}) {
      if (at < count) {
        items[at] = 4;
        EXPECT_TRUE(any(context(), upload(items), Below{5}));
        items[at] = 6;
        EXPECT_FALSE(all(context(), upload(items), Below{6}));
        items[at] = 5;
      }
    }
  }
}

TEST_P(Primitives, CheckOrder) {
  for (const std::size_t count : kCounts) {
    std::vector<U32> items = tabulate(count, [](U32 at) { return at / 2 + 1; });
    std::vector<Flag> starts(count);
    EXPECT_TRUE(is_sorted(context(), upload(items)));
    EXPECT_EQ(is_sorted(context(), upload(items), std::greater<>{}), count < 3);
    if (count > 1) {
      items.back() = 0;
      starts[count - 2] = 1;
      EXPECT_FALSE(is_sorted(context(), upload(items)));
      EXPECT_FALSE(is_sorted_by_segment(context(), upload(items), upload(starts)));
      starts.back() = 2;
    }
    EXPECT_TRUE(is_sorted_by_segment(context(), upload(items), upload(starts)));
  }
}

TEST_P(Primitives, ReduceFromTheInitialValueOnly) {
  for (const std::size_t count : kCounts) {
    const std::vector<U32> items = tabulate(count, [&](auto) -> U32 { return below(UINT32_MAX) | 1; });
    const Buffer<U32> there = upload(items);
    EXPECT_EQ(reduce(context(), there, U64{7}), std::accumulate(items.begin(), items.end(), U64{7}));
    EXPECT_EQ(reduce(context(), there, UINT32_MAX, Least{}),
              std::accumulate(items.begin(), items.end(), UINT32_MAX, Least{}));
    EXPECT_EQ(reduce(context(), there, 3U, std::multiplies<>{}),
              std::accumulate(items.begin(), items.end(), 3U, std::multiplies<>{}));
  }
  EXPECT_EQ(reduce(context(), upload<double>({0.25, 0.5}), 1), 1.75);
}

TEST_P(Primitives, ScanInOrder) {
  for (const std::size_t count : kCounts) {
    const std::vector<U64> items = random<U64>(count);
    std::vector<U64> expected(count);
    Buffer<U64> input = upload(items);
    Buffer<U64> output(context(), count);
    inclusive_scan(context(), input, output, Compose{});
    std::inclusive_scan(items.begin(), items.end(), expected.begin(), Compose{});
    EXPECT_EQ(output.to_host(), expected);
    exclusive_scan(context(), input, input, 12345, Compose{});
    std::exclusive_scan(items.begin(), items.end(), expected.begin(), U64{12345}, Compose{});
    EXPECT_EQ(input.to_host(), expected);
  }
}

TEST_P(Primitives, CopyWhatIsChosenAndNothingMore) {
  for (const std::size_t count : kCounts) {
    for (const U32 end : {0, 30, 100}) {
      const std::vector<U32> items = random<U32>(count, 100);
      std::vector<U32> expected(count);
      const std::size_t chosen = std::ranges::copy_if(items, expected.begin(), Below{end}).out - expected.begin();
      Buffer<U32> passed = zeros<U32>(count);
      Buffer<U32> flagged = zeros<U32>(count);
      const Buffer<Flag> flags =
          upload(tabulate(count, [&](auto at) -> Flag { return items[at] < end ? 1 + at % 3 : 0; }));
      EXPECT_EQ(copy_if(context(), upload(items), passed, Below{end}), chosen);
      EXPECT_EQ(copy_flagged(context(), upload(items), flags, flagged), chosen);
      EXPECT_EQ(passed.to_host(), expected);
      EXPECT_EQ(flagged.to_host(), expected);
    }
  }
}

TEST_P(Primitives, CombineRuns) {
  for (const std::size_t count : kCounts) {
    for (const std::size_t usual_length : {1, 5, 100'000}) {
      U32 key = 0;
      const std::vector<U32> keys =
          tabulate(count, [&](auto) { return key = (key + (below(usual_length) == 0 ? 1 : 0)) % 3; });
      const std::vector<U64> values = random<U64>(count);
      std::vector<U32> heads;
      std::vector<U32> lengths;
      std::vector<U64> totals;
      for (std::size_t at = 0; at < count; ++at) {
        if (at == 0 || keys[at] != heads.back()) {
          heads.push_back(keys[at]);
          lengths.push_back(1);
          totals.push_back(values[at]);
        } else {
          ++lengths.back();
          totals.back() = Compose{}(totals.back(), values[at]);
        }
      }
      std::array<Buffer<U32>, 3> got{zeros<U32>(count), zeros<U32>(count), zeros<U32>(count)};
      Buffer<U64> combined(context(), count);
      EXPECT_EQ(first_of(got[0], run_length_encode(context(), upload(keys), got[0], got[1])), heads);
      EXPECT_EQ(first_of(got[1], heads.size()), lengths);
      EXPECT_EQ(first_of(got[2], reduce_by_key(context(), upload(keys), upload(values), got[2], combined, Compose{})),
                heads);
      EXPECT_EQ(first_of(combined, heads.size()), totals);
    }
  }
}

TEST_P(Primitives, RefuseArraysThatDoNotFit) {
  Buffer<U64> items = zeros<U64>(300);
  Buffer<U32> keys = zeros<U32>(300);
  Buffer<U32> heads = zeros<U32>(300);
  Buffer<Flag> narrow(context(), 300);
  EXPECT_FAILS(InvalidArgument, inclusive_scan(context(), items, std::span(items.data(), 299), Compose{}),
               "299 in the output");
  EXPECT_FAILS(InvalidArgument,
               inclusive_scan(context(), std::span(items.data(), 9), std::span(items.data() + 1, 9), Compose{}),
               "overlap");
  EXPECT_FAILS(InvalidArgument, copy_if(context(), keys, keys, Below{1}), "overlap");
  EXPECT_FAILS(LimitExceeded, run_length_encode(context(), keys, heads, narrow), "wider type");
  if (device().is_cuda()) {
    EXPECT_FAILS(InvalidArgument, reduce(context(), std::vector<U32>(3), U64{0}), "not on cuda");
    EXPECT_FAILS(InvalidArgument, reduce(host(), keys, U64{0}), "not on cpu");
  }
}

TEST_P(Primitives, ReuseTheirScratch) {
  const Buffer<U32> items = zeros<U32>(1000);
  const std::uint64_t before = context().memory_use().current;
  EXPECT_EQ(reduce(context(), items, U64{1}), 1);
  context().reset_peak();
  EXPECT_EQ(reduce(context(), items, U64{2}), 2);
  EXPECT_EQ(context().memory_use().peak, context().memory_use().current);
  context().release_cached_memory();
  EXPECT_EQ(context().memory_use().current, before);
}

struct MarkFrom {
  Flag* flags;
  std::int64_t first;
  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const { flags[at] = at >= first ? 1 : 0; }
};

class LargePrimitives : public WithArrays {};
ON_DEVICES(LargePrimitives, "cuda");

TEST_P(LargePrimitives, CountPast32Bits) {
  constexpr std::int64_t count = (std::int64_t{1} << 32) + 1000;
  Buffer<Flag> flags(context(), count);
  Buffer<Flag> output(context(), count);
  for_each(context(), count, MarkFrom{flags.data(), 10});
  EXPECT_EQ(reduce(context(), flags, U64{0}), count - 10);
  EXPECT_EQ(copy_flagged(context(), flags, flags, output), count - 10);
  for_each(context(), count, MarkFrom{flags.data(), count - 3});
  EXPECT_FALSE(all(context(), flags, Below{1}));
  inclusive_scan(context(), flags, output);
  EXPECT_EQ(reduce(context(), output, U64{0}), 6);
}

} // namespace
} // namespace cubrick::test
