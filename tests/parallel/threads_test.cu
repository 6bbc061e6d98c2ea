#include "support/arrays.hpp"

#include <cubrick/atomics.hpp>
#include <cubrick/cached_access.hpp>
#include <cubrick/for_each.hpp>

#ifdef __CUDACC__
#include <cubrick/barrier.cuh>
#endif

#include <algorithm>
#include <map>

// What single threads call: atomics, cached accesses and barriers.
namespace cubrick::test {
namespace {

/// One thread's sum. Threads differ in the call, the address and the amount, and some do nothing.
template <class T> struct Sum {
  T* totals;
  const std::uint32_t* draws;
  std::uint32_t addresses;
  int sign;
  T* olds;

  [[nodiscard]] CUBRICK_HOST_DEVICE static int amount_of(std::uint32_t draw) {
    const int amounts[] = {0, static_cast<int>(draw >> 20 & 15) + 1, (draw & 4) != 0 ? 3 : 0, 1};
    return amounts[draw % 4];
  }
  [[nodiscard]] CUBRICK_HOST_DEVICE std::uint32_t address_of(std::uint32_t draw) const {
    return (draw >> 3) % addresses;
  }

  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    const std::uint32_t draw = draws[at];
    T* const total = totals + address_of(draw);
    if (draw % 4 == 1) {
      olds[at] = sign > 0 ? warp_add(total, amount_of(draw)) : warp_subtract(total, amount_of(draw));
    } else if (draw % 4 == 2) {
      olds[at] = sign > 0 ? warp_add_if<3>(total, (draw & 4) != 0) : warp_subtract_if<3>(total, (draw & 4) != 0);
    } else if (draw % 4 == 3) {
      olds[at] = sign > 0 ? warp_increment(total) : warp_subtract_if<1>(total, true);
    }
  }
};

#ifdef __CUDACC__
template <class T> __global__ void sum_in_odd_blocks(Sum<T> sum) {
  sum(blockIdx.x * detail::threads_in_block() + detail::thread_in_block());
}
#endif

struct alignas(16) Wide {
  std::uint32_t words[8];
  friend bool operator==(const Wide&, const Wide&) = default;
};

template <class T, Load kLoad, Store kStore> struct CopyOne {
  CachedIterator<const T, kLoad> from;
  CachedIterator<T, kLoad, kStore> to;
  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const { to[at] = *(from + at); }
};

static_assert(std::random_access_iterator<CachedIterator<const int, Load::cg>>);
static_assert(std::random_access_iterator<CachedIterator<int, Load::cg, Store::cs>>);
static_assert(std::output_iterator<CachedIterator<int, Load::cg, Store::cs>, int>);

class Threads : public WithArrays {
protected:
  /// At each address, the old values and the amounts must form one unbroken chain.
  template <class T> void expect_sums(std::uint32_t addresses, int sign, std::uint32_t forced) {
    constexpr std::int64_t start = 1 << 20;
    constexpr std::size_t count = std::size_t{105} * 40;
    const std::vector<std::uint32_t> draws =
        tabulate(count, [&](auto) -> std::uint32_t { return (below(UINT32_MAX) & ~(forced >> 2)) | forced % 4; });
    const Buffer<std::uint32_t> there = upload(draws);
    Buffer<T> totals = upload(std::vector<T>(addresses, start));
    Buffer<T> olds = zeros<T>(count);
    const Sum<T> sum{totals.data(), there.data(), addresses, sign, olds.data()};
    if (device().is_cuda()) {
#ifdef __CUDACC__
      launch(context(), sum_in_odd_blocks<T>, {40, {7, 5, 3}}, sum);
#endif
    } else {
      for_each(context(), count, sum);
    }
    const std::vector<T> old = olds.to_host();
    std::vector<std::multimap<std::int64_t, int>> chains(addresses);
    for (std::size_t at = 0; at < count; ++at) {
      if (const int amount = Sum<T>::amount_of(draws[at]); amount != 0) {
        chains[sum.address_of(draws[at])].emplace(sign * (static_cast<std::int64_t>(old[at]) - start), amount);
      }
    }
    EXPECT_EQ(totals.to_host(), tabulate(addresses, [&](auto address) {
                std::int64_t reached = 0;
                for (const auto& [before, amount] : chains[address]) {
                  reached = before == reached ? reached + amount : -start;
                }
                return static_cast<T>(start + sign * reached);
              }));
  }

  template <class T, Load kLoad, Store kStore> void expect_copy(const std::vector<T>& items) {
    const Buffer<T> from = upload(items);
    Buffer<T> to = zeros<T>(items.size());
    for_each(context(), std::ssize(items),
             CopyOne<T, kLoad, kStore>{load_iterator<kLoad>(from.data()), store_iterator<kStore, kLoad>(to.data())});
    EXPECT_TRUE(to.to_host() == items);
  }

