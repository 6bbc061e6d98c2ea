#pragma once

#include "core/arithmetic.hpp"

// How the corners and edges of a cell are numbered.
//
// Corner x + 2y + 4z lies in voxel row y + 2z of the cell's four. Edges 0 to 3 run along y and z at
// the low x, edges 4 to 7 along x, and edges 8 to 11 are edges 0 to 3 at the high x. In the last cell
// of a word those four belong to the next words, and go by the numbers 12 to 15.
namespace cubrick::surface {

constexpr int kCellEdges = 12;
constexpr int kMostCellTriangles = 5;

CUBRICK_INLINE constexpr int edge_axis(int edge) { return edge / 4 == 1 ? 0 : 1 + edge % 4 / 2; }

/// The voxel row of an edge's lower end.
CUBRICK_INLINE constexpr int edge_row(int edge) {
  if (edge_axis(edge) == 0) {
    return edge % 4;
  }
  return edge % 2 * (edge_axis(edge) == 1 ? 2 : 1);
}

/// An edge's lower end.
CUBRICK_INLINE constexpr int edge_corner(int edge) { return 2 * edge_row(edge) + edge / 8; }

/// A cell's triangles: twelve bits of edge numbers for each, under a four-bit count.
class CellCase {
public:
  static constexpr CellCase triangle(int a, int b, int c) {
    CellCase one;
    one.bits_ = (std::uint64_t{1} << kCountShift) | static_cast<std::uint64_t>(a | (b << 4) | (c << 8));
    return one;
  }

  constexpr void append(CellCase other) {
    const std::uint64_t edges = other.bits_ & ((std::uint64_t{1} << kCountShift) - 1);
    bits_ += (edges << (12 * count())) + (other.bits_ - edges);
  }

  [[nodiscard]] CUBRICK_INLINE constexpr std::uint32_t count() const {
    return static_cast<std::uint32_t>(bits_ >> kCountShift);
  }

  /// A triangle's three edges, four bits each.
  [[nodiscard]] CUBRICK_INLINE constexpr std::uint32_t edges(std::uint32_t triangle) const {
    return static_cast<std::uint32_t>(bits_ >> (12 * triangle)) & 0xFFF;
  }

  /// The same triangles in cell `bit` of a word.
  [[nodiscard]] CUBRICK_INLINE constexpr CellCase at(std::uint32_t bit) const {
    CellCase placed = *this;
    placed.bits_ |= bit == 31 ? (bits_ & 0x0888'8888'8888'8888) >> 1 : 0;
    return placed;
  }

private:
  static constexpr int kCountShift = 12 * kMostCellTriangles;
  std::uint64_t bits_ = 0;
};

/// Indexed by the inside corners, one bit each.
struct CaseTable {
  CellCase cases[256];
};

} // namespace cubrick::surface
