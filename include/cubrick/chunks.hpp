#pragma once

#include <cubrick/geometry.hpp>

#include <cstdint>

// The arithmetic of cutting a job to fit memory.
namespace cubrick {

/// The most elements, of `count`, that fit in `bytes`. All three forms return 0 if nothing fits, and
/// throw InvalidArgument for a negative size or for elements of no bytes.
[[nodiscard]] std::int64_t largest_buffer(std::uint64_t bytes, std::uint64_t element_bytes, std::int64_t count);
/// The same for an image, rounded down to whole rows.
[[nodiscard]] std::int64_t largest_buffer(std::uint64_t bytes, std::uint64_t element_bytes, std::int64_t width,
                                          std::int64_t height);
/// The same for a volume, rounded down to whole layers.
[[nodiscard]] std::int64_t largest_buffer(std::uint64_t bytes, std::uint64_t element_bytes, const Index3& size);

/// The items from `first` up to, but not including, `end()`.
struct Range {
  std::int64_t first = 0;
  std::int64_t count = 0;

  [[nodiscard]] constexpr std::int64_t end() const { return first + count; }
  friend constexpr bool operator==(const Range&, const Range&) = default;
};

/// Covers `total` items with chunks of at most `chunk`, of which neighbours share `overlap`.
class ChunkPlan {
public:
  /// Throws InvalidArgument for a negative number, or if the chunks could not advance.
  ChunkPlan(std::int64_t total, std::int64_t chunk, std::int64_t overlap = 0);

  /// At least 1, unless there are no items.
  [[nodiscard]] std::int64_t count() const { return count_; }
  /// Throws InvalidArgument if there is no such chunk.
  [[nodiscard]] Range operator[](std::int64_t index) const;
  /// The chunk less its neighbours' share of the overlap: `overlap / 2` items at its start, and the rest at
  /// its end. Each item is owned by one chunk.
  [[nodiscard]] Range owned(std::int64_t index) const;

private:
  std::int64_t total_;
  std::int64_t chunk_;
  std::int64_t overlap_;
  std::int64_t count_ = 0;
};

} // namespace cubrick
