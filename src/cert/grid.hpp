#pragma once

#include "cert/faces.hpp"

// The spatial index. Each level halves all cells along one axis, at a quantile of the regions' bounds, and each cell
// lists the regions that may reach into it. Bit n of a cell's number is its side of the cut at level n.
namespace cubrick::cert {

constexpr int kMostLevels = 24;
constexpr int kMostLevelsOnAnAxis = 12;
constexpr std::size_t kCutsOnAnAxis = std::size_t{1} << kMostLevelsOnAnAxis;

struct Cuts {
  /// For each axis a binary heap, with its root at 1.
  const double* heaps = nullptr;
  /// For each axis, a bit for each level that cuts it.
  std::uint32_t levels[Region::kMostDimensions]{};

  /// Walks down an axis. `upper(level, cut)` says which side to take. Returns the cut that would come next.
  template <class Upper> CUBRICK_INLINE const double* descend(int axis, Upper upper) const {
    const double* heap = heaps + axis * kCutsOnAnAxis;
    std::uint32_t node = 1;
    for (std::uint32_t left = levels[axis]; left != 0;) {
      node = 2 * node + (upper(take_lowest_bit(left), heap[node]) ? 1 : 0);
    }
    return heap + node;
  }
};

constexpr std::uint32_t kNoRegion = UINT32_MAX;

/// Regions in order: some from a list, and then all of a range.
struct Candidates {
  const std::uint32_t* listed;
  const std::uint32_t* listed_end;
  std::uint32_t first;
  std::uint32_t end;

  CUBRICK_INLINE std::uint32_t next() {
    if (listed != listed_end) {
      return *listed++;
    }
    return first != end ? first++ : kNoRegion;
  }
};

/// By default it indexes nothing, which is brute force.
struct Grid {
  Cuts cuts;
  const std::uint32_t* list_starts = nullptr;
  const std::uint32_t* lists = nullptr;
  /// It knows so many regions, from the first on, as far as they lie this near the origin on each axis.
  std::uint32_t indexed = 0;
  double extent = 0;

  template <int kDimension>
  [[nodiscard]] CUBRICK_INLINE std::uint32_t cell_of(Dimension<kDimension> dimension,
                                                     const Point<kDimension>& point) const {
    std::uint32_t cell = 0;
    dimension.each([&](int axis) {
      cuts.descend(axis, [&](std::uint32_t level, double cut) {
        const bool upper = point.at[axis] >= cut;
        cell |= (upper ? 1U : 0U) << level;
        return upper;
      });
    });
    return cell;
  }
};

/// What every query reads.
template <int kDimension> struct SetView {
  Faces<kDimension> faces;
  Grid grid;
  std::uint32_t regions;
  double clearance;
  Version version;

  /// All regions that may hold a point, which is rounded from numbers whose magnitudes add up to `sum`.
  [[nodiscard]] CUBRICK_INLINE Candidates around(const Point<kDimension>& point, double sum) const {
    if (sum >= grid.extent) {
      return {nullptr, nullptr, 0, regions};
    }
    const std::uint32_t* starts = grid.list_starts + grid.cell_of(faces.dimension, point);
    return {grid.lists + starts[0], grid.lists + starts[1], grid.indexed, regions};
  }

  [[nodiscard]] CUBRICK_INLINE CertVerdict refusal() const { return {0, version, -1, -1, -1, false}; }
};

/// Owns a Grid.
struct Index {
  Grid grid;
  Buffer<double> heaps;
  Buffer<std::uint32_t> list_starts;
  Buffer<std::uint32_t> lists;
};

/// The cuts that suit a sample of boxes, and the axis of each level. A box is its lower corner and then its upper.
struct GridPlan {
  std::vector<double> heaps;
  std::vector<int> axes;

  static GridPlan of(std::span<const double> boxes, int dimension);
};

/// It takes coarser cells where the budget is tight.
[[nodiscard]] Index build_index(const Context& context, const Faces<kAnyDimension>& faces, std::uint32_t regions,
                                double extent);

} // namespace cubrick::cert
