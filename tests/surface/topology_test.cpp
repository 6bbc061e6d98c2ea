#include "support/properties.hpp"
#include "surface/surface_test.hpp"

namespace cubrick::test {
namespace {

using Topology = SurfaceTest;

TEST_P(Topology, EverySignPatternOfTwoAdjacentCells) {
  for (int axis = 0; axis < 3; ++axis) {
    // All 4096 patterns side by side, each in a block of 4x4x4 that is outside elsewhere.
    const auto field = Field<std::int8_t>::of({257, 32, 32}, [&](const Index3& at) {
      const std::int64_t pattern = (at.x - 1) / 4 + 64 * (at.y / 4) + 512 * (at.z / 4);
      const Index3 local{(at.x + 3) % 4, at.y % 4, at.z % 4};
      const std::int64_t u = local[(axis + 1) % 3];
      const std::int64_t v = local[(axis + 2) % 3];
      return local[axis] < 3 && u < 2 && v < 2 && ((pattern >> (4 * local[axis] + 2 * u + v)) & 1) != 0 ? 1 : -1;
    });
    EXPECT_TRUE(meshes_right(field, 0)) << axis;
    EXPECT_TRUE(meshes_right(field, 0, {.inside = Inside::below, .close = true})) << axis;
  }
}

TEST_P(Topology, EveryCellCaseEnclosesAPositiveVolume) {
  for (int corners = 1; corners < 256; ++corners) {
    const auto field =
        Field<float>::of({2, 2, 2}, [&](const Index3& at) { return (corners >> dot(at, {1, 2, 4})) & 1; });
    const HostMesh closed = mesh(field.view(), 0.5, {.close = true});
    ASSERT_TRUE(is_isosurface(closed, values_of(field), 0.5, {.close = true})) << corners;
    ASSERT_GT(enclosed_volume(closed), 0) << corners;
  }
}

TEST_P(Topology, AmbiguousFaceBetweenTwoCells) {
  const std::vector<std::int32_t> values{13, -1, -1, -7, -1, 1, 7, -7, 15, -9, -3, -1};
  const Field<std::int32_t> field{{2, 2, 3}, values};
  const auto transposed =
      Field<std::int32_t>::of({3, 2, 2}, [&](const Index3& at) { return field[{at.z, at.y, at.x}]; });
  for (const Inside inside : {Inside::above, Inside::below}) {
    for (const bool close : {false, true}) {
      EXPECT_TRUE(meshes_right(field, 0, {.inside = inside, .close = close}));
      EXPECT_TRUE(meshes_right(transposed, 0, {.inside = inside, .close = close}));
    }
  }
}

TEST_P(Topology, RandomSmallIntegersWithTheLevelOnAVoxelValue) {
  EXPECT_TRUE(rc::check([&](unsigned seed, bool below, bool close) {
    const auto length = [](int most) { return *rc::gen::resize(100, rc::gen::inRange(1, most + 1)); };
    const auto field = Field<std::int16_t>::random({length(70), length(7), length(7)}, -2, 2, seed);
    const double level = length(5) - 3;
    const auto verdict = meshes_right(field, level, {.inside = below ? Inside::below : Inside::above, .close = close});
    RC_ASSERT(std::string(verdict.message()) == "");
  }));
}

TEST_P(Topology, CheckerboardFillsEveryEdge) {
  const auto field = Field<std::uint8_t>::of({96, 20, 19}, [](const Index3& at) { return (at.x + at.y + at.z) % 2; });
  EXPECT_TRUE(meshes_right(field, 0.5));
}

TEST_P(Topology, AwkwardSizes) {
  const std::vector<Index3> sizes{{1, 1, 1},   {1, 5, 7},    {7, 1, 5},   {5, 7, 1},  {2, 2, 2},   {30, 2, 3},
                                  {31, 3, 2},  {32, 3, 3},   {33, 2, 5},  {62, 3, 2}, {63, 5, 3},  {64, 2, 3},
                                  {65, 3, 3},  {2, 31, 33},  {3, 63, 5},  {2, 3, 65}, {2, 65, 63}, {127, 7, 11},
                                  {257, 5, 3}, {1031, 2, 2}, {31, 33, 37}};
  for (const Index3& size : sizes) {
    SCOPED_TRACE(testing::Message() << size.x << 'x' << size.y << 'x' << size.z);
    for (const bool close : {false, true}) {
      EXPECT_TRUE(meshes_right(Field<float>::random(size, 0, 9, 1), 6.5, {.close = close}));
      EXPECT_TRUE(meshes_right(Field<std::uint8_t>::random(size, 0, 9, 2), 1.5, {.close = close}));
    }
  }
}

TEST_P(Topology, NonFiniteVoxelsLeaveHolesAndNoStrayVertex) {
  const auto check = [&]<class T>(T, const Index3& size, unsigned one_in) {
    using Limits = std::numeric_limits<T>;
    auto field = Field<T>::random(size, -3, 3, one_in);
    std::mt19937 generator(one_in); // NOLINT(bugprone-random-generator-seed)
    for (T& value : field.values) {
      const std::array bad{Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()};
      value = generator() % one_in == 0 ? bad[generator() % 3] : value;
    }
    field.values.back() = Limits::quiet_NaN();
    for (const bool close : {false, true}) {
      const IsosurfaceOptions options{.close = close, .normals = true};
      const HostMesh made = mesh(field.view(), 0.5, options);
      EXPECT_TRUE(is_isosurface(made, values_of(field), 0.5, options));
      for (const Vec3f& normal : made.normals) {
        ASSERT_NEAR(dot(normal, normal), 1, 1e-5);
      }
    }
  };
  for (const unsigned one_in : {1, 3, 12, 100000}) {
    check(float{}, {67, 9, 8}, one_in);
    check(double{}, {33, 7, 5}, one_in);
  }
}

TEST_P(Topology, NoCrossingGivesAnEmptyMesh) {
  const auto field = Field<std::uint8_t>::random({40, 9, 9}, 10, 20, 3);
  for (const double level : {-1e300, -1.0, 10.0, 20.5, 256.0, 1e300}) {
    const HostMesh made = mesh(field.view(), level, {.normals = true});
    EXPECT_EQ(made, HostMesh(Mesh{})) << level;
  }
}

ON_EACH_DEVICE(Topology);

} // namespace
} // namespace cubrick::test
