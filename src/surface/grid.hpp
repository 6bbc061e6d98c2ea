#pragma once

#include "core/arithmetic.hpp"

namespace cubrick::surface {

/// Words are counted and emitted in tiles of this many, in order.
constexpr std::uint32_t kTileWords = 1024;

/// The grid point of a word's lowest bit.
using WordOrigin = Vec3<std::int32_t>;

/// The voxels that a word stands for: `count` of them along x, from `first` on.
struct WordVoxels {
  Index3 first;
  std::uint32_t count;
  /// Whether the lowest bit is a border point, so that the voxels start at the next.
  bool after_border;
};

/// Grid points at one bit each, 32 to a word along x, with each row padded to whole words. The points
/// are the voxels, and when closing also a border of outside points around them.
struct WordGrid {
  Vec3<std::int32_t> points{};
  std::int32_t border = 0;
  std::uint32_t row_words = 0;
  std::uint32_t layer_words = 0;
  std::uint32_t words = 0;
  Divisor by_row_words;
  Divisor by_layer_words;

  /// The most layers whose words a Divisor can number.
  static std::int64_t most_layers(const Index3& volume_size, bool close);
  /// Throws LimitExceeded for more.
  static WordGrid around(const Index3& volume_size, bool close);

  [[nodiscard]] CUBRICK_INLINE std::uint32_t tiles() const { return divide_up(words, kTileWords); }

  /// Room for whole tiles and their neighbours, so that reads need no bounds check.
  [[nodiscard]] std::size_t padded_words() const { return std::size_t{tiles()} * kTileWords + row_step(3) + 1; }

  /// The distance in words to row y + 2z of a cell's four.
  [[nodiscard]] CUBRICK_INLINE std::uint32_t row_step(int row) const {
    return (row % 2 == 1 ? row_words : 0) + (row / 2 == 1 ? layer_words : 0);
  }

  [[nodiscard]] CUBRICK_INLINE WordOrigin origin(std::uint32_t word) const {
    const std::uint32_t z = by_layer_words.divide(word);
    const std::uint32_t in_layer = word - z * layer_words;
    const std::uint32_t y = by_row_words.divide(in_layer);
    return {static_cast<std::int32_t>(32 * (in_layer - y * row_words)), static_cast<std::int32_t>(y),
            static_cast<std::int32_t>(z)};
  }

  [[nodiscard]] CUBRICK_INLINE std::int32_t voxels_along(int axis) const { return points[axis] - 2 * border; }

  [[nodiscard]] CUBRICK_INLINE WordVoxels voxels_of(const WordOrigin& at) const {
    const std::int32_t begin = clamp_to_volume(at.x, 0);
    const std::int32_t end = clamp_to_volume(at.x + 32, 0);
    const bool in_volume = is_voxel(at.y, 1) && is_voxel(at.z, 2);
    return {{begin, at.y - border, at.z - border},
            static_cast<std::uint32_t>(in_volume ? end - begin : 0),
            at.x == 0 && border != 0};
  }

  /// How many voxels come before a word's, x fastest. The word may be one past the last.
  [[nodiscard]] CUBRICK_INLINE std::int64_t voxels_before(const WordOrigin& at) const {
    const bool in_layer = is_voxel(at.z, 2);
    const std::int64_t rows =
        std::int64_t{clamp_to_volume(at.z, 2)} * voxels_along(1) + (in_layer ? clamp_to_volume(at.y, 1) : 0);
    return rows * voxels_along(0) + (in_layer && is_voxel(at.y, 1) ? clamp_to_volume(at.x, 0) : 0);
  }

  /// Makes a word from its voxels' bits, whatever lies above them. Without a border, the padding
  /// repeats the last voxel, so that the end of a row does not look like a crossing.
  [[nodiscard]] CUBRICK_INLINE std::uint32_t pack(std::uint32_t bits, const WordVoxels& voxels) const {
    const std::uint32_t used = low_bits(voxels.count);
    const bool pad_with_ones = border == 0 && (bits & used & ~(used >> 1)) != 0;
    return pad_with_ones ? bits | ~used : (bits & used) << (voxels.after_border ? 1 : 0);
  }

private:
  [[nodiscard]] CUBRICK_INLINE bool is_voxel(std::int32_t point, int axis) const {
    return point >= border && point < points[axis] - border;
  }

  [[nodiscard]] CUBRICK_INLINE std::int32_t clamp_to_volume(std::int32_t point, int axis) const {
    const std::int32_t voxel = point > border ? point - border : 0;
    return voxel < voxels_along(axis) ? voxel : voxels_along(axis);
  }
};

} // namespace cubrick::surface
