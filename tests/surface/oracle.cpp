#include "surface/oracle.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace cubrick::test {
namespace {

Index3 plus(const Index3& at, int corner, std::int64_t step = 1) {
  return {at.x + step * (corner & 1), at.y + step * ((corner >> 1) & 1), at.z + step * (corner >> 2)};
}

/// The voxels, and when closing a layer of outside points around them.
class Lattice {
public:
  Lattice(const Field<double>& values, double level, const IsosurfaceOptions& options)
      : values_(values), level_(level), above_(options.inside == Inside::above), border_(options.close ? 1 : 0) {}

  [[nodiscard]] Index3 size() const { return plus(values_.size, 7, 2 * border_); }

  [[nodiscard]] bool inside(const Index3& point) const { return is_voxel(point) && (value(point) >= level_) == above_; }

  [[nodiscard]] bool has_cell(const Index3& low) const {
    bool whole = within(low, size()) && within(plus(low, 7), size());
    for (int corner = 0; whole && corner < 8; ++corner) {
      whole = !is_voxel(plus(low, corner)) || std::isfinite(value(plus(low, corner)));
    }
    return whole;
  }

  /// The cells that hold the edge from `point` up `axis`.
  [[nodiscard]] std::vector<Index3> cells_at(const Index3& point, int axis) const {
    std::vector<Index3> cells;
    for (int corner = 0; corner < 8; ++corner) {
      if (((corner >> axis) & 1) == 0 && has_cell(plus(point, corner, -1))) {
        cells.push_back(plus(point, corner, -1));
      }
    }
    return cells;
  }

  [[nodiscard]] double coordinate(const Index3& point, int axis, int component) const {
    const Index3 next = plus(point, 1 << axis);
    const auto start = static_cast<double>(point[component] - border_);
    if (component != axis) {
      return start;
    }
    if (!is_voxel(point) || !is_voxel(next)) {
      return start + 0.5;
    }
    const long double from = value(point);
    return start + static_cast<double>((level_ - from) / (value(next) - from));
  }

private:
  static bool within(const Index3& at, const Index3& size) {
    return at.x >= 0 && at.y >= 0 && at.z >= 0 && at.x < size.x && at.y < size.y && at.z < size.z;
  }
  [[nodiscard]] bool is_voxel(const Index3& point) const { return within(plus(point, 7, -border_), values_.size); }
  [[nodiscard]] double value(const Index3& point) const { return values_[plus(point, 7, -border_)]; }

