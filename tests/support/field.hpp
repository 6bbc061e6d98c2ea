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

/// Sets every voxel of a view on any device.
template <class T> void fill(const Context& context, const MutableVolumeView& target, T value) {
  const Buffer<T> one(context, std::span<const T>(&value, 1));
  copy(context, {target.info, reinterpret_cast<const std::byte*>(one.data()), {0, 0, 0}, context.device()}, target);
}

} // namespace cubrick::test
