#pragma once

#include "surface/cell.hpp"
#include "surface/grid.hpp"

// What both back ends do with one word: 32 grid points, the three edges that leave each of them
// upward, and the cell that each is the lowest corner of.
//
// Vertices are numbered by word, then axis, then x. So the number of an edge's vertex is its word's
// first plus a count of bits, and welding needs no search.
namespace cubrick::surface {

/// A word's edges that carry a vertex, and the number of the first vertex within the tile.
struct alignas(16) WordEdges {
  Vec3<std::uint32_t> crossing;
  std::uint32_t first_vertex;

  [[nodiscard]] CUBRICK_INLINE std::uint32_t count_before(int axis) const {
    return (axis > 0 ? count_bits(crossing.x) : 0) + (axis > 1 ? count_bits(crossing.y) : 0) +
           (axis > 2 ? count_bits(crossing.z) : 0);
  }
  [[nodiscard]] CUBRICK_INLINE std::uint32_t count() const { return count_before(3); }
};

/// A word with a vertex or a triangle: its place in the tile, and its first triangle within the tile.
struct ActiveWord {
  std::uint32_t packed;

  CUBRICK_INLINE static ActiveWord of(std::uint32_t word, std::uint32_t first_triangle) {
    return {word % kTileWords + first_triangle * kTileWords};
  }
  [[nodiscard]] CUBRICK_INLINE std::uint32_t word_in_tile() const { return packed % kTileWords; }
  [[nodiscard]] CUBRICK_INLINE std::uint32_t first_triangle() const { return packed / kTileWords; }
};

/// Where a tile starts in the mesh, and how many of its words are active.
struct alignas(16) Tile {
  std::uint64_t first_triangle;
  std::uint32_t first_vertex;
  std::uint32_t active_words;
};

/// The arrays that the passes hand on. `edges` and `active` are written for active words only.
/// `inside`, `holes`, `edges` and `tiles` are padded, so that any word can read its neighbours.
struct Scratch {
  WordGrid grid;
  std::uint32_t* inside = nullptr;
  /// The non-finite voxels. Null unless there is one.
  std::uint32_t* holes = nullptr;
  WordEdges* edges = nullptr;
  /// Each tile's active words, in order, at the start of the tile's range.
  ActiveWord* active = nullptr;
  Tile* tiles = nullptr;
  /// What a GPU needs to share out the work.
  std::byte* schedule = nullptr;
};

/// The bits at all corners of a word's 32 cells.
struct alignas(16) Corners {
  std::uint32_t rows[4];
  std::uint32_t next_words[4];

  CUBRICK_INLINE static Corners load(const std::uint32_t* bits, const WordGrid& grid, std::size_t word) {
    Corners corners{};
    CUBRICK_UNROLL
    for (int row = 0; row < 4; ++row) {
      const std::uint32_t* pair = bits + word + grid.row_step(row);
      corners.rows[row] = pair[0];
      corners.next_words[row] = pair[1];
    }
    return corners;
  }

  /// One corner of every cell.
  [[nodiscard]] CUBRICK_INLINE std::uint32_t at(int corner) const {
    const std::uint32_t low = rows[corner / 2];
    return corner % 2 == 0 ? low : (low >> 1) | (next_words[corner / 2] << 31);
  }

  /// The cells in which the two ends of this edge differ.
  [[nodiscard]] CUBRICK_INLINE std::uint32_t crossing(int corner, int axis) const {
    return at(corner) ^ at(corner ^ (1 << axis));
  }

  [[nodiscard]] CUBRICK_INLINE std::uint32_t any() const {
    return at(0) | at(1) | at(2) | at(3) | at(4) | at(5) | at(6) | at(7);
  }

  /// The cells whose corners are not all alike. Zero proves that the word is not active.
  [[nodiscard]] CUBRICK_INLINE std::uint32_t mixed() const {
    return any() & ~(at(0) & at(1) & at(2) & at(3) & at(4) & at(5) & at(6) & at(7));
  }

