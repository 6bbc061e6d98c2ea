#pragma once

#include <cubrick/grow.hpp>

#include <cmath>
#include <random>

// Seeded regions, bodies and motions, for tests and benchmarks.
namespace cubrick::test {

inline Region box_region(const Vec3d& low, const Vec3d& high) {
  return {3, {-1, 0, 0, -low.x, 1, 0, 0, high.x, 0, -1, 0, -low.y, 0, 1, 0, high.y, 0, 0, -1, -low.z, 0, 0, 1, high.z}};
}

inline Convex box_part(const Vec3d& low, const Vec3d& high) {
  Convex box;
  for (int corner = 0; corner < 8; ++corner) {
    box.vertices.push_back(
        {(corner & 1) != 0 ? high.x : low.x, (corner & 2) != 0 ? high.y : low.y, (corner & 4) != 0 ? high.z : low.z});
  }
  return box;
}

inline Quaternion turned(const Quaternion& q, const Vec3d& axis, double angle) {
  const Vec3d a = axis * std::sin(angle / 2);
  const Vec3d b{q.x, q.y, q.z};
  const Vec3d v = b * std::cos(angle / 2) + a * q.w + cross(a, b);
  return {v.x, v.y, v.z, std::cos(angle / 2) * q.w - dot(a, b)};
}

class RandomGeometry {
public:
  explicit RandomGeometry(std::uint64_t seed) : engine_(seed) {}

  double between(double low, double high) {
    return low + (high - low) * 0x1p-53 * static_cast<double>(engine_() >> 11);
  }
  std::size_t below(std::size_t end) { return engine_() % end; }
  Vec3d point(double low, double high) { return {between(low, high), between(low, high), between(low, high)}; }

  std::vector<double> numbers(std::size_t count, double low, double high) {
    std::vector<double> all(count);
    for (double& number : all) {
      number = between(low, high);
    }
    return all;
  }

  std::vector<double> unit_vector(int dimension) {
    std::vector<double> unit(dimension);
    double squares = 0;
    for (double& number : unit) {
      number = normal_(engine_);
      squares += number * number;
    }
    for (double& number : unit) {
      number /= std::sqrt(squares);
    }
    return unit;
  }

  Vec3d direction() {
    const std::vector<double> unit = unit_vector(3);
    return {unit[0], unit[1], unit[2]};
  }

  Quaternion orientation() {
    const std::vector<double> unit = unit_vector(4);
    return {unit[0], unit[1], unit[2], unit[3]};
  }

  /// Its faces touch a ball, from random sides. With few of them it is unbounded.
  Region region(std::span<const double> centre, double inradius, int faces) {
    Region region{static_cast<int>(centre.size()), {}};
    for (int face = 0; face < faces; ++face) {
      double offset = inradius;
      for (const double* coordinate = centre.data(); const double number : unit_vector(region.dimension)) {
        region.faces.push_back(number);
        offset += number * *coordinate++;
      }
      region.faces.push_back(offset);
    }
    return region;
  }

  /// With their centres in the unit cube.
  std::vector<Region> regions(std::size_t count, int dimension, double inradius, int faces) {
    std::vector<Region> all(count);
    for (Region& one : all) {
      one = region(numbers(dimension, 0, 1), inradius, faces);
    }
    return all;
  }

  /// Its vertices lie on an ellipsoid with this longest radius.
  Convex part(const Vec3d& centre, double radius, int vertices) {
    Convex part;
    for (int vertex = 0; vertex < vertices; ++vertex) {
      const Vec3d unit = direction();
      part.vertices.push_back(centre + Vec3d{unit.x, 0.7 * unit.y, 0.5 * unit.z} * radius);
    }
    return part;
  }

  Motion motion(const Vec3d& start, double longest, double widest_angle) {
    const Quaternion first = orientation();
    const Vec3d heading = direction();
    const Vec3d axis = direction();
    return {{start, first}, {start + heading * between(0, longest), turned(first, axis, between(0, widest_angle))}};
  }

private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

} // namespace cubrick::test
