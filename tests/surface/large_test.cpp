#include "surface/surface_test.hpp"

namespace cubrick::test {
namespace {

using Large = SurfaceTest;

TEST_P(Large, TooManyVerticesForTheIndexTypeIsAnError) {
  // Strides of one byte on every axis turn a short array into a checkerboard, with three vertices a voxel.
  constexpr std::int64_t n = 1129;
  const auto stripes = Field<std::uint8_t>::of({3 * n, 1, 1}, [](const Index3& at) { return at.x % 2; });
  const Volume line(context(), stripes.view());
  const VolumeView checkerboard{{{n, n, n}, VoxelType::uint8}, line.view().data, {1, 1, 1}, device()};
  EXPECT_FAILS(LimitExceeded, isosurface(context(), checkerboard, 0.5),
               std::to_string(3 * n * n * (n - 1)) + " vertices, too many for 32-bit indices");
  EXPECT_EQ(context().memory_use().current, stripes.values.size());
}

ON_EACH_DEVICE(Large);

using LargeOnGpu = SurfaceTest;

TEST_P(LargeOnGpu, FeatureInTheFarCornerOfMoreThanTwoToThe32Voxels) {
  const Index3 size{1701, 1650, 1600};
  ASSERT_GT(product(size), std::int64_t{1} << 32);
  const auto feature = Field<std::uint8_t>::of({9, 8, 7}, [](const Index3& at) { return at.x * at.y * at.z % 7 * 30; });
  const Box corner{{size.x - 9, size.y - 8, size.z - 7}, feature.size};
  Volume volume(context(), VolumeInfo{size, VoxelType::uint8});
  fill(context(), volume, 0);
  copy(context(), feature.view(), volume.modify(corner));

  const HostMesh due = isosurface(host(), feature.view(), 75);
  const auto sorted = [](const std::vector<Vec3f>& vertices, const Index3& origin) {
    std::vector<std::array<double, 3>> shifted;
    for (const Vec3f& v : vertices) {
      const auto along = [&](int axis) {
        return std::round(16 * (v[axis] - static_cast<double>(origin[axis])) + 0.01);
      };
      shifted.push_back({along(0), along(1), along(2)});
    }
    std::ranges::sort(shifted);
    return shifted;
  };
  for (const VolumeView& view : {volume.view(), volume.view().cropped({{1, 0, 0}, {size.x - 1, size.y, size.z}})}) {
    const HostMesh made = isosurface(context(), view, 75);
    ASSERT_GT(made.triangles.size(), 100);
    EXPECT_EQ(made.triangles.size(), due.triangles.size());
    EXPECT_EQ(sorted(made.vertices, corner.origin), sorted(due.vertices, {}));
    EXPECT_NEAR(area(made) / area(due), 1, 1e-4);
  }
}

ON_DEVICES(LargeOnGpu, "cuda");

} // namespace
} // namespace cubrick::test