  const Field<double>& values_;
  double level_;
  bool above_;
  std::int64_t border_;
};

struct Crossing {
  Index3 point;
  int axis;
  std::vector<Index3> cells;
};

/// In the documented order: by z, y, run of 32 along x, axis and x.
std::vector<Crossing> find_crossings(const Lattice& lattice) {
  std::vector<Crossing> crossings;
  for_each_index(lattice.size(), [&](const Index3& point) {
    for (int axis = 0; axis < 3; ++axis) {
      if (lattice.inside(point) != lattice.inside(plus(point, 1 << axis))) {
        crossings.push_back({point, axis, lattice.cells_at(point, axis)});
      }
    }
  });
  std::erase_if(crossings, [](const Crossing& crossing) { return crossing.cells.empty(); });
  std::ranges::sort(crossings, {}, [](const Crossing& c) {
    return std::tuple(c.point.z, c.point.y, c.point.x / 32, c.axis, c.point.x);
  });
  return crossings;
}

/// Loops cut the cell's surface into one region more than there are loops. Inside corners join along
/// edges, and outside corners also across faces. A loop through n edges has n - 2 triangles.
std::size_t triangles_due(const Lattice& lattice, const Index3& cell) {
  std::array<bool, 8> inside{};
  std::array<int, 8> region{};
  for (int corner = 0; corner < 8; ++corner) {
    inside[corner] = lattice.inside(plus(cell, corner));
    region[corner] = corner;
  }
  std::size_t edges = 0;
  std::size_t regions = 8;
  for (unsigned a = 0; a < 8; ++a) {
    for (unsigned b = 0; b < a; ++b) {
      const int distance = std::popcount(a ^ b);
      edges += distance == 1 && inside[a] != inside[b] ? 1 : 0;
      if (inside[a] == inside[b] && distance <= (inside[a] ? 1 : 2) && region[a] != region[b]) {
        std::ranges::replace(region, int{region[a]}, int{region[b]});
        --regions;
      }
    }
  }
  return edges - 2 * (regions - 1);
}

std::size_t shared_cells(const Crossing& a, const Crossing& b) {
  return std::ranges::count_if(a.cells, [&](const Index3& cell) { return std::ranges::count(b.cells, cell) > 0; });
}

/// Whether both lie in one face of a cell.
bool share_a_face(const Crossing& a, const Crossing& b) {
  for (int axis = 0; axis < 3; ++axis) {
    if (axis != a.axis && axis != b.axis && a.point[axis] == b.point[axis]) {
      return true;
    }
  }
  return false;
}

testing::AssertionResult check_topology(const HostMesh& mesh, const std::vector<Crossing>& crossings) {
  std::vector<std::array<std::uint32_t, 3>> triangles;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  std::vector<bool> used(crossings.size());
  for (const auto [a, b, c] : mesh.triangles) {
    if (std::max({a, b, c}) >= crossings.size() || a == b || b == c || c == a) {
      return testing::AssertionFailure() << "bad indices " << a << ' ' << b << ' ' << c;
    }
    std::ranges::sort(triangles.emplace_back(std::array{a, b, c}));
    edges.insert(edges.end(), {{a, b}, {b, c}, {c, a}});
    used[a] = used[b] = used[c] = true;
  }
  std::ranges::sort(triangles);
  std::ranges::sort(edges);
  if (std::ranges::adjacent_find(triangles) != triangles.end() || std::ranges::adjacent_find(edges) != edges.end()) {
    return testing::AssertionFailure() << "a triangle or a directed edge repeats";
  }
  for (const auto& [from, to] : edges) {
    const std::size_t cells = shared_cells(crossings[from], crossings[to]);
    const bool on_rim = cells == 1 && share_a_face(crossings[from], crossings[to]);
    if (cells == 0 || std::ranges::binary_search(edges, std::pair(to, from)) == on_rim) {
      return testing::AssertionFailure() << "edge " << from << '-' << to << " leaves its cell or is wrongly paired";
    }
  }
  return std::ranges::count(used, false) == 0 ? testing::AssertionSuccess()
                                              : testing::AssertionFailure() << "a vertex is unused";
}

} // namespace

Vec3d area_vector(const HostMesh& mesh, const Triangle& triangle) {
  const Vec3d a = widen(mesh.vertices.at(triangle.x));
  return cross(widen(mesh.vertices.at(triangle.y)) - a, widen(mesh.vertices.at(triangle.z)) - a);
}

double area(const HostMesh& mesh) {
  return std::accumulate(mesh.triangles.begin(), mesh.triangles.end(), 0.0, [&](double sum, const Triangle& triangle) {
    return sum + std::sqrt(dot(area_vector(mesh, triangle), area_vector(mesh, triangle))) / 2;
  });
}

double enclosed_volume(const HostMesh& mesh) {
  return std::accumulate(mesh.triangles.begin(), mesh.triangles.end(), 0.0, [&](double sum, const Triangle& triangle) {
    return sum + dot(widen(mesh.vertices.at(triangle.x)), area_vector(mesh, triangle)) / 6;
  });
}

testing::AssertionResult is_isosurface(const HostMesh& mesh, const Field<double>& values, double level,
                                       const IsosurfaceOptions& options) {
  const Lattice lattice(values, level, options);
  const std::vector<Crossing> crossings = find_crossings(lattice);
  std::size_t triangles = 0;
  for_each_index(lattice.size(),
                 [&](const Index3& cell) { triangles += lattice.has_cell(cell) ? triangles_due(lattice, cell) : 0; });
  if (mesh.vertices.size() != crossings.size() || mesh.triangles.size() != triangles) {
    return testing::AssertionFailure() << testing::PrintToString(mesh) << " where " << crossings.size() << " and "
                                       << triangles << " are due";
  }
  for (std::size_t vertex = 0; vertex < crossings.size(); ++vertex) {
    for (int component = 0; component < 3; ++component) {
      const double due = lattice.coordinate(crossings[vertex].point, crossings[vertex].axis, component);
      if (!(std::abs(mesh.vertices[vertex][component] - due) <= 1e-4)) {
        return testing::AssertionFailure()
               << "vertex " << vertex << " has " << mesh.vertices[vertex][component] << " for " << due;
      }
    }
  }
  return check_topology(mesh, crossings);
}

} // namespace cubrick::test
