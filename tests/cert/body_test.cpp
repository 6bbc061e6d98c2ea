#include "cert/body.hpp"
#include "cert/regions.hpp"

#include <gtest/gtest.h>

namespace cubrick::test {
namespace {

/// Round, flat, on a lattice full of ties, or balls of many sizes.
std::vector<Convex> awkward_parts(RandomGeometry& random, int kind, int count) {
  std::vector<Convex> parts;
  for (const Vec3d& place : random.part({3, -2, 1}, 2, count).vertices) {
    const Vec3d on_lattice = each_axis([&](int axis) { return std::round(2 * place[axis]); });
    const std::array places{place, Vec3d{place.x, place.y, 0}, on_lattice, place};
    parts.push_back({{places.at(kind)}, kind == 3 ? random.between(0, 0.5) : 0});
  }
  return parts;
}

TEST(Bodies, ReachAsFarAsTheirFarthestVertexInEveryDirection) {
  for (int seed = 0; seed < 20; ++seed) {
    RandomGeometry random(seed);
    const std::vector<Convex> parts = awkward_parts(random, seed % 4, std::array{5, 17, 64, 300, 2000}.at(seed / 4));
    const Body body(parts);
    const cert::BodyView view = body.prepared().view_at(body.prepared().bytes().data());
    const cert::Part& whole = view.parts[0];
    EXPECT_TRUE(seed % 4 != 0 || seed < 8 || whole.side > 0);
    for (int trial = 0; trial < 1500; ++trial) {
      // Every other one lies on, or a rounding away from, the borders of cells.
      const auto on_border = [&](int axis) {
        const double number = axis == trial % 3 ? 8 : static_cast<double>(random.below(17)) - 8;
        return (trial % 4 == 1 ? -number : number) + random.between(-1e-6, 1e-6) * (trial % 5);
      };
      const Vec3d direction =
          (trial % 2 == 0 ? random.direction() : normalized(each_axis(on_border))) * random.between(1, 1.5);
      const auto reach = [&](const Vec3d& place, double radius) {
        return dot(direction, place - whole.centre) + radius;
      };
      double most = -cert::kInfinity;
      for (const Convex& part : parts) {
        most = std::max(most, reach(part.vertices[0], part.radius));
      }
      const double error = 0.6 * cert::BodyView::kSupportError * whole.radius;
      const cert::BodyView::Support support = view.support(whole, direction);
      const cert::Vertex& vertex = view.vertex_of(direction, support);
      ASSERT_NEAR(support.distance, most, error) << seed;
      ASSERT_NEAR(reach(vertex.place, vertex.radius), most, 2 * error) << seed;
    }
  }
}

} // namespace
} // namespace cubrick::test
