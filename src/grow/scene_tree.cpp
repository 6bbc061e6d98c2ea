#include "grow/shape_list.hpp"

#include <tbb/parallel_invoke.h>

namespace cubrick::growing {
namespace {

struct Leaf {
  Vec3f middle;
  std::uint32_t shape;
};

/// Halves the leaves across their longest side, between two nodes of the tree, until each part is one node.
// NOLINTNEXTLINE(misc-no-recursion): it halves
void arrange(std::span<Leaf> leaves) {
  if (leaves.size() <= kFanOut) {
    return;
  }
  std::size_t node = kFanOut;
  while (node * kFanOut < leaves.size()) {
    node *= kFanOut;
  }
  Bounds box{leaves.front().middle.as<double>(), leaves.front().middle.as<double>()};
  for (const Leaf& leaf : leaves) {
    box = joined(box, {leaf.middle.as<double>(), leaf.middle.as<double>()});
  }
  const int axis = dominant_axis(box.high - box.low);
  const std::size_t half = divide_up(leaves.size(), node) / 2 * node;
  std::ranges::nth_element(leaves, leaves.begin() + static_cast<std::ptrdiff_t>(half), {},
                           [&](const Leaf& leaf) { return leaf.middle[axis]; });
  tbb::parallel_invoke([&] { arrange(leaves.first(half)); }, [&] { arrange(leaves.subspan(half)); });
}

ShapeList shapes_of(const Scene& scene) {
  ShapeList list;
  for (std::size_t index = 0; const Convex& part : scene.parts) {
    list.add(part.vertices, part.radius, "obstacle", index++);
  }
  for (std::size_t index = 0; const Cylinder& cylinder : scene.cylinders) {
    // One with too little length to give its axis counts as the sphere around it.
    const bool has_axis = length(cylinder.to - cylinder.from) > 1e-50;
    list.add(std::array{cylinder.from, cylinder.to}, cylinder.radius, "cylinder", index++, has_axis);
  }
  for (std::size_t index = 0; const Vec3d& point : scene.points) {
    list.add({&point, 1}, scene.point_radius, "point", index++);
  }
  return list;
}

} // namespace

std::shared_ptr<ObstacleTree> tree_of(const Context& context, const Scene& scene) {
  const ShapeList list = shapes_of(scene);
  const Vec3d origin = middle_of(list.bounds.value_or(Bounds{}));
  std::vector<Leaf> leaves;
  leaves.reserve(list.boxes.size());
  for (const Bounds& box : list.boxes) {
    leaves.push_back({(middle_of(box) - origin).as<float>(), static_cast<std::uint32_t>(leaves.size())});
  }
  arrange(leaves);

  std::vector<NodeBox> boxes;
  std::vector<Shape> shapes;
  boxes.reserve(leaves.size());
  shapes.reserve(leaves.size());
  const auto rounded = [&](const Vec3d& corner, float toward) {
    return each_axis([&](int axis) { return std::nextafter(static_cast<float>(corner[axis] - origin[axis]), toward); });
  };
  for (const Leaf& leaf : leaves) {
    boxes.push_back({rounded(list.boxes[leaf.shape].low, -INFINITY), rounded(list.boxes[leaf.shape].high, INFINITY)});
    shapes.push_back(list.shapes[leaf.shape]);
  }
  auto tree =
      std::make_shared<ObstacleTree>(context, Affine::scaling({1, 1, 1}, origin), Buffer<NodeBox>(context, boxes));
  tree->shapes = Buffer<Shape>(context, shapes);
  tree->vertices = Buffer<Vec3d>(context, list.vertices);
  tree->view.shapes = tree->shapes.data();
  tree->view.vertices = tree->vertices.data();
  tree->bounds = list.bounds;
  return tree;
}

} // namespace cubrick::growing
