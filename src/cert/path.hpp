#pragma once

#include "cert/faces.hpp"

// A rigid motion, and the height of one vertex above one face along it.
namespace cubrick::cert {

/// NaN for one that is zero or not finite.
CUBRICK_INLINE Quaternion unit_quaternion(const Quaternion& q) {
  const double largest = greatest(std::abs(q.x), std::abs(q.y), greatest(std::abs(q.z), std::abs(q.w), 0));
  const double range = largest < 0x1p-400 ? 0x1p600 : 1; // Powers of two keep the squares in range, and lose nothing.
  const double scale = largest > 0x1p400 ? 0x1p-600 : range;
  const Quaternion s{q.x * scale, q.y * scale, q.z * scale, q.w * scale};
  const double factor = 1 / std::sqrt(s.x * s.x + s.y * s.y + s.z * s.z + s.w * s.w);
  return {s.x * factor, s.y * factor, s.z * factor, s.w * factor};
}

CUBRICK_INLINE Vec3d vector_part(const Quaternion& q) { return {q.x, q.y, q.z}; }

CUBRICK_INLINE Vec3d rotated(const Quaternion& unit, const Vec3d& v) {
  const Vec3d twice = cross(vector_part(unit), v) * 2.0;
  return scaled_plus(twice, unit.w, v) + cross(vector_part(unit), twice);
}

/// A share of the way, with the cosine and sine of the angle turned by then.
struct Instant {
  double s;
  double cos;
  double sin;

  CUBRICK_INLINE static Instant at(double s, double angle) { return {s, std::cos(s * angle), std::sin(s * angle)}; }
};

/// The function `constant + p cos + q sin` of an Instant.
template <class T> struct Harmonic {
  T constant;
  T p;
  T q;

  [[nodiscard]] CUBRICK_INLINE T at(const Instant& when) const { return constant + p * when.cos + q * when.sin; }
  /// Its change with the angle.
  [[nodiscard]] CUBRICK_INLINE T rate(const Instant& when) const { return q * when.cos - p * when.sin; }
};

/// The closed form `f(s) = c + h s + p cos(t s) + q sin(t s)`, for an angle t of up to a half turn.
struct Wave {
  Harmonic<double> turning;
  double h;
  double t;

  [[nodiscard]] CUBRICK_INLINE double at(const Instant& when) const { return turning.at(when) + h * when.s; }

  /// `limit` if f stays at or below zero until then. Otherwise an instant before it first rises above that, by which
  /// it has come to within about `near`.
  [[nodiscard]] CUBRICK_HOST_DEVICE Instant first_touch(const Instant& from, const Instant& limit, double near) const {
    if (at(from) > 0) {
      return from;
    }
    const double amplitude = std::sqrt(turning.p * turning.p + turning.q * turning.q);
    if (at(limit) <= 0 && !peaks_between(from, limit, amplitude)) {
      return limit;
    }
    // f lies under the parabola with its value, its slope and its greatest curvature, so no step passes a root.
    const double curvature = amplitude * t * t;
    Instant now = from;
    for (int step = 0; step < 64 && at(now) < -near; ++step) {
      const double gap = -at(now);
      const double slope = h + t * turning.rate(now);
      const double root = std::sqrt(slope * slope + 2 * curvature * gap);
      const double next = now.s + (slope > 0 ? 2 * gap : root - slope) / (slope > 0 ? root + slope : curvature);
      if (!(next < limit.s)) {
        return limit; // Within rounding of the root.
      }
      now = Instant::at(next, t);
    }
    return now;
  }

private:
  /// Whether f has a maximum above zero between two instants at which it is not.
  [[nodiscard]] CUBRICK_INLINE bool peaks_between(const Instant& from, const Instant& limit, double amplitude) const {
    constexpr double full_turn = 6.283185307179586;
    const double angle = t * (limit.s - from.s);
    if (std::abs(h) >= amplitude * t || std::max(at(from), at(limit)) + amplitude * angle * angle / 8 <= 0) {
      return false;
    }
    const double peak = std::atan2(turning.q, turning.p) + std::asin(h / (amplitude * t));
    const double s = (peak < 0 ? peak + full_turn : peak) / t;
    return s > from.s && s < limit.s && at(Instant::at(s, t)) > 0;
  }
};

/// A face as the moving body sees it. A point w of the body has the height `base + rise s + normal(s) . w`.
struct MovingFace {
  Harmonic<Vec3d> normal;
  double base;
  double rise;

