#pragma once

#include <cubrick/array.hpp>
#include <cubrick/edit.hpp>

#include <optional>
#include <span>

// Copies between any number of bricks and one volume or array.
namespace cubrick {

/// Dense memory, x fastest and at any alignment, that holds a box of a volume or an array.
template <class Void> struct BasicBrick {
  /// The first element that is stored, which may be a ghost cell.
  Void* data = nullptr;
  Device device;
  /// Where it belongs.
  Box box;
  // NOLINTBEGIN(readability-redundant-member-init): GCC lets initialisers omit only such members
  /// The size in memory, if that is more than the box's. Copies neither read nor write the rest.
  std::optional<Index3> stored{};
  /// Where the box starts in that. By default it is centred, so the ghost cells must be even on each axis.
  std::optional<Index3> start{};
  // NOLINTEND(readability-redundant-member-init)

  /// The same, stored with `width` ghost cells on every side of its box.
  [[nodiscard]] BasicBrick with_ghosts(std::int64_t width) const {
    return {data, device, box, box.size + Index3{2, 2, 2} * width};
  }

  /// A mutable brick converts to a constant one.
  template <std::same_as<const void> Const> operator BasicBrick<Const>() const {
    return {data, device, box, stored, start};
  }
};

using Brick = BasicBrick<const void>;
using MutableBrick = BasicBrick<void>;

/// Bricks that are checked and described to the device once, and then copied as often as needed, by one kernel.
/// They lie on the host or the context's GPU, as do volumes, and must outlive the batch. Bytes are copied as they
/// are. Where boxes overlap, it is not defined which brick wins.
///
/// All copies run in the order of the context's stream. They throw InvalidArgument, before they write or mark
/// anything, if a box sticks out or the elements differ in size.
class BrickBatch {
public:
  /// Throws InvalidArgument for a brick that stores less than its box, or runs past the end of its GPU allocation.
  BrickBatch(const Context& context, std::span<const Brick> bricks, std::int64_t element_bytes);
  BrickBatch(const Context& context, std::span<const MutableBrick> bricks, std::int64_t element_bytes);
  BrickBatch(BrickBatch&& other) noexcept;
  BrickBatch& operator=(BrickBatch&& other) noexcept;
  BrickBatch(const BrickBatch&) = delete;
  BrickBatch& operator=(const BrickBatch&) = delete;
  ~BrickBatch();

  void copy_to(const EditTarget& volume) const;
  void copy_to(Array& array) const;
  /// Does not wait. Bricks on the GPU must stay as they are until the stream has passed the copy.
  void queue_copy_to(Array& array) const;

  /// These need mutable bricks.
  void copy_from(const VolumeView& volume) const;
  void copy_from(const Array& array) const;

private:
  class Bricks;
  [[nodiscard]] const Bricks& bricks() const;

  std::unique_ptr<Bricks> bricks_;
};

} // namespace cubrick
