#include "edit/brush.hpp"

#include "core/boxes.hpp"
#include "core/fail.hpp"

#include <cubrick/bricks.hpp>

#include <algorithm>

namespace cubrick {

BrushShape::BrushShape(const VolumeInfo& volume, const Sphere& sphere)
    : rows_(linear_rows(volume.index_to_world)), origin_(volume.index_to_world.column(3) - sphere.centre),
      radius_(sphere.radius), spacing_(volume.index_to_world.spacing()) {
  if (!is_finite(dot(origin_, origin_)) || !is_finite(radius_) || radius_ < 0) {
    fail<InvalidArgument>("cannot brush a sphere of radius {} at ({}, {}, {}): all must be finite, the radius not "
                          "negative",
                          radius_, sphere.centre.x, sphere.centre.y, sphere.centre.z);
  }
  const Vec3<Vec3d> to_index = linear_rows(volume.index_to_world.inverse());
  centre_ = times(to_index, origin_) * -1;
  reach_ = each_axis([&](int axis) { return radius_ * length(to_index[axis]) + 1; });
}

// NOLINTNEXTLINE(misc-no-recursion): it halves
bool BrushShape::touches(const Box& box) const {
  if (holds(box.origin + each_axis([&](int axis) { return box.size[axis] / 2; }))) {
    return true;
  }
  // The sphere lies behind its tangent plane towards the box's middle. The slack covers rounding.
  const Vec3d half = (box.size.as<double>() - Vec3d{1, 1, 1}) * 0.5;
  const Vec3d outward = from_centre(box.origin.as<double>() + half);
  const Vec3d rise = rows_.x * outward.x + rows_.y * outward.y + rows_.z * outward.z;
  const double nearest = dot(outward, outward) - dot(half, each_axis([&](int axis) { return std::abs(rise[axis]); }));
  if (product(box.size) == 1 || nearest > length(outward) * (radius_ + 1e-9 * (radius_ + length(origin_)))) {
    return false;
  }
  const auto [front, back] =
      halves(box, dominant_axis(each_axis([&](int axis) { return half[axis] * spacing_[axis]; })));
  return touches(front) || touches(back);
}

std::vector<Box> BrushShape::touched_bricks(const Box& within) const {
  constexpr std::int64_t edge = BrickGrid::kEdge;
  const auto bound = [&](const Vec3d& index) {
    return each_axis([&](int axis) {
      return static_cast<std::int64_t>(std::clamp(std::ceil(index[axis]), static_cast<double>(within.origin[axis]),
                                                  static_cast<double>(within.end()[axis])));
    });
  };
  const Index3 first = bound(centre_ - reach_);
  const Index3 end = bound(centre_ + reach_);
  std::vector<Box> touched;
  for (std::int64_t z = first.z / edge * edge; z < end.z; z += edge) {
    for (std::int64_t y = first.y / edge * edge; y < end.y; y += edge) {
      for (std::int64_t x = first.x / edge * edge; x < end.x; x += edge) {
        if (const auto box = intersection({{x, y, z}, {edge, edge, edge}}, {first, end - first});
            box && touches(*box)) {
          touched.push_back(*box);
        }
      }
    }
  }
  return touched;
}

} // namespace cubrick
