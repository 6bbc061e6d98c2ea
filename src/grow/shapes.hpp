#pragma once

#include "cert/numbers.hpp"

// Convex shapes, known by how far they reach in each direction, and the planes between them.
namespace cubrick::growing {

using cert::dot_plus;
using cert::kInfinity;
using cert::magnitude;
using cert::magnitudes;
using cert::scaled_plus;

/// The hull of some vertices, widened by a ball, or for a cylinder by a disc across its two vertices.
struct Shape {
  std::uint32_t first_vertex;
  std::uint32_t vertex_count;
  double radius;
  /// Bounds the error of how far it reaches in any direction.
  double rounding;
  bool is_cylinder;
};

struct PlacedShape {
  const Vec3d* vertices;
  Shape shape;

  /// The radius that `farthest` leaves out.
  [[nodiscard]] CUBRICK_INLINE double ball_radius() const { return shape.is_cylinder ? 0 : shape.radius; }

  [[nodiscard]] CUBRICK_INLINE Vec3d farthest(const Vec3d& direction) const {
    const Vec3d* first = vertices + shape.first_vertex;
    Vec3d best = *first;
    double most = dot(direction, best);
    for (const Vec3d* vertex = first + 1; vertex < first + shape.vertex_count; ++vertex) {
      if (const double along = dot(direction, *vertex); along > most) {
        most = along;
        best = *vertex;
      }
    }
    if (shape.is_cylinder) {
      const Vec3d axis = first[1] - first[0];
      // Not fused: along the axis this must be zero, or else square to it.
      const Vec3d across = cross(axis, cross(direction, axis));
      if (const double size = length(across); size > 1e-140) {
        return scaled_plus(across, shape.radius / size, best);
      }
    }
    return best;
  }
};

/// A box in a frame that may be sheared.
struct Block {
  Vec3d centre;
  /// From the centre to three faces.
  Vec3<Vec3d> arms;

  [[nodiscard]] CUBRICK_INLINE static double ball_radius() { return 0; }

  [[nodiscard]] CUBRICK_INLINE Vec3d farthest(const Vec3d& direction) const {
    const auto toward = [&](const Vec3d& arm) { return dot(direction, arm) < 0 ? arm * -1.0 : arm; };
    return centre + toward(arms.x) + toward(arms.y) + toward(arms.z);
  }
};

/// The greatest and the least `unit . x` in a shape.
template <class Convex> CUBRICK_INLINE double highest(const Convex& shape, const Vec3d& unit) {
  return dot(unit, shape.farthest(unit)) + shape.ball_radius();
}
template <class Convex> CUBRICK_INLINE double lowest(const Convex& shape, const Vec3d& unit) {
  return -highest(shape, unit * -1.0);
}

/// Up to three points, and the point of their hull that is nearest to the origin.
class Simplex {
public:
  CUBRICK_INLINE explicit Simplex(const Vec3d& point) : points_{point, point, point}, nearest_(point) {}

  [[nodiscard]] CUBRICK_INLINE const Vec3d& nearest() const { return nearest_; }

  /// Takes a new point, and keeps the old ones that it needs. False if that gets no nearer.
  CUBRICK_INLINE bool add(const Vec3d& point) {
    const Simplex old = *this;
    offer(point, point, point, point);
    for (int one = 0; one < 3; ++one) {
      const Vec3d a = old.points_[one];
      const Vec3d b = old.points_[(one + 1) % 3];
      if (const double share = dot(point, point - a) / dot(point - a, point - a); share > 0 && share < 1) {
        offer(scaled_plus(a - point, share, point), point, a, a);
      }
      const Vec3d normal = cross(a - point, b - point);
      const auto turns = [&](const Vec3d& from, const Vec3d& to) { return dot(cross(from, to - from), normal) >= 0; };
      if (dot(normal, normal) > 0 && turns(point, a) && turns(a, b) && turns(b, point)) {
        offer(normal * (dot(normal, point) / dot(normal, normal)), point, a, b);
      }
    }
    return dot(nearest_, nearest_) < dot(old.nearest_, old.nearest_);
  }

private:
  CUBRICK_INLINE void offer(const Vec3d& near, const Vec3d& a, const Vec3d& b, const Vec3d& c) {
    if (dot(near, near) < dot(nearest_, nearest_)) {
      nearest_ = near;
      points_ = {a, b, c};
    }
  }

  Vec3<Vec3d> points_;
  Vec3d nearest_;
};

/// The unit direction from one shape to another in which the gap between them is widest (Gilbert, Johnson and Keerthi,
/// 1988). It is only a proposal: the caller measures the gap.
template <class From, class To> CUBRICK_HOST_DEVICE Vec3d widest_gap(const From& from, const To& to) {
  const auto difference = [&](const Vec3d& unit) { return to.farthest(unit * -1.0) - from.farthest(unit); };
  Vec3d best{1, 0, 0};
  double widest = -kInfinity;
  Simplex simplex(difference(best));
  for (int step = 0; step < 64; ++step) {
    const double distance = length(simplex.nearest());
    if (distance < 1e-140) {
      break;
    }
    const Vec3d unit = simplex.nearest() * (1 / distance);
    const Vec3d point = difference(unit);
    if (dot(unit, point) > widest) {
      widest = dot(unit, point);
      best = unit;
    }
    if (widest > distance * (1 - 1e-9) || !simplex.add(point)) {
      break;
    }
  }
  return best;
}

} // namespace cubrick::growing
