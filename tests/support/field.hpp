#pragma once

#include <cubrick/volume.hpp>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

namespace cubrick::test {

template <class Visit> void for_each_index(const Index3& size, Visit visit) {
  for (std::int64_t z = 0; z < size.z; ++z) {
    for (std::int64_t y = 0; y < size.y; ++y) {
      for (std::int64_t x = 0; x < size.x; ++x) {
        visit(Index3{x, y, z});
      }
    }
  }
}

/// A dense host array for tests to fill and compare.
template <class T> struct Field {
  Index3 size;
  std::vector<T> values;

  template <class Function> static Field of(const Index3& size, Function function) {
    Field field{size, {}};
    for_each_index(size, [&](const Index3& at) { field.values.push_back(static_cast<T>(function(at))); });
    return field;
  }

  /// Seeded whole numbers from `low` to `high`.
  static Field random(const Index3& size, int low, int high, unsigned seed) {
    std::mt19937 generator(seed);
    return of(size, [&](const Index3&) { return low + static_cast<int>(generator() % (high - low + 1)); });
  }

  /// The stored values of a view on any device.
  static Field read(const Context& context, const VolumeView& view) {
    Field field{view.info.size, std::vector<T>(view.info.voxels())};
    MutableVolumeView target = view_of(field.values.data(), field.size);
    target.info = view.info;
    copy(context, view, target);
    return field;
  }

  T& operator[](const Index3& at) { return values.at(at.x + size.x * (at.y + size.y * at.z)); }
  T operator[](const Index3& at) const { return values.at(at.x + size.x * (at.y + size.y * at.z)); }
  [[nodiscard]] VolumeView view() const { return view_of(values.data(), size); }
};

inline bool holds(const Box& box, const Index3& at) {
  const auto along = [&](int axis) { return at[axis] >= box.origin[axis] && at[axis] < box.end()[axis]; };
  return along(0) && along(1) && along(2);
}

/// The 64^3 bricks with a voxel for which `is_changed(index)` holds, in order.
template <class IsChanged> std::vector<Box> bricks_with(const Index3& size, IsChanged is_changed) {
  const BrickGrid grid(size);
  std::vector<Box> bricks;
  for (std::size_t brick = 0; brick < grid.count(); ++brick) {
    const Box box = grid.box(brick);
    bool found = false;
    for_each_index(box.size, [&](const Index3& at) { found = found || is_changed(box.origin + at); });
    if (found) {
      bricks.push_back(box);
    }
  }
  return bricks;
}

} // namespace cubrick::test
