#pragma once

#include <cubrick/certs.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

// References in extended precision. They work in the world's frame, and share no code with the library.
namespace cubrick::test {

using Wide = long double;
using Wide3 = Vec3<Wide>;
static_assert(std::numeric_limits<Wide>::digits >= 64);
constexpr Wide kEndless = std::numeric_limits<Wide>::infinity();

/// The distance of a point from one face's plane, positive outside.
template <class Point> Wide height(const Region& region, std::size_t face, const Point& point) {
  const double* row = &region.faces[face * (region.dimension + 1)];
  Wide sum = -row[region.dimension];
  Wide squares = 0;
  for (int axis = 0; axis < region.dimension; ++axis) {
    sum += Wide{row[axis]} * point[axis];
    squares += Wide{row[axis]} * row[axis];
  }
  return sum / std::sqrt(squares);
}

/// The greatest of those.
template <class Point> Wide height(const Region& region, const Point& point) {
  Wide most = -kEndless;
  for (std::size_t face = 0; face < region.face_count(); ++face) {
    most = std::max(most, height(region, face, point));
  }
  return most;
}

class WideMotion {
public:
  explicit WideMotion(const Motion& motion)
      : start_(motion.from.position.as<Wide>()), shift_(motion.to.position.as<Wide>() - start_),
        first_(unit(motion.from.orientation)), last_(unit(motion.to.orientation)) {
    if (first_.w * last_.w + dot(first_.v, last_.v) < 0) {
      last_ = {last_.v * -1, -last_.w};
    }
    const Turn step = last_ * Turn{first_.v * -1, first_.w};
    const Wide sine = std::sqrt(dot(step.v, step.v));
    axis_ = sine > 0 ? step.v * (1 / sine) : Wide3{0, 0, 1};
    angle_ = 2 * std::atan2(sine, step.w);
  }

  /// By the textbook's slerp.
  [[nodiscard]] Pose pose(Wide s) const {
    const Wide a = angle_ > 0 ? std::sin((1 - s) * angle_ / 2) / std::sin(angle_ / 2) : 1;
    const Wide b = angle_ > 0 ? std::sin(s * angle_ / 2) / std::sin(angle_ / 2) : 0;
    const Vec3d v = (first_.v * a + last_.v * b).as<double>();
    return {(start_ + shift_ * s).as<double>(), {v.x, v.y, v.z, static_cast<double>(first_.w * a + last_.w * b)}};
  }

  [[nodiscard]] static Wide3 place(const Pose& pose, const Vec3d& vertex) {
    return pose.position.as<Wide>() + unit(pose.orientation).of(vertex.as<Wide>());
  }

  /// The greatest height of a part above a face, from the start to `end`.
  [[nodiscard]] Wide highest(const Region& region, std::size_t face, const Convex& part, Wide end) const {
    const Wide3 row = Vec3d{region.faces[4 * face], region.faces[4 * face + 1], region.faces[4 * face + 2]}.as<Wide>();
    const Wide3 n = row * (1 / std::sqrt(dot(row, row)));
    const Wide h = dot(n, shift_);
    const Wide base = height(region, face, start_) + part.radius;
    const Wide cosine = std::cos(angle_ * end);
    const Wide sine = std::sin(angle_ * end);
    Wide most = -kEndless;
    for (const Vec3d& vertex : part.vertices) {
      const Wide3 w = first_.of(vertex.as<Wide>());
      const Wide a = dot(n, axis_) * dot(w, axis_);
      const Wide p = dot(n, w) - a;
      const Wide q = dot(n, cross(axis_, w));
      most = std::max({most, base + a + p, base + a + h * end + p * cosine + q * sine});
      if (const Wide size = std::sqrt(p * p + q * q); std::abs(h) < size * angle_) {
        const Wide peak = std::atan2(q, p) + std::asin(h / (size * angle_));
        if (const Wide s = (peak < 0 ? peak + 2 * std::numbers::pi_v<Wide> : peak) / angle_; s < end) {
          most = std::max(most, base + a + h * s + std::sqrt(size * size - h * h / (angle_ * angle_)));
        }
      }
    }
    return most;
  }

private:
  struct Turn {
    Wide3 v;
    Wide w;

    Turn operator*(const Turn& b) const { return {b.v * w + v * b.w + cross(v, b.v), w * b.w - dot(v, b.v)}; }
    [[nodiscard]] Wide3 of(const Wide3& point) const { return (*this * Turn{point, 0} * Turn{v * -1, w}).v; }
  };

  static Turn unit(const Quaternion& q) {
    const Wide3 v = Vec3d{q.x, q.y, q.z}.as<Wide>();
    const Wide size = std::sqrt(dot(v, v) + Wide{q.w} * q.w);
    return {v * (1 / size), q.w / size};
  }

  Wide3 start_;
  Wide3 shift_;
  Turn first_;
  Turn last_;
  Wide3 axis_{};
  Wide angle_ = 0;
};

} // namespace cubrick::test
