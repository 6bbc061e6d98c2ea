#include "support/random.hpp"
#include "surface/surface_test.hpp"

#include <cmath>

// Meshing a live volume by its bricks' ranges of values.
namespace cubrick::test {
namespace {

using BrickRanges = SurfaceTest;

/// A GPU uses ranges only for a volume of more than 64 MiB.
Index3 size_for(Device device, VoxelType type) {
  return device.is_cuda() ? Index3{450, 390, 400 / voxel_bytes(type) + 1} : Index3{210, 140, 70};
}

TEST_P(BrickRanges, FollowEveryCommitAndNoDiscardedEdit) {
  for (const VoxelType type : {VoxelType::int8, VoxelType::uint16, VoxelType::float32, VoxelType::float64}) {
    Random random(static_cast<unsigned>(type));
    Volume initial(context(), VolumeInfo{{131, 70, 65}, type});
    fill(context(), initial, 50);
    Publisher publisher(context(), "ranges", initial.view());
    const LiveReader reader("ranges");
    for (int step = 0; step < 12; ++step) {
      Edit edit = publisher.edit();
      fill(context(), {edit, random.box_in(initial.info().size)}, static_cast<double>(random.below(100)));
      if (step % 4 == 1) {
        continue;
      }
      edit.commit();
      const Lease lease = reader.lease();
      const VolumeSource source = lease;
      const BrickGrid grid(initial.info().size);
      ASSERT_EQ(source.brick_ranges().size(), grid.count());
      for (std::size_t brick = 0; brick < grid.count(); ++brick) {
        const ValueRange due = value_range(context(), lease.view().cropped(grid.box(brick))).value_or(ValueRange{});
        EXPECT_EQ(std::pair(source.brick_ranges()[brick].min, source.brick_ranges()[brick].max),
                  std::pair(due.min, due.max));
      }
    }
  }
}

TEST_P(BrickRanges, GiveTheSameMeshAsReadingEverything) {
  for (const VoxelType type : {VoxelType::uint8, VoxelType::float32}) {
    const Index3 size = size_for(device(), type);
    Volume initial(context(), VolumeInfo{.size = size, .type = type, .slope = type == VoxelType::uint8 ? 1.0 : -1.0});
    fill(context(), initial, 1);
    Publisher publisher(context(), "same", initial.view());
    const LiveReader reader("same");
    Random random(1);
    for (int step = 0; step < 8; ++step) {
      SCOPED_TRACE(step);
      Edit edit = publisher.edit();
      if (step < 2) { // Whole bricks, so that the surface runs between two that are not read.
        fill(context(), {edit, {Index3{step + 1, step, 0} * 64, {64, 64, 64}}}, 9);
      } else {
        const Vec3d centre = random.size(size).as<double>();
        brush(context(), edit, {centre, 6}, step == 5 && type == VoxelType::float32 ? NAN : 9);
      }
      edit.commit();
      const Lease lease = reader.lease();
      const double level = std::array{5.0, 9.0, 1.0}.at(step % 3);
      const IsosurfaceOptions options{step % 4 < 2 ? Inside::above : Inside::below, Coordinates::index, step % 2 == 0};
      const HostMesh due = isosurface(context(), lease.view(), level, options);
      EXPECT_EQ(HostMesh(isosurface(context(), lease, level, options)), due);
      std::vector<Triangle> streamed;
      const auto collect = [&](const MeshPiece& piece) {
        std::ranges::copy(piece.triangles, std::back_inserter(streamed));
      };
      const SurfaceReport report =
          stream_isosurface(budget_of(device().is_cuda() ? 12 << 20 : 3 << 19), lease, level, collect, options);
      EXPECT_GT(report.stream.chunks, 1);
      EXPECT_TRUE(streamed == due.triangles);
    }
  }
}

TEST_P(BrickRanges, ABrickOnOneSideIsNotRead) {
  Volume volume(context(), VolumeInfo{size_for(device(), VoxelType::float32), VoxelType::float32});
  fill(context(), volume, 0);
  brush(context(), volume, {{30, 30, 30}, 9}, 1);
  const HostMesh one_ball = isosurface(context(), volume.view(), 0.5);
  brush(context(), volume, {{160, 100, 30}, 9}, 1);
  std::vector<ValueRange> ranges(BrickGrid(volume.info().size).count());
  ranges[0].max = 1; // They hide the second ball.
  EXPECT_EQ(HostMesh(isosurface(context(), {volume.view(), ranges}, 0.5)), one_ball);
  ranges.pop_back();
  EXPECT_FAILS(InvalidArgument, isosurface(context(), {volume.view(), ranges}, 0.5), "ranges for");
}

ON_EACH_DEVICE(BrickRanges);

} // namespace
} // namespace cubrick::test