  /// The eight corners of one cell, as an index into the CaseTable.
  [[nodiscard]] CUBRICK_INLINE std::uint32_t of_cell(std::uint32_t bit) const {
    std::uint32_t corners = 0;
    CUBRICK_UNROLL
    for (int row = 0; row < 4; ++row) {
      corners |= (bits_from(rows[row], next_words[row], bit) & 3) << (2 * row);
    }
    return corners;
  }
};

/// The first `count` bits, for any count.
CUBRICK_INLINE std::uint32_t first_bits(std::int32_t count) { return low_bits(count < 32 ? count : 32); }

/// The word's cells that lie within the grid and have no hole at a corner.
CUBRICK_INLINE std::uint32_t whole_cells(const Scratch& scratch, std::uint32_t word, const WordOrigin& at) {
  const WordGrid& grid = scratch.grid;
  if (at.x < 0 || at.y < 0 || at.z < 0 || at.y + 1 >= grid.points.y || at.z + 1 >= grid.points.z) {
    return 0;
  }
  const std::uint32_t cells = first_bits(grid.points.x - 1 - at.x);
  return scratch.holes == nullptr ? cells : cells & ~Corners::load(scratch.holes, grid, word).any();
}

/// The word's edges that belong to a whole cell. Only they get a vertex, so that none is left unused.
CUBRICK_INLINE Vec3<std::uint32_t> usable_edges(const Scratch& scratch, std::uint32_t word, const WordOrigin& at) {
  const WordGrid& grid = scratch.grid;
  if (scratch.holes == nullptr) {
    const std::uint32_t points = first_bits(grid.points.x - at.x);
    return {first_bits(grid.points.x - 1 - at.x), at.y + 1 < grid.points.y ? points : 0,
            at.z + 1 < grid.points.z ? points : 0};
  }
  Vec3<std::uint32_t> usable{};
  for (int back = 0; back < 4; ++back) {
    const WordOrigin row{at.x, at.y - back % 2, at.z - back / 2};
    const std::uint32_t row_word = word - grid.row_step(back);
    const std::uint32_t cells = whole_cells(scratch, row_word, row);
    const std::uint32_t either_side =
        cells | (cells << 1) | (whole_cells(scratch, row_word - 1, {row.x - 32, row.y, row.z}) >> 31);
    usable.x |= cells;
    usable.y |= back % 2 == 0 ? either_side : 0;
    usable.z |= back / 2 == 0 ? either_side : 0;
  }
  return usable;
}

/// The cells whose surface may fall into several loops: those with a face whose four edges all cross,
/// and those in which two opposite corners each differ from all their neighbours.
CUBRICK_INLINE std::uint32_t split_cells(const Corners& corners) {
  std::uint32_t split = 0;
  CUBRICK_UNROLL
  for (int face = 0; face < 6; ++face) {
    const int corner = (face % 2) << (face / 2);
    const int u = (face / 2 + 1) % 3;
    const int v = (face / 2 + 2) % 3;
    split |= corners.crossing(corner, u) & corners.crossing(corner, v) & corners.crossing(corner | (1 << u), v);
  }
  CUBRICK_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    std::uint32_t both_alone = ~0U;
    CUBRICK_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      both_alone &= corners.crossing(corner, axis) & corners.crossing(7 - corner, axis);
    }
    split |= both_alone;
  }
  return split;
}

/// A loop through n edges has n - 2 triangles, so only the rare split cells need the table.
CUBRICK_INLINE std::uint32_t count_triangles(const Corners& corners, std::uint32_t cells, const CaseTable& table) {
  std::uint32_t split = split_cells(corners) & cells;
  const std::uint32_t single_loop = cells & ~split;
  std::uint32_t triangles = 0;
  CUBRICK_UNROLL
  for (int edge = 0; edge < kCellEdges; ++edge) {
    triangles += count_bits(corners.crossing(edge_corner(edge), edge_axis(edge)) & single_loop);
  }
  triangles -= 2 * count_bits(single_loop);
  while (split != 0) {
    triangles += table.cases[corners.of_cell(take_lowest_bit(split))].count();
  }
  return triangles;
}

struct WordCount {
  WordEdges edges;
  std::uint32_t triangles;
};

CUBRICK_INLINE WordCount count_word(const Scratch& scratch, std::uint32_t word, const CaseTable& table) {
  const WordOrigin at = scratch.grid.origin(word);
  const Corners corners = Corners::load(scratch.inside, scratch.grid, word);
  const Vec3<std::uint32_t> usable = usable_edges(scratch, word, at);
  return {
      {{corners.crossing(0, 0) & usable.x, corners.crossing(0, 1) & usable.y, corners.crossing(0, 2) & usable.z}, 0},
      count_triangles(corners, corners.mixed() & whole_cells(scratch, word, at), table)};
}

/// The vertices on one edge of each of a word's 32 cells.
struct alignas(8) EdgeRun {
  /// Bit i says whether the numbers step up between cells i - 1 and i.
  std::uint32_t steps;
  std::uint32_t first;

  /// The vertex of the cell that has `cells_after` cells after it in the word, modulo 32.
  [[nodiscard]] CUBRICK_INLINE std::uint32_t vertex(std::uint32_t cells_after) const {
    return first + count_bits(shift_left_wrapping(steps, cells_after));
  }
};

/// The vertex numbers on the edges of a word's cells. For an edge without a vertex the number means
/// nothing, and may come from the unwritten entry of a word that is not active.
struct CellVertices {
  EdgeRun edges[16];

  /// `cells` are the word's cells with triangles. `shift` is added to every number.
  CUBRICK_INLINE void load(const Scratch& scratch, std::size_t word, std::uint32_t cells, std::uint32_t shift) {
    WordEdges rows[4];
    CUBRICK_UNROLL
    for (int row = 0; row < 4; ++row) {
      rows[row] = numbered_in_mesh(scratch, word + scratch.grid.row_step(row), shift);
    }
    CUBRICK_UNROLL
    for (int edge = 0; edge < kCellEdges; ++edge) {
      const WordEdges& owner = rows[edge_row(edge)];
      edges[edge] = {owner.crossing[edge_axis(edge)] << (edge < 8 ? 1 : 0),
                     owner.first_vertex + owner.count_before(edge_axis(edge))};
    }
    if ((cells >> 31) != 0) {
      CUBRICK_UNROLL
      for (int row = 0; row < 3; ++row) {
        rows[row] = numbered_in_mesh(scratch, word + scratch.grid.row_step(row) + 1, shift);
      }
      CUBRICK_UNROLL
      for (int edge = 0; edge < 4; ++edge) {
        const WordEdges& owner = rows[edge_row(edge)];
        edges[kCellEdges + edge] = {0, owner.first_vertex + owner.count_before(edge_axis(edge))};
      }
    }
  }

private:
  CUBRICK_INLINE static WordEdges numbered_in_mesh(const Scratch& scratch, std::size_t word, std::uint32_t shift) {
    WordEdges owner = scratch.edges[word];
    owner.first_vertex += scratch.tiles[word / kTileWords].first_vertex + shift;
    return owner;
  }
};

} // namespace cubrick::surface
