#include <cubrick/chunks.hpp>

#include "core/fail.hpp"

#include <algorithm>

namespace cubrick {

std::int64_t largest_buffer(std::uint64_t bytes, std::uint64_t element_bytes, std::int64_t count) {
  return largest_buffer(bytes, element_bytes, {1, 1, count});
}

std::int64_t largest_buffer(std::uint64_t bytes, std::uint64_t element_bytes, std::int64_t width, std::int64_t height) {
  return largest_buffer(bytes, element_bytes, {width, 1, height});
}

std::int64_t largest_buffer(std::uint64_t bytes, std::uint64_t element_bytes, const Index3& size) {
  const std::int64_t shortest = std::min({size.x, size.y, size.z});
  if (element_bytes == 0 || shortest < 0) {
    fail<InvalidArgument>("cannot size a buffer: no size may be negative, and an element needs at least one byte");
  }
  if (shortest == 0) {
    return 0;
  }
  const auto elements = static_cast<std::int64_t>(std::min<std::uint64_t>(bytes / element_bytes, INT64_MAX));
  return std::min(elements / size.x / size.y, size.z) * size.x * size.y; // In this order, nothing overflows.
}

ChunkPlan::ChunkPlan(std::int64_t total, std::int64_t chunk, std::int64_t overlap)
    : total_(total), chunk_(chunk), overlap_(overlap) {
  if (std::min({total, chunk, overlap}) < 0 || (total > chunk && chunk <= overlap)) {
    fail<InvalidArgument>("cannot cover {} items with chunks of {} that overlap by {}: a chunk must be longer than "
                          "the overlap, and no number negative",
                          total, chunk, overlap);
  }
  count_ = total > chunk ? 2 + (total - chunk - 1) / (chunk - overlap) : std::min<std::int64_t>(total, 1);
}

Range ChunkPlan::operator[](std::int64_t index) const {
  if (index < 0 || index >= count_) {
    fail<InvalidArgument>("there is no chunk {} in a plan of {}", index, count_);
  }
  const std::int64_t first = index * (chunk_ - overlap_);
  return {first, std::min(chunk_, total_ - first)};
}

Range ChunkPlan::owned(std::int64_t index) const {
  const Range whole = (*this)[index];
  const std::int64_t before = index > 0 ? overlap_ / 2 : 0;
  const std::int64_t after = index + 1 < count_ ? overlap_ - overlap_ / 2 : 0;
  return {whole.first + before, whole.count - before - after};
}

} // namespace cubrick
