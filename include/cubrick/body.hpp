#pragma once

#include <cubrick/geometry.hpp>

#include <memory>
#include <span>
#include <vector>

// Rigid bodies and their motions.
namespace cubrick {

namespace cert {
class PreparedBody;
}

/// Any length but zero will do, and `q` is the same orientation as `-q`.
struct Quaternion {
  double x = 0;
  double y = 0;
  double z = 0;
  double w = 1;
};

struct Pose {
  Vec3d position{};
  Quaternion orientation{};

  /// Where a point of the body is. NaN if the quaternion is zero or not finite.
  [[nodiscard]] Vec3d apply(const Vec3d& point) const;
};

/// Linear in position, and slerp in orientation, the shorter way round. A half turn has no shorter way, so it stands
/// for both.
struct Motion {
  Pose from;
  Pose to;
};

/// All within `radius` of the hull of some vertices. One vertex gives a sphere, and two a capsule.
struct Convex {
  std::vector<Vec3d> vertices;
  double radius = 0;

  [[nodiscard]] Convex placed(const Pose& pose) const;
};

/// One or more convex parts, prepared for queries on any device. Its vertices are numbered through all the parts.
class Body {
public:
  /// Throws InvalidArgument if there is no part, if a part has no vertex, or for a number that is not finite.
  explicit Body(std::span<const Convex> parts);
  explicit Body(const Convex& part) : Body(std::span(&part, 1)) {}

  [[nodiscard]] const cert::PreparedBody& prepared() const { return *prepared_; }

private:
  std::shared_ptr<const cert::PreparedBody> prepared_;
};

} // namespace cubrick
