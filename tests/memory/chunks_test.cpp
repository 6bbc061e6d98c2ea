#include "support/devices.hpp"
#include "support/properties.hpp"

namespace cubrick::test {
namespace {

TEST(LargestBuffer, RoundsDownToElementsRowsOrLayers) {
  EXPECT_EQ(largest_buffer(103, 4, 1000), 25);
  EXPECT_EQ(largest_buffer(103, 4, 10), 10);
  EXPECT_EQ(largest_buffer(103, 4, 10, 7), 20);
  EXPECT_EQ(largest_buffer(1000, 4, 10, 7), 70);
  EXPECT_EQ(largest_buffer(1000, 4, {10, 7, 9}), 210);
  EXPECT_EQ(largest_buffer(279, 4, {10, 7, 9}), 0);
  EXPECT_EQ(largest_buffer(UINT64_MAX, 1, {1 << 20, 1 << 20, 1 << 20}), std::int64_t{1} << 60);
  EXPECT_EQ(largest_buffer(1000, 1, {INT64_MAX, INT64_MAX, 2}), 0);
}

TEST(LargestBuffer, ZeroSizesDivideNothing) {
  EXPECT_EQ(largest_buffer(0, 4, 10), 0);
  EXPECT_EQ(largest_buffer(100, 4, 0), 0);
  EXPECT_EQ(largest_buffer(100, 4, 0, 5), 0);
  EXPECT_EQ(largest_buffer(100, 4, {5, 0, 5}), 0);
  EXPECT_THROW(std::ignore = largest_buffer(100, 0, 10), InvalidArgument);
  EXPECT_THROW(std::ignore = largest_buffer(100, 4, -2, -3), InvalidArgument);
}

TEST(ChunkPlans, AdvanceByTheChunkLessTheOverlap) {
  EXPECT_EQ(ChunkPlan(100, 40, 0).count(), 3);
  EXPECT_EQ(ChunkPlan(100, 40, 20).count(), 4);
  EXPECT_EQ(ChunkPlan(50, 25, 10).count(), 3);
  EXPECT_EQ(ChunkPlan(100, 20, 10).count(), 9);
  EXPECT_EQ(ChunkPlan(101, 2, 1).count(), 100);
  EXPECT_EQ(ChunkPlan(5, 10, 0).count(), 1);
  EXPECT_EQ(ChunkPlan(50, 25, 10)[2], (Range{30, 20}));
  EXPECT_EQ(ChunkPlan(INT64_MAX, INT64_MAX - 1, 1)[1], (Range{INT64_MAX - 2, 2}));
}

TEST(ChunkPlans, DataNoLongerThanTheOverlapGetsAChunk) {
  EXPECT_EQ(ChunkPlan(3, 10, 3)[0], (Range{0, 3}));
  EXPECT_EQ(ChunkPlan(1, 10, 3).owned(0), (Range{0, 1}));
  EXPECT_EQ(ChunkPlan(0, 10, 3).count(), 0);
}

TEST(ChunkPlans, ThatCannotAdvanceAreRefused) {
  EXPECT_THROW(ChunkPlan(100, 0), InvalidArgument);
  EXPECT_THROW(ChunkPlan(100, 10, 10), InvalidArgument);
  EXPECT_THROW(ChunkPlan(-1, 10), InvalidArgument);
  EXPECT_THROW(std::ignore = ChunkPlan(100, 40)[3], InvalidArgument);
}

TEST(ChunkPlans, OwnEachItemOnceWithItsNeighboursAtHand) {
  EXPECT_TRUE(rc::check([] {
    const std::int64_t total = *rc::gen::inRange(1, 300);
    const std::int64_t overlap = *rc::gen::inRange(0, 12);
    const std::int64_t chunk = overlap + *rc::gen::inRange(1, 40);
    const ChunkPlan plan(total, chunk, overlap);
    std::int64_t next = 0;
    for (std::int64_t index = 0; index < plan.count(); ++index) {
      const Range owned = plan.owned(index);
      RC_ASSERT(owned.first == next && owned.count > 0 && plan[index].count <= chunk);
      RC_ASSERT(plan[index].first == std::max<std::int64_t>(owned.first - overlap / 2, 0));
      RC_ASSERT(plan[index].end() == std::min(owned.end() + (overlap + 1) / 2, total));
      next = owned.end();
    }
    RC_ASSERT(next == total);
  }));
}

} // namespace
} // namespace cubrick::test
