#pragma once

#include <cubrick/view.hpp>

#include <random>

namespace cubrick::test {

/// Seeded choices.
class Random {
public:
  explicit Random(unsigned seed) : generator_(seed) {}

  std::int64_t below(std::int64_t end) { return static_cast<std::int64_t>(generator_() % end); }
  double between(double low, double high) { return low + (high - low) * 0x1p-32 * static_cast<double>(generator_()); }
  Vec3d vector(double reach) { return {between(-reach, reach), between(-reach, reach), between(-reach, reach)}; }
  Index3 size(const Index3& most) { return {1 + below(most.x), 1 + below(most.y), 1 + below(most.z)}; }
  VoxelType type() { return static_cast<VoxelType>(below(8)); }

  Box box_in(const Index3& volume) {
    const Index3 extent = size(volume);
    return {size(volume - extent + Index3{1, 1, 1}) - Index3{1, 1, 1}, extent};
  }

  /// Scales, shears, shifts, and half the time mirrors.
  Affine matrix() {
    Affine made = Affine::scaling({below(2) == 0 ? 1.0 : -1.2, between(0.9, 1.5), between(1, 3)}, vector(50));
    for (int axis = 0; axis < 3; ++axis) {
      made.set_column(axis, made.column(axis) + vector(0.25));
    }
    return made;
  }

private:
  std::mt19937 generator_;
};

} // namespace cubrick::test
