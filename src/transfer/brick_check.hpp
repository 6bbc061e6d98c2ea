#pragma once

#include "volume/parts.hpp"

#include <cubrick/brick_batch.hpp>

namespace cubrick::transfer {

/// Turns bricks into parts, or says what is wrong with one.
class BrickCheck {
public:
  BrickCheck(Device device, std::int64_t element_bytes);

  /// `index` names the brick in the InvalidArgument that it may throw.
  Part part_of(const Brick& brick, std::size_t index);

private:
  Device device_;
  std::int64_t element_bytes_;
  /// The last brick's, which the next often shares.
  std::span<const std::byte> allocation_;
};

} // namespace cubrick::transfer
