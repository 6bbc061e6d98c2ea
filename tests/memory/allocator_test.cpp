#include "support/devices.hpp"

#include <cubrick/allocator.hpp>

#include <random>

namespace cubrick::test {
namespace {

constexpr std::size_t kMiB = 1 << 20;

class Allocators : public OnEachDevice {};
ON_EACH_DEVICE(Allocators);

TEST_P(Allocators, ChargeTheBudget) {
  const Allocator<double> allocator(budget_of(512 * kMiB));
  double* const first = allocator.allocate(kMiB);
  EXPECT_EQ(allocator.context().memory_use().current, 8 * kMiB);
  EXPECT_THROW((void)allocator.allocate(64 * kMiB), OverBudget);
  EXPECT_THROW((void)allocator.allocate(SIZE_MAX / 4), OutOfMemory);
  allocator.deallocate(first, kMiB);
  const Allocator<char> bytes(allocator);
  EXPECT_EQ(bytes, Allocator<char>(allocator.context()));
  EXPECT_NE(bytes, Allocator<char>(context()));
  EXPECT_EQ(bytes.context().memory_use().current, 0);
}

TEST_P(Allocators, NeverHandOutOneBlockTwice) {
  std::mt19937 engine(1); // NOLINT(bugprone-random-generator-seed)
  std::vector<std::pair<Buffer<int>, std::vector<int>>> held(20);
  for (int step = 0; step < 300; ++step) {
    auto& [buffer, items] = held[engine() % held.size()];
    ASSERT_EQ(buffer.to_host(), items);
    buffer = {};
    items.assign(100 << engine() % 3, step);
    buffer = {context(), std::span<const int>(items)};
  }
  held.clear();
  context().release_cached_memory();
  EXPECT_EQ(context().cached_memory(), 0);
}

TEST_P(Allocators, CacheNoMoreThanTheirLimit) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the CPU keeps no memory under AddressSanitizer";
#endif
  const auto use = [&](std::size_t bytes) {
    const Buffer<std::byte> first(context(), bytes);
    const Buffer<std::byte> second(context(), bytes);
  };
  use(128 * kMiB);
  EXPECT_GE(context().cached_memory(), 256 * kMiB);
  context().limit_cached_memory(100 * kMiB);
  EXPECT_LE(context().cached_memory(), 100 * kMiB);
  use(128 * kMiB);
  EXPECT_LE(context().cached_memory(), 100 * kMiB);
  use(32 * kMiB);
  EXPECT_GE(context().cached_memory(), 64 * kMiB);
}

TEST(Allocator, ServesAStandardContainer) {
  const Context context(Device::cpu());
  std::vector<int, Allocator<int>> items(100, 7, Allocator<int>(context));
  const auto moved = std::move(items);
  items.assign(50, 1);
  EXPECT_EQ(context.memory_use().current, 600);
}

} // namespace
} // namespace cubrick::test
