#include "surface/surface_test.hpp"

#include <cmath>
#include <numbers>

namespace cubrick::test {
namespace {

using Geometry = SurfaceTest;

constexpr Vec3d kCentre{20.3, 19.6, 21.1};
constexpr double kRadius = 15;

Field<float> distance_to_centre() {
  return Field<float>::of({41, 43, 45}, [](const Index3& at) {
    return std::hypot(static_cast<double>(at.x) - kCentre.x, static_cast<double>(at.y) - kCentre.y,
                      static_cast<double>(at.z) - kCentre.z);
  });
}

double cosine(const Vec3d& a, const Vec3d& b) { return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b)); }

TEST_P(Geometry, BallFacesOutwardUnderAnyMatrixAndSlope) {
  const Field<float> field = distance_to_centre();
  const Affine sheared{{{{1, 0.5, 0, 10}, {0, 2, 0.3, -20}, {0.2, 0, 0.7, 5}}}};
  const Affine swapped{{{{0, 1, 0.4, 0}, {1, 0, 0, 0}, {0, 0, 3, 0}}}};
  for (const Affine& matrix : {Affine{}, Affine::scaling({-1, 1, 1}), sheared, swapped}) {
    for (const double slope : {2.0, -0.5}) {
      VolumeView view = field.view();
      view.info.index_to_world = matrix;
      view.info.slope = slope;
      view.info.intercept = 7;
      const HostMesh ball =
          mesh(view, slope * kRadius + 7, {.inside = slope > 0 ? Inside::below : Inside::above, .normals = true});
      const double due = 4 * std::numbers::pi / 3 * std::pow(kRadius, 3) * std::abs(matrix.determinant());
      EXPECT_NEAR(enclosed_volume(ball) / due, 1, 0.005);

      std::vector<Vec3d> summed(ball.vertices.size());
      for (const Triangle& triangle : ball.triangles) {
        for (int corner = 0; corner < 3; ++corner) {
          summed[triangle[corner]] = summed[triangle[corner]] - area_vector(ball, triangle);
        }
      }
      for (std::size_t vertex = 0; vertex < summed.size(); ++vertex) {
        ASSERT_LT(cosine(summed[vertex], widen(ball.normals.at(vertex))), -0.98) << vertex;
      }
    }
  }
}

TEST_P(Geometry, NormalsOfASphereAreRadial) {
  const HostMesh ball = mesh(distance_to_centre().view(), kRadius, {.inside = Inside::below, .normals = true});
  ASSERT_EQ(ball.normals.size(), ball.vertices.size());
  for (std::size_t vertex = 0; vertex < ball.vertices.size(); ++vertex) {
    const Vec3d radial = widen(ball.vertices[vertex]) - kCentre;
    ASSERT_NEAR(dot(radial, widen(ball.normals[vertex])) / std::sqrt(dot(radial, radial)), 1, 1e-5);
  }
}

TEST_P(Geometry, WorldVerticesAreIndexVerticesThroughTheMatrix) {
  const Field<float> field = distance_to_centre();
  VolumeView view = field.view();
  view.info.index_to_world = {{{{0, -0.8, 0.1, 100}, {0.9, 0, 0, -50}, {0, 0.2, -2.5, 3}}}};
  const HostMesh world = mesh(view, kRadius);
  const HostMesh index = mesh(view, kRadius, {.coordinates = Coordinates::index});
  EXPECT_TRUE(is_isosurface(index, values_of(field), kRadius));
  ASSERT_EQ(world.vertices.size(), index.vertices.size());
  for (std::size_t vertex = 0; vertex < world.vertices.size(); ++vertex) {
    const Vec3d error = widen(world.vertices[vertex]) - view.info.index_to_world.apply(widen(index.vertices[vertex]));
    ASSERT_LT(std::sqrt(dot(error, error)), 1e-4);
  }
}

TEST_P(Geometry, CapsLieHalfAVoxelOutAndFaceOutward) {
  const auto solid = Field<std::uint8_t>::of({5, 4, 3}, [](const Index3&) { return 9; });
  for (const Inside inside : {Inside::above, Inside::below}) {
    const HostMesh box =
        mesh(solid.view(), inside == Inside::above ? 1 : 20, {.inside = inside, .close = true, .normals = true});
    // A 5x4x3 box with its edges bevelled: the core, face slabs, edge prisms and corner pyramids.
    EXPECT_NEAR(enclosed_volume(box), 24 + (12 + 8 + 6) + (4 + 3 + 2) * 0.5 + 8.0 / 48, 1e-5);
    for (std::size_t vertex = 0; vertex < box.vertices.size(); ++vertex) {
      const Vec3d from_centre = widen(box.vertices[vertex]) - Vec3d{2, 1.5, 1};
      const Vec3d scaled{from_centre.x / 2.5, from_centre.y / 2, from_centre.z / 1.5};
      ASSERT_NEAR(dot(scaled, widen(box.normals[vertex])), 1, 1e-6);
    }
  }
}

TEST_P(Geometry, LevelsCompareInDoublePrecision) {
  const float low = 1000;
  const float high = std::nextafter(low, 2000.0F);
  const auto steps = Field<float>::of({2, 2, 2}, [&](const Index3& at) { return at.x == 0 ? low : high; });
  for (const double fraction : {-0.25, 0.0, 0.25, 0.75, 1.0, 1.25}) {
    EXPECT_TRUE(meshes_right(steps, low + fraction * (high - low))) << fraction;
  }
  const auto large = Field<std::uint32_t>::of({2, 2, 2}, [](const Index3& at) { return 4'000'000'001 + at.y; });
  EXPECT_TRUE(meshes_right(large, 4'000'000'001.25));
}

TEST_P(Geometry, ExtremeValuesStayFinite) {
  const auto check = [&]<class T>(T magnitude) {
    auto field = Field<T>::random({9, 5, 4}, -1, 1, 5);
    for (T& value : field.values) {
      value *= magnitude;
    }
    const HostMesh made = mesh(field.view(), 0, {.normals = true});
    EXPECT_TRUE(is_isosurface(made, values_of(field), 0)) << magnitude;
    for (const Vec3f& normal : made.normals) {
      ASSERT_NEAR(dot(normal, normal), 1, 1e-5) << magnitude;
    }
  };
  check(std::numeric_limits<float>::max());
  check(std::numeric_limits<float>::denorm_min());
  check(std::numeric_limits<double>::max());
  check(std::numeric_limits<double>::denorm_min());
}

ON_EACH_DEVICE(Geometry);

} // namespace
} // namespace cubrick::test
