#pragma once

#include "surface/words.hpp"

// A counted mesh can be cut before any word, and emitted a part at a time.
namespace cubrick::surface {

/// How much of the mesh comes before a word.
struct Cursor {
  std::uint32_t word = 0;
  std::uint32_t vertex = 0;
  std::uint64_t triangle = 0;
};

/// The room for a part of a mesh.
struct Capacity {
  /// What the fullest word takes: with less, a part might not advance.
  static constexpr std::uint64_t kLeastBytes = 32 * sizeof(Vec3f) * (3 * 2 + kMostCellTriangles);

  std::uint64_t bytes = UINT64_MAX;
  bool normals = false;

  [[nodiscard]] CUBRICK_INLINE std::uint64_t bytes_of(std::uint64_t vertices, std::uint64_t triangles) const {
    return 12 * ((normals ? 2 : 1) * vertices + triangles);
  }
  [[nodiscard]] CUBRICK_INLINE bool holds(const Cursor& begin, const Cursor& end) const {
    return bytes_of(end.vertex - begin.vertex, end.triangle - begin.triangle) <= bytes;
  }
};

/// The place, in its tile's list, of the first active word from `word_in_tile` on.
CUBRICK_INLINE std::uint32_t first_active_from(const Scratch& scratch, std::uint32_t tile, std::uint32_t word_in_tile) {
  std::uint32_t low = 0;
  for (std::uint32_t high = scratch.tiles[tile].active_words; low < high;) {
    const std::uint32_t middle = (low + high) / 2;
    if (scratch.active[tile * kTileWords + middle].word_in_tile() < word_in_tile) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// `end` is the cursor after the last word.
CUBRICK_INLINE Cursor cursor_at(const Scratch& scratch, const Cursor& end, std::uint32_t word) {
  if (word == end.word) {
    return end;
  }
  const std::uint32_t tile = word / kTileWords;
  const std::uint32_t place = first_active_from(scratch, tile, word % kTileWords);
  if (place < scratch.tiles[tile].active_words) {
    const ActiveWord active = scratch.active[tile * kTileWords + place];
    return {word,
            scratch.tiles[tile].first_vertex + scratch.edges[tile * kTileWords + active.word_in_tile()].first_vertex,
            scratch.tiles[tile].first_triangle + active.first_triangle()};
  }
  return tile + 1 < scratch.grid.tiles()
             ? Cursor{word, scratch.tiles[tile + 1].first_vertex, scratch.tiles[tile + 1].first_triangle}
             : Cursor{word, end.vertex, end.triangle};
}

/// A search for the end of the longest part that starts at `begin`, ends by `limit` and fits.
struct Advance {
  Cursor begin;
  std::uint32_t limit = 0;
  Capacity capacity;

  [[nodiscard]] CUBRICK_INLINE Cursor run(const Scratch& scratch, const Cursor& end) const {
    Cursor fitting = begin;
    std::uint32_t too_far = limit + 1;
    for (std::uint32_t word = limit; word > fitting.word; word = (fitting.word + too_far) / 2) {
      if (const Cursor tried = cursor_at(scratch, end, word); capacity.holds(begin, tried)) {
        fitting = tried;
      } else {
        too_far = word;
      }
    }
    return fitting;
  }
};

/// The words between two cursors, and where their vertices and triangles go.
struct MeshPart {
  Cursor begin;
  Cursor end;
  /// The number that triangles give the part's first vertex.
  std::uint32_t first_index = 0;
  Vec3f* vertices = nullptr;
  /// Null for none.
  Vec3f* normals = nullptr;
  Vec3<std::uint32_t>* triangles = nullptr;

  [[nodiscard]] std::size_t vertex_count() const { return end.vertex - begin.vertex; }
  [[nodiscard]] std::size_t triangle_count() const { return end.triangle - begin.triangle; }
  /// From a vertex's number in the Scratch to its number in triangles, modulo 2^32.
  [[nodiscard]] CUBRICK_INLINE std::uint32_t index_shift() const { return first_index - begin.vertex; }
};

} // namespace cubrick::surface
