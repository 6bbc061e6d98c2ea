#include "transfer/scatter.hpp"

namespace cubrick::test {
namespace {

using Batches = OnEachDevice;

TEST_P(Batches, FillAndReadVolumesAtAnySizeAndAlignment) {
  for (unsigned seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const VolumeInfo info{seed % 8 == 0 ? Index3{128, 20, 9} : random.size({150, 30, 9}), random.type()};
    const Scatter scatter(context(), info.size, voxel_bytes(info.type), seed);
    const BrickBatch batch(context(), scatter.bricks, voxel_bytes(info.type));
    const Context& holder = seed % 5 == 4 ? host() : context();
    const Bytes before = random_bytes(info.bytes(), seed + 100);

    Buffer<std::uint8_t> memory(holder, before);
    Volume volume =
        Volume::borrow({info, reinterpret_cast<std::byte*>(memory.data()), info.dense_strides(), holder.device()});
    batch.copy_to(volume);
    EXPECT_EQ(memory.to_host(), scatter.pasted_into(before));
    EXPECT_EQ(volume.changed_since(1), bricks_with(info.size, [&](const Index3& at) {
                return std::ranges::any_of(scatter.bricks, [&](const Brick& brick) { return holds(brick.box, at); });
              }));

    copy(holder, {info, reinterpret_cast<const std::byte*>(before.data()), info.dense_strides()}, volume.modify());
    batch.copy_from(volume.view());
    EXPECT_TRUE(scatter.was_read_from(before));
  }
}

TEST_P(Batches, CountFromTheTargetsBoxAndFollowItsStrides) {
  const auto patch = Field<std::int16_t>::random({3, 2, 2}, 1, 99, 1);
  const Volume source(context(), patch.view());
  const std::array bricks{Brick{source.view().data, device(), {{1, 0, 0}, patch.size}}};
  Volume volume(context(), VolumeInfo{{9, 8, 7}, VoxelType::int16});
  fill(context(), volume, 0);
  MutableVolumeView mirrored = volume.modify();
  mirrored.data += 8 * mirrored.strides.x;
  mirrored.strides.x *= -1;
  BrickBatch(context(), bricks, 2).copy_to({mirrored, {{2, 3, 4}, {5, 5, 3}}});
  const auto due = Field<std::int16_t>::of({9, 8, 7}, [&](const Index3& at) {
    const Index3 in_patch = Index3{8 - at.x, at.y, at.z} - Index3{3, 3, 4};
    return holds({{}, patch.size}, in_patch) ? patch[in_patch] : 0;
  });
  EXPECT_EQ(Field<std::int16_t>::read(context(), volume.view()).values, due.values);
}

TEST_P(Batches, AHostBrickLargerThanTheBudgetPassesInPieces) {
  auto field = Field<std::uint16_t>::random({301, 200, 40}, 0, 9999, 1);
  Volume volume(context(), field.view().info);
  const std::array bricks{MutableBrick{field.values.data(), Device::cpu(), {{}, field.size}}};
  const BrickBatch batch(budget_of(1 << 20), bricks, 2);
  batch.copy_to(volume);
  const std::vector<std::uint16_t> original = field.values;
  std::ranges::fill(field.values, 0);
  batch.copy_from(volume.view());
  EXPECT_EQ(field.values, original);
}

TEST_P(Batches, BadBricksAreRefusedBeforeAnythingIsWritten) {
  const auto field = Field<float>::random({8, 8, 8}, 0, 9, 1);
  Volume volume(context(), field.view());
  const Buffer<float> ones(context(), std::vector<float>(1000, 1));
  const Brick good{ones.data(), device(), {{}, {4, 4, 4}}};
  const auto copy_with = [&](const Brick& second, std::int64_t element_bytes = 4) {
    BrickBatch(context(), std::array{good, second}, element_bytes).copy_to(volume);
  };
  const auto with_box = [&](const Box& box) { return Brick{ones.data(), device(), box}; };
  EXPECT_FAILS(InvalidArgument, copy_with(with_box({{5, 0, 0}, {4, 4, 4}})), "at (5, 0, 0) is empty or sticks out");
  EXPECT_FAILS(InvalidArgument, copy_with(with_box({{-1, 0, 0}, {4, 4, 4}})), "brick 1 has a box");
  EXPECT_FAILS(InvalidArgument, copy_with(with_box({{INT64_MAX, 0, 0}, {4, 4, 4}})), "brick 1 has a box");
  EXPECT_FAILS(InvalidArgument, copy_with(with_box({{}, {4, 0, 4}})), "brick 1 has a box");
  EXPECT_FAILS(InvalidArgument, copy_with(good.with_ghosts(-1)), "stores 2x2x2, which does not hold its box of 4x4x4");
  EXPECT_FAILS(InvalidArgument, copy_with({ones.data(), device(), good.box, Index3{5, 4, 4}}), "no centred place");
  EXPECT_FAILS(InvalidArgument, copy_with({ones.data(), device(), good.box, Index3{5, 4, 4}, Index3{2, 0, 0}}),
               "does not hold");
  EXPECT_FAILS(InvalidArgument, copy_with({nullptr, device(), good.box}), "null");
  EXPECT_FAILS(InvalidArgument, copy_with({volume.view().data, device(), good.box}), "own memory");
  EXPECT_FAILS(InvalidArgument, copy_with(good, 2), "elements of 4 bytes and the bricks' of 2");
  EXPECT_FAILS(InvalidArgument, copy_with(good, 3), "1, 2, 4, 8 or 16");
  EXPECT_FAILS(InvalidArgument, BrickBatch(context(), {&good, 1}, 4).copy_from(volume.view()), "constant bricks");
  if (device().is_cuda()) {
    EXPECT_FAILS(InvalidArgument, copy_with({field.values.data(), device(), good.box}), "not there");
    EXPECT_FAILS(InvalidArgument, copy_with(good.with_ghosts(10'000)), "its allocation ends");
  }
  BrickBatch(context(), std::span<const Brick>(), 4).copy_to(volume);
  EXPECT_EQ(volume.version(), 1);
  EXPECT_EQ(Field<float>::read(context(), volume.view()).values, field.values);
}

ON_EACH_DEVICE(Batches);

TEST(WhatOnlyCudaHas, IsRefusedOnTheCpu) {
  const VolumeInfo info{{4, 4, 4}, VoxelType::uint8};
  EXPECT_FAILS(InvalidArgument, Array(host(), info.size, info.type), "needs a context on a GPU");
  EXPECT_FAILS(InvalidArgument, Texture(host(), info), "needs a context on a GPU");
  EXPECT_FAILS(InvalidArgument, IpcBrick(host(), info), "needs a context on a GPU");
  EXPECT_FAILS(InvalidArgument, ImportedBrick(host(), IpcHandle{}), "needs a context on a GPU");
}

} // namespace
} // namespace cubrick::test
