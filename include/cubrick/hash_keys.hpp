#pragma once

#include <cubrick/geometry.hpp>

#include <type_traits>

namespace cubrick {

/// What a hash container holds as a value: 4 or 8 bytes, aligned to their size.
template <class T>
concept HashValue =
    std::is_trivially_copyable_v<T> && (sizeof(T) == 4 || sizeof(T) == 8) && std::alignment_of_v<T> == sizeof(T);

/// Keys are equal if their bits are, so floating-point numbers are no keys. Every value of a key is legal.
template <class T>
concept HashKey = HashValue<T> && std::has_unique_object_representations_v<T>;

/// Two numbers as one key. Their order matters.
struct alignas(8) KeyPair {
  std::uint32_t first;
  std::uint32_t second;

  friend constexpr bool operator==(const KeyPair&, const KeyPair&) = default;
};

/// A cell of a 3D grid as one key, with 21 bits for each coordinate.
class Cell {
public:
  /// Coordinates are from -kReach to kReach - 1.
  static constexpr std::int64_t kReach = 1 << 20;

  /// The one invalid cell.
  constexpr Cell() = default;
  /// An index out of reach gives the invalid cell, and never another valid one.
  CUBRICK_HOST_DEVICE constexpr explicit Cell(const Index3& index) {
    const auto [x, y, z] = index.as<std::uint64_t>() + Vec3<std::uint64_t>{kReach, kReach, kReach};
    if ((x | y | z) < 2 * kReach) {
      bits_ = x | y << kBits | z << 2 * kBits;
    }
  }

  [[nodiscard]] constexpr bool valid() const { return bits_ != kInvalid; }
  /// Of a valid cell.
  [[nodiscard]] CUBRICK_HOST_DEVICE constexpr Index3 index() const { return {along(0), along(1), along(2)}; }

  friend constexpr bool operator==(const Cell&, const Cell&) = default;

private:
  static constexpr int kBits = 21;
  static constexpr std::uint64_t kInvalid = UINT64_MAX;

  [[nodiscard]] constexpr std::int64_t along(int axis) const {
    return static_cast<std::int64_t>((bits_ >> axis * kBits) % (2 * kReach)) - kReach;
  }

  std::uint64_t bits_ = kInvalid;
};

} // namespace cubrick
