#include "mpi/layout.hpp"

#include "core/boxes.hpp"
#include "core/fail.hpp"
#include "surface/slabs.hpp"

namespace cubrick::mpi {
namespace {

using surface::kReachAbove;
using surface::kReachBelow;

Box grown(const Box& box, std::int64_t below, std::int64_t above, const Index3& size) {
  const Index3 each{1, 1, 1};
  const Box wider{box.origin - each * below, box.size + each * (below + above)};
  return box == Box{} ? box : intersection(wider, {{}, size}).value_or(Box{});
}

/// The same box, but from `first` to `end` on one axis.
Box between(const Box& box, int axis, std::int64_t first, std::int64_t end) {
  return {each_axis([&](int other) { return other == axis ? first : box.origin[other]; }),
          each_axis([&](int other) { return other == axis ? end - first : box.size[other]; })};
}

} // namespace

Box slab_of(const Index3& size, int rank, int ranks) {
  const auto start = [&](std::int64_t of) { return divide_up<std::int64_t>(size.z * of, ranks); };
  return start(rank + 1) > start(rank) ? between({{}, size}, 2, start(rank), start(rank + 1)) : Box{};
}

void require_tiling(std::span<const Box> boxes, int rank, const Index3& size) {
  std::int64_t missing = product(size);
  for (int other = 0; const Box& box : boxes) {
    if (const std::optional<Box> both = intersection(box, boxes[rank]); both && other != rank) {
      fail<InvalidArgument>("its box overlaps that of rank {} from ({}, {}, {}) on: adopt them without their ghosts",
                            other, both->origin.x, both->origin.y, both->origin.z);
    }
    missing -= std::min(missing, product(box.size));
    ++other;
  }
  if (missing > 0) {
    fail<InvalidArgument>("the boxes leave a hole: at least {} of the {}x{}x{} voxels belong to no rank", missing,
                          size.x, size.y, size.z);
  }
}

Box reach_of(const Box& box, const Index3& size) { return grown(box, kReachBelow, kReachAbove, size); }

Box padded_within(const Box& box, std::int64_t width, const Index3& size) { return grown(box, width, width, size); }

std::vector<Box> core_and_rims(const Box& box, const Index3& size) {
  std::vector<Box> parts;
  std::vector<Box> after;
  Box core = box;
  for (const int axis : {2, 1, 0}) {
    const std::int64_t first = core.origin[axis] + (core.origin[axis] > 0 ? kReachBelow : 0);
    const std::int64_t end = core.end()[axis] - (core.end()[axis] < size[axis] ? kReachAbove : 0);
    if (first >= end) {
      break;
    }
    parts.push_back(between(core, axis, core.origin[axis], first));
    after.push_back(between(core, axis, end, core.end()[axis]));
    core = between(core, axis, first, end);
  }
  parts.push_back(core);
  parts.append_range(after);
  std::erase_if(parts, [](const Box& part) { return product(part.size) == 0; });
  return parts;
}

} // namespace cubrick::mpi