  [[nodiscard]] CUBRICK_INLINE Wave wave_of(const Vec3d& point, double lift, double angle) const {
    return {{dot_plus(normal.constant, point, base + lift), dot(normal.p, point), dot(normal.q, point)}, rise, angle};
  }
};

class Path {
public:
  CUBRICK_INLINE explicit Path(const Motion& motion)
      : start_(motion.from.position), shift_(motion.to.position - motion.from.position),
        orientation_(unit_quaternion(motion.from.orientation)),
        sum_(magnitude(motion.from.position) + magnitude(motion.to.position)) {
    const Quaternion& a = orientation_;
    const Quaternion b = unit_quaternion(motion.to.orientation);
    const double cosine = a.w * b.w + dot(vector_part(a), vector_part(b)); // Of half the angle, as is the sine.
    const Vec3d turn = vector_part(b) * a.w - vector_part(a) * b.w - cross(vector_part(a), vector_part(b));
    const double sine = length(turn);
    const double terms = std::abs(a.w * b.w) + dot(magnitudes(vector_part(a)), magnitudes(vector_part(b)));
    is_half_turn_ = std::abs(cosine) <= 0x1p-48 * terms;
    const bool turns = sine > 1e-100;
    axis_ = turns ? turn * ((cosine < 0 ? -1 : 1) / sine) : Vec3d{1, 0, 0};
    angle_ = turns ? 2 * std::atan2(sine, std::abs(cosine)) : 0;
    end_ = {1, cosine * cosine - sine * sine, 2 * sine * std::abs(cosine)};
  }

  [[nodiscard]] CUBRICK_INLINE bool is_valid() const { return sum_ <= kLargestCoordinate && is_finite(end_.cos); }
  /// Whether rounding decides which way round is shorter.
  [[nodiscard]] CUBRICK_INLINE bool is_half_turn() const { return is_half_turn_; }
  CUBRICK_INLINE void turn_the_other_way() { axis_ = axis_ * -1.0; }

  [[nodiscard]] CUBRICK_INLINE double angle() const { return angle_; }
  [[nodiscard]] CUBRICK_INLINE const Instant& end() const { return end_; }
  /// Of the magnitudes of both positions.
  [[nodiscard]] CUBRICK_INLINE double sum() const { return sum_; }

  [[nodiscard]] CUBRICK_INLINE double distance_from_axis(const Vec3d& point) const {
    return length(cross(axis_, point));
  }

  [[nodiscard]] CUBRICK_INLINE Vec3d place(const Vec3d& point, const Instant& when) const {
    return scaled_plus(shift_, when.s, start_) + rotated(orientation_, turning(point, axis_).at(when));
  }

  [[nodiscard]] CUBRICK_INLINE MovingFace seen(const Face3& face) const {
    const Quaternion back{orientation_.x, orientation_.y, orientation_.z, -orientation_.w};
    return {turning(rotated(back, face.normal), axis_ * -1.0), face.height(start_), dot(face.normal, shift_)};
  }

private:
  CUBRICK_INLINE static Harmonic<Vec3d> turning(const Vec3d& v, const Vec3d& axis) {
    const Vec3d along = axis * dot(axis, v);
    return {along, v - along, cross(axis, v)};
  }

  Vec3d start_;
  Vec3d shift_;
  Quaternion orientation_;
  double sum_;
  /// In the body's frame.
  Vec3d axis_{};
  double angle_;
  Instant end_{};
  bool is_half_turn_;
};

} // namespace cubrick::cert
