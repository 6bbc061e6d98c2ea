#include "core/byte_size.hpp"
#include "support/devices.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <thread>

namespace cubrick::test {
namespace {

TEST(BudgetText, ReadsSizesAsPeopleWriteThem) {
  const std::vector<std::pair<const char*, std::uint64_t>> sizes{
      {"0", 0},           {"4096", 4096},       {"12 B", 12},         {"64MiB", 64 * kMiB}, {"64mib", 64 * kMiB},
      {"64M", 64 * kMiB}, {"64Mi", 64 * kMiB},  {" 2 KiB ", 2048},    {"1kB", 1000},        {"500MB", 500'000'000},
      {"1.5g", 3 << 29},  {"1.5 GiB", 3 << 29}, {"2TiB", 2048 * kGiB}};
  for (const auto& [text, bytes] : sizes) {
    EXPECT_EQ(Budget::parse(text).bytes, bytes) << text;
  }
  for (const char* text : {"", "MiB", "-1", "1,5GiB", "1e9", "nan", "64 MiB more", "64PiB", "50%", "99999999999TiB"}) {
    EXPECT_FAILS(InvalidArgument, Budget::parse(text), "is no size") << text;
  }
}

TEST(HostBuffers, TakeNoMoreThanTheirBytesOfResidentMemory) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's own memory would count";
#endif
  const auto resident = [] {
    std::uint64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * getpagesize();
  };
  const std::uint64_t before = resident();
  const Context small(Device::cpu(), Budget{64 * kMiB});
  for (const std::size_t bytes : {2 * kMiB, kMiB, 2 * kMiB + 1}) {
    std::vector<Buffer<char>> buffers;
    while (small.budget_left() >= bytes) {
      std::fill_n(buffers.emplace_back(small, bytes).data(), bytes, 1);
    }
    EXPECT_LT(resident(), before + 66 * kMiB) << bytes;
  }
}

using Buffers = OnEachDevice;

TEST_P(Buffers, HoldTheirValuesAndAreAccountedFor) {
  std::vector<std::uint32_t> values(1'000'003);
  std::ranges::iota(values, 7);
  {
    Buffer<std::uint32_t> first(context(), values);
    const Buffer<std::uint32_t> second = std::move(first);
    EXPECT_EQ(second.device(), device());
    EXPECT_EQ(second.to_host(), values);
    EXPECT_EQ(context().memory_use().current, 4 * values.size());
  }
  context().release_cached_memory();
  EXPECT_EQ(context().memory_use().current, 0);
  EXPECT_EQ(context().memory_use().peak, 4 * values.size());
}

TEST_P(Buffers, OutliveTheirContext) {
  const std::vector<int> values{1, 2, 3};
  const Buffer<int> buffer(Context(device()), values);
  EXPECT_EQ(buffer.to_host(), values);
}

TEST_P(Buffers, TooLargeIsAnErrorThatLeavesTheContextUsable) {
  const Context generous(device(), Budget{UINT64_MAX});
  EXPECT_FAILS(OutOfMemory, Buffer<double>(generous, SIZE_MAX / 4), "cannot allocate");
  EXPECT_FAILS(OutOfMemory, Buffer<char>(generous, 2 * device_info(device()).total_memory), "out of memory");
  EXPECT_EQ(Buffer<int>(generous, std::vector{5}).to_host(), std::vector{5});
  EXPECT_EQ(generous.memory_use().current, 0);
  EXPECT_EQ(generous.memory_use().peak, sizeof(int));
}

TEST_P(Buffers, TheDefaultBudgetIsTheSafeLimit) {
  const auto available = static_cast<double>(available_memory(device()));
  EXPECT_NEAR(static_cast<double>(safe_memory_limit(device())), 0.8 * available, 0.05 * available);
  EXPECT_NEAR(static_cast<double>(context().budget()), 0.8 * available, 0.05 * available);
}

TEST_P(Buffers, GoingOverSaysWhatWasNeededAndWhatWasThere) {
  const Context small(device(), Budget{1000});
  const Buffer<char> held(small, 700);
  EXPECT_EQ(small.budget_left(), 300);
  EXPECT_FAILS(OverBudget, Buffer<char>(small, 301),
               "301 bytes on " + to_string(device()) + ": only 300 bytes of the budget of 1000 bytes");
  EXPECT_EQ(budget_needed_by([&] { return Buffer<char>(small, 301); }), 1001);
  EXPECT_FAILS(OverBudget, Volume(small, VolumeInfo{{10, 10, 10}, VoxelType::uint8}), "1000 bytes on");
  EXPECT_FAILS(OverBudget, Publisher(small, "over", Volume(context(), VolumeInfo{{9, 9, 9}, VoxelType::uint8}).view()),
               "budget");
  EXPECT_EQ(Buffer<char>(small, 300).size(), 300);
  EXPECT_EQ(small.memory_use().peak, 1000);
  small.reset_peak();
  EXPECT_EQ(small.memory_use().peak, 700);
}

TEST_P(Buffers, ThreadsTogetherStayWithinTheBudget) {
  const Context shared(device(), Budget{3 * kMiB});
  std::atomic<int> granted = 0;
  on_threads(8, [&](int) {
    for (int round = 0; round < 100; ++round) {
      try {
        const Buffer<char> buffer(shared, kMiB);
        ++granted;
        std::this_thread::yield();
      } catch (const OverBudget& error) {
        EXPECT_EQ(error.needed(), 4 * kMiB);
      }
    }
  });
  EXPECT_GE(granted, 3);
  EXPECT_LE(shared.memory_use().peak, 3 * kMiB);
  EXPECT_EQ(shared.memory_use().current, 0);
}

TEST_P(Buffers, CrossToTheDeviceAndBackAtEverySize) {
  std::vector<std::uint8_t> bytes(70 * kMiB + 5);
  std::ranges::generate(bytes, [state = 1U]() mutable { return (state = state * 69069 + 1) >> 24; });
  for (const std::size_t edge : {std::size_t{16}, 4 * kKiB, 64 * kKiB, 256 * kKiB, kMiB, 8 * kMiB, 70 * kMiB}) {
    for (const std::size_t size : {edge - 1, edge, edge + 1}) {
      const std::span<const std::uint8_t> sent = std::span(bytes).subspan(size % 4, size);
      const std::vector<std::uint8_t> received = Buffer<std::uint8_t>(context(), sent).to_host();
      EXPECT_TRUE(std::ranges::equal(received, sent)) << size;
    }
  }
}

ON_EACH_DEVICE(Buffers);

} // namespace
} // namespace cubrick::test
