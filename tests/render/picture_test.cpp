#include "support/devices.hpp"
#include "support/field.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

#include <cmath>

namespace cubrick::test {
namespace {

using SlicePictures = OnEachDevice;

TEST_P(SlicePictures, ShowEachVoxelThroughTheWindow) {
  auto field = Field<float>::random({600, 1, 20}, -50, 600, 1);
  field.values[0] = NAN;
  const Image drawn = draw_slice(context(), field.view(), ValueRange{0, 510});
  const HostImage image = drawn;
  ASSERT_EQ(std::pair(image.width, image.height), std::pair(600, 20));
  for_each_index(field.size, [&](const Index3& at) {
    EXPECT_NEAR(image.at(at.x, at.z).blue, std::isnan(field[at]) ? 0 : std::clamp(field[at] / 2, 0.0F, 255.0F), 0.5);
  });
  const TemporaryDirectory directory;
  write_png(directory / "a.png", drawn);
  EXPECT_EQ(difference(HostImage(directory / "a.png"), image), 0);
}

TEST_P(SlicePictures, HaveTrueProportionsAndIgnoreAnOutlier) {
  auto field = Field<std::int16_t>::of({1, 256, 20}, [](const Index3& at) { return at.y; });
  field.values[5] = 30000;
  VolumeView view = field.view();
  view.info.index_to_world = Affine::scaling({3, 0.5, 4});
  const HostImage image = draw_slice(context(), view);
  EXPECT_EQ(std::pair(image.width, image.height), std::pair(512, 320));
  EXPECT_NEAR(image.at(256, 160).red, 128, 3);
  EXPECT_FAILS(InvalidArgument, draw_slice(context(), Field<float>::random({2, 2, 2}, 0, 1, 1).view()), "no slice");
}

TEST_P(SlicePictures, OfALargeSliceShowAFeatureOfOneVoxel) {
  auto field = Field<std::uint8_t>::of({1500, 1000, 1}, [](const Index3& at) { return at == Index3{701, 900, 0}; });
  const HostImage image = draw_slice(context(), field.view());
  EXPECT_EQ(image.at(701, 900).red, 255);
  EXPECT_EQ(image.at(701, 901).red, 0);
}

TEST(Planes, StayBoundedInAVolumeOfVeryThinLayers) {
  const Plane plane =
      Plane::through({{12, 10, 8}, VoxelType::uint8, Affine::scaling({1, 1, 1e-5})}, {5, 5, 0}, {1, 1, 1});
  EXPECT_LE(std::max(plane.width, plane.height), 2049);
}

TEST_P(SlicePictures, AreTurnedAsRadiologistsExpect) {
  // A spot that is right, anterior and superior, in a volume whose axes run inferior, left and posterior.
  const auto field =
      Field<std::uint8_t>::of({8, 8, 8}, [](const Index3& at) { return std::max({at.x, at.y, at.z}) < 2; });
  VolumeView view = field.view();
  view.info.space = Space::lps;
  view.info.index_to_world.rows = {{{0, 1, 0, 0}, {0, 0, 1, 0}, {-1, 0, 0, 0}}};
  for (const Axis axis : {Axis::x, Axis::y, Axis::z}) {
    const Vec3d spot = HostImage(draw_slice(context(), slice(context(), view, axis, 0).view())).centre_of_light();
    EXPECT_LT(std::max(spot.x, spot.y), 0.2);
  }
  view.info.space = Space::ras; // Now it is left, posterior and superior.
  const auto spot = [&](Axis axis) {
    return HostImage(draw_slice(context(), slice(context(), view, axis, 0).view())).centre_of_light();
  };
  EXPECT_GT(std::min({spot(Axis::x).x, spot(Axis::x).y, spot(Axis::y).x, spot(Axis::z).x}), 0.8);
  EXPECT_LT(std::max(spot(Axis::y).y, spot(Axis::z).y), 0.2);
}

ON_EACH_DEVICE(SlicePictures);

} // namespace
} // namespace cubrick::test