  template <class T> void expect_copies(const std::vector<T>& items) {
    expect_copy<T, Load::plain, Store::plain>(items);
    expect_copy<T, Load::ca, Store::wb>(items);
    expect_copy<T, Load::cg, Store::cg>(items);
    expect_copy<T, Load::cs, Store::cs>(items);
    expect_copy<T, Load::cv, Store::wt>(items);
    expect_copy<T, Load::ldg, Store::plain>(items);
    expect_copy<T, Load::volatile_, Store::volatile_>(items);
  }
};
ON_EACH_DEVICE(Threads);

TEST_P(Threads, EachGetTheirOwnOldValue) {
  for (const std::uint32_t addresses : {1, 3, 50}) {
    for (const std::uint32_t forced : {0, 0b1101}) { // The second makes whole warps add their own amounts.
      expect_sums<std::int32_t>(addresses, -1, forced);
      expect_sums<std::uint64_t>(addresses, 1, forced);
      expect_sums<std::uint32_t>(addresses, -1, forced);
      expect_sums<float>(addresses, 1, forced);
      expect_sums<double>(addresses, -1, forced);
    }
  }
}

TEST_P(Threads, LoadAndStoreAnyTypeInEveryWay) {
  expect_copies(random<std::int8_t>(100));
  expect_copies(tabulate(100, [](auto at) { return 0.5 * static_cast<double>(at); }));
  expect_copies(tabulate(100, [](std::int16_t at) { return Vec3<std::int16_t>{at, -1, 3}; }));
  expect_copies(tabulate(100, [](std::uint32_t at) { return Wide{{at, 1, 2, 3, 4, 5, 6, ~at}}; }));
}

TEST(CachedIterators, WorkWithStandardAlgorithms) {
  const std::array from{3, 1, 2};
  std::array<int, 4> to{};
  const auto first = load_iterator<Load::cs>(from.data());
  auto end = std::reverse_copy(first, first + 3, store_iterator<Store::wt>(to.data()));
  *end = end[-1];
  EXPECT_EQ(to, (std::array{2, 1, 3, 3}));
  EXPECT_EQ(std::min_element(first, first + 3) - first, 1);
  EXPECT_LT(first, 1 + first);
}

#ifdef __CUDACC__
/// Each group passes values round its threads, with a late one among them. A group starts only when the next has
/// finished, which it cannot if its barrier waits for the rest of the block.
template <int kThreads> __global__ void take_turns(unsigned* turn, int* results) {
  __shared__ int passed[1024];
  const unsigned thread = detail::thread_in_block();
  const unsigned first = thread / kThreads * kThreads;
  const unsigned size = min(detail::threads_in_block() - first, unsigned{kThreads});
  const long long give_up = clock64() + 20'000'000'000;
  while (load<Load::volatile_>(turn) != first + size && clock64() < give_up) {
  }
  int value = load<Load::volatile_>(turn) == first + size ? static_cast<int>(thread) : -1;
  for (unsigned round = 0; round < 3; ++round) {
    for (const long long late = clock64() + 20'000; thread == first + round % size && clock64() < late;) {
    }
    passed[thread] = value;
    sync_group<kThreads>();
    value = passed[first + (thread - first + 1) % size];
    sync_group<kThreads>();
  }
  results[thread] = value;
  if (thread == first) {
    store<Store::volatile_>(turn, first);
  }
}

class Barriers : public WithArrays {
protected:
  template <int kThreads> void expect_turns(dim3 block) {
    const unsigned threads = block.x * block.y * block.z;
    Buffer<unsigned> turn = upload<unsigned>({threads});
    Buffer<int> results(context(), threads);
    launch(context(), take_turns<kThreads>, {1, block}, turn.data(), results.data());
    EXPECT_EQ(results.to_host(), tabulate(threads,
                                          [&](unsigned thread) -> int {
                                            const unsigned first = thread / kThreads * kThreads;
                                            return first +
                                                   (thread - first + 3) % std::min<unsigned>(threads - first, kThreads);
                                          }))
        << kThreads;
  }
};
ON_DEVICES(Barriers, "cuda");

TEST_P(Barriers, HoldBackOnlyTheirOwnGroup) {
  expect_turns<8>({7, 5, 2});
  expect_turns<32>(100);
  expect_turns<64>({32, 30});
  expect_turns<96>({10, 10, 10});
  expect_turns<512>(1024);
}
#endif

} // namespace
} // namespace cubrick::test
