// A point x is the ray through (1, x), so a polyhedron is a cone, whose faces are those of its generators' hull that
// pass through the origin. Qhull finds them within the space that the generators span.

#include "cert_io/formats.hpp"

#include <libqhull_r/libqhull_r.h>

#include <numeric>
#include <valarray>

namespace cubrick::io {
namespace {

using Vector = std::valarray<double>;

double dot(const Vector& a, const Vector& b) { return (a * b).sum(); }
double length(const Vector& v) { return std::sqrt(dot(v, v)); }

/// Adds orthonormal vectors to a basis until it spans all of `vectors`, the longest first.
void extend(std::vector<Vector>& basis, std::vector<Vector> vectors) {
  const auto remove = [](const Vector& unit, Vector& from) { from -= unit * dot(unit, from); };
  for (std::size_t done = 0;;) {
    for (; done < basis.size(); ++done) {
      std::ranges::for_each(vectors, [&](Vector& vector) { remove(basis[done], vector); });
    }
    Vector longest = std::ranges::max(vectors, {}, length);
    if (length(longest) < 1e-14) {
      return;
    }
    std::ranges::for_each(basis, [&](const Vector& unit) { remove(unit, longest); }); // Again, for what rounding left.
    basis.emplace_back(longest / length(longest));
  }
}

/// The equations that all generators meet, without rounding. Nothing unless they are whole numbers that stay small.
std::optional<std::vector<Vector>> whole_equations(std::span<const double> generators, std::vector<Vector> equations) {
  const std::size_t size = equations.size();
  const auto is_small = [](double number) { return number == std::round(number) && std::abs(number) < 0x1p48; };
  for (std::size_t first = 0; first < generators.size(); first += size) {
    const Vector generator(&generators[first], size);
    std::optional<Vector> pivot;
    for (Vector& equation : std::exchange(equations, {})) {
      if (!std::ranges::all_of(generator, is_small) || !is_small(dot(std::abs(equation), std::abs(generator)))) {
        return std::nullopt;
      }
      if (const double rest = dot(equation, generator); rest == 0) {
        equations.push_back(equation);
      } else if (!pivot) {
        pivot = equation;
      } else {
        const Vector scaled = equation * dot(*pivot, generator);
        equation = scaled - *pivot * rest;
        if (!std::ranges::all_of(scaled, is_small) || !std::ranges::all_of(equation, is_small)) {
          return std::nullopt;
        }
        equations.emplace_back(
            equation / static_cast<double>(std::ranges::fold_left(equation, 0LL, std::gcd<long long, long long>)));
      }
    }
  }
  return equations;
}

struct Cone {
  /// Each points outward.
  std::vector<Vector> normals;
  double rounding = 0;
};

Cone cone_of(const std::vector<Vector>& rays, const std::vector<Vector>& basis) {
  std::vector<double> points(basis.size()); // The origin.
  for (const Vector& ray : rays) {
    points.append_range(basis | std::views::transform([&](const Vector& unit) { return dot(unit, ray); }));
  }
  const auto free_qhull = [](qhT* state) {
    int blocks = 0;
    int bytes = 0;
    qh_freeqhull(state, False);
    qh_memfreeshort(state, &blocks, &bytes);
  };
  const auto close_file = [](std::FILE* file) { std::ignore = std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close_file)> silence(std::fopen("/dev/null", "we"));
  qhT state;
  qh_zero(&state, silence.get());
  const std::unique_ptr<qhT, decltype(free_qhull)> owner(&state);
  std::string options = "qhull";
  if (qh_new_qhull(&state, static_cast<int>(basis.size()), static_cast<int>(rays.size() + 1), points.data(), False,
                   options.data(), nullptr, silence.get()) != 0) {
    throw FileError("its hull is too nearly flat or degenerate to find in double precision: give its faces");
  }
  Cone cone{{}, 8 * (state.DISTround + state.max_outside - state.min_vertex)};
  for (const facetT* facet = state.facet_list; facet->next != nullptr; facet = facet->next) {
    if (facet->offset > -1e-9 - cone.rounding) { // One too many can only shrink the region.
      Vector& normal = cone.normals.emplace_back(basis.front().size());
      for (std::size_t axis = 0; axis < basis.size(); ++axis) {
        normal += basis[axis] * facet->normal[axis];
      }
    }
  }
  return cone;
}

} // namespace

Region hull_of(std::span<const double> generators, int dimension) {
  const std::size_t size = dimension + 1;
  std::vector<Vector> points;
  std::vector<Vector> rays;
  for (std::size_t first = 0; first < generators.size(); first += size) {
    Vector generator(&generators[first], size);
    if (generator[0] < 0) {
      throw FileError("a generator starts with a negative number, or is a point among the linearity");
    }
    if (const double largest = std::abs(generator).max(); largest > 0) {
      const bool is_point = generator[0] > 0;
      (is_point ? points : rays).emplace_back(generator / (is_point ? generator[0] : largest));
    }
  }
  if (points.empty() && rays.empty()) {
    throw FileError("it has no generator");
  }
  // Qhull gets the points around one of them, and at about unit size. Rays alone start at the origin.
  Vector origin = points.empty() ? Vector(size) : points.front();
  origin[0] = 1;
  double scale = 1e-300;
  for (const Vector& point : points) {
    scale = std::max(scale, std::abs(point - origin).max());
  }
  if (!(scale < 1e100) || !(std::abs(origin).max() < 1e100)) {
    throw FileError("a point lies past 1e100");
  }
  points.resize(std::max<std::size_t>(points.size(), 1), origin);
  for (const Vector& point : points) {
    rays.emplace_back((point - origin) / scale)[0] = 1;
  }
  scale = scale > 1e-300 ? scale : 1;
  origin[0] = 0;
  std::ranges::for_each(rays, [](Vector& ray) { ray /= length(ray); });

  Region region{dimension, {}};
  const auto offset_of = [&](const Vector& normal) { return dot(normal, origin) - normal[0] * scale; };
  const auto add_face = [&](const Vector& normal, double offset) {
    const std::span row(std::begin(normal) + 1, std::end(normal));
    if (std::ranges::any_of(row, [](double number) { return std::abs(number) > 1e-14; })) { // Else it is at infinity.
      region.faces.append_range(row);
      region.faces.push_back(offset);
    }
  };
  std::vector<Vector> basis{rays[rays.size() - points.size()]};
  extend(basis, rays);
  const std::size_t rank = basis.size();
  if (rank > 1) {
    const Cone cone = cone_of(rays, basis);
    for (const Vector& normal : cone.normals) {
      add_face(normal, offset_of(normal) - cone.rounding * (scale * std::sqrt(size) + std::abs(origin).sum()));
    }
  }
  std::vector<Vector> axes(size, Vector(size));
  for (std::size_t axis = 0; axis < size; ++axis) {
    axes[axis][axis] = 1;
  }
  extend(basis, axes);
  const std::optional<std::vector<Vector>> exact = whole_equations(generators, axes);
  const bool is_exact = exact && exact->size() == size - rank;
  for (const Vector& across : is_exact ? std::span(*exact) : std::span<const Vector>(basis).subspan(rank)) {
    for (const Vector& side : {across, Vector(-across)}) {
      add_face(side, is_exact ? -side[0] : offset_of(side));
    }
  }
  return region;
}

} // namespace cubrick::io
