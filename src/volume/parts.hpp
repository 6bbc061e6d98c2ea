#pragma once

#include <cubrick/context.hpp>
#include <cubrick/view.hpp>

#include <memory>
#include <span>

// Copies between one volume or array and any number of boxes that lie anywhere in memory.
namespace cubrick {

/// The side of a copy that all its parts share.
struct Whole {
  std::byte* data = nullptr;
  Index3 strides{};
  std::int64_t element_bytes = 0;
  /// A CUDA surface object, which stands in for `data` unless it is zero.
  unsigned long long surface = 0;
};

inline Whole whole_of(const VolumeView& view) {
  return {const_cast<std::byte*>(view.data), view.strides, voxel_bytes(view.info.type)};
}

/// Memory that holds a box of a whole, from the box's first element on.
struct Part {
  std::byte* data = nullptr;
  Index3 strides{};
  Box box;

  /// `inner` is a box of the whole, within this one's.
  [[nodiscard]] Part cropped(const Box& inner) const {
    return {data + dot(inner.origin - box.origin, strides), strides, inner};
  }
};

enum class Direction : std::uint8_t { into_whole, out_of_whole };

/// All lie on the context's device, and no part overlaps the whole. Work on a GPU is queued, not waited for.
void copy_parts(const Context& context, const Whole& whole, Direction direction, std::span<const Part> parts);

namespace cpu {
/// Copies between `part` and `other`, which stands for the whole and holds the same box.
void copy_part(const Part& other, Direction direction, const Part& part, std::int64_t element_bytes);
} // namespace cpu

namespace cuda {

void copy_parts(const Context& context, const Whole& whole, Direction direction, std::span<const Part> parts);

/// Parts that are described on the GPU once, so that any number of them are copied by one kernel.
class PartTable;
std::shared_ptr<const PartTable> make_part_table(const Context& context, std::span<const Part> parts,
                                                 std::int64_t element_bytes);
void copy_parts(const Context& context, const Whole& whole, Direction direction, const PartTable& parts);

} // namespace cuda
} // namespace cubrick
