#pragma once

#include "cert/body.hpp"
#include "grow/tree.hpp"

namespace cubrick::growing {

inline Bounds joined(const Bounds& a, const Bounds& b) {
  return {each_axis([&](int axis) { return std::min(a.low[axis], b.low[axis]); }),
          each_axis([&](int axis) { return std::max(a.high[axis], b.high[axis]); })};
}

inline Bounds widened(const Bounds& box, double margin) {
  return {box.low - Vec3d{margin, margin, margin}, box.high + Vec3d{margin, margin, margin}};
}

inline Vec3d middle_of(const Bounds& box) { return (box.low + box.high) * 0.5; }

/// Shapes on the host, with the box around each and around them all.
struct ShapeList {
  std::vector<Shape> shapes;
  std::vector<Vec3d> vertices;
  std::vector<Bounds> boxes;
  std::optional<Bounds> bounds;

  /// Throws InvalidArgument, as validate_shape does.
  void add(std::span<const Vec3d> corners, double radius, const char* what, std::size_t index,
           bool is_cylinder = false) {
    cert::validate_shape(corners, radius, what, index);
    if (vertices.size() + corners.size() > INT32_MAX) {
      throw LimitExceeded("cannot grow regions with over 2,147,483,647 vertices");
    }
    shapes.push_back({static_cast<std::uint32_t>(vertices.size()), static_cast<std::uint32_t>(corners.size()), radius,
                      0, is_cylinder});
    vertices.append_range(corners);
    const PlacedShape shape{vertices.data(), shapes.back()};
    const auto unit = [](int axis) { return each_axis([&](int other) { return other == axis ? 1.0 : 0.0; }); };
    boxes.push_back({each_axis([&](int axis) { return lowest(shape, unit(axis)); }),
                     each_axis([&](int axis) { return highest(shape, unit(axis)); })});
    shapes.back().rounding = rounding_within(boxes.back());
    bounds = joined(bounds.value_or(boxes.back()), boxes.back());
  }
};

/// Throws InvalidArgument, as Obstacles does.
[[nodiscard]] std::shared_ptr<ObstacleTree> tree_of(const Context& context, const Scene& scene);

} // namespace cubrick::growing
