#include "core/boxes.hpp"

#include "core/fail.hpp"

#include <algorithm>
#include <tuple>

namespace cubrick {

void require_within(const Box& box, const Index3& size) {
  if (!is_within(box, size)) {
    fail<InvalidArgument>("a box of {}x{}x{} at ({}, {}, {}) is empty or sticks out of the {}x{}x{} volume", box.size.x,
                          box.size.y, box.size.z, box.origin.x, box.origin.y, box.origin.z, size.x, size.y, size.z);
  }
}

std::optional<Box> intersection(const Box& a, const Box& b) {
  const Index3 first = each_axis([&](int axis) { return std::max(a.origin[axis], b.origin[axis]); });
  const Index3 size = each_axis([&](int axis) { return std::min(a.end()[axis], b.end()[axis]); }) - first;
  return std::min({size.x, size.y, size.z}) > 0 ? std::optional(Box{first, size}) : std::nullopt;
}

Box hull(const Box& a, const Box& b) {
  const Index3 first = each_axis([&](int axis) { return std::min(a.origin[axis], b.origin[axis]); });
  return {first, each_axis([&](int axis) { return std::max(a.end()[axis], b.end()[axis]); }) - first};
}

std::pair<Box, Box> halves(const Box& box, int axis) {
  const Index3 cut = each_axis([&](int other) { return other == axis ? box.size[axis] / 2 : 0; });
  const Index3 front = each_axis([&](int other) { return other == axis ? cut[axis] : box.size[other]; });
  return {{box.origin, front}, {box.origin + cut, box.size - cut}};
}

std::vector<Box> joined(std::vector<Box> boxes) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto section = [u = (axis + 2) % 3, v = (axis + 1) % 3](const Box& box) {
      return std::tuple(box.origin[u], box.origin[v], box.size[u], box.size[v]);
    };
    const auto place = [&](const Box& box) { return std::pair(section(box), box.origin[axis]); };
    if (!std::ranges::is_sorted(boxes, {}, place)) {
      std::ranges::sort(boxes, {}, place);
    }
    std::vector<Box> longer;
    for (const Box& box : boxes) {
      if (!longer.empty() && section(longer.back()) == section(box) && box.origin[axis] <= longer.back().end()[axis]) {
        longer.back() = hull(longer.back(), box);
      } else {
        longer.push_back(box);
      }
    }
    boxes = std::move(longer);
  }
  return boxes;
}

} // namespace cubrick
