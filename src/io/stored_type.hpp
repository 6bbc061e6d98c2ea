#pragma once

#include <cubrick/view.hpp>

#include <bit>
#include <span>
#include <utility>

namespace cubrick::io {

/// The numbers that a file may hold: each VoxelType, in its order, and three that become one.
enum class StoredType : std::uint8_t {
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  float32,
  float64,
  int64,
  uint64,
  float16
};

inline StoredType stored_as(VoxelType type) { return static_cast<StoredType>(type); }
/// float16 becomes float32, and 64-bit integers become float64.
VoxelType voxel_type_for(StoredType type);
std::int64_t stored_bytes(StoredType type);
std::string_view to_string(StoredType type);

/// Accepts a type's own name, such as "uint8", and a format's `spellings`: for each StoredType in order, names in lower
/// case with commas between.
StoredType stored_type_spelled(std::string_view name, std::span<const std::string_view> spellings = {});

/// The end of `voxels`, where decode() expects as many stored numbers.
std::span<std::byte> room_for_stored(StoredType type, std::span<std::byte> voxels);
/// Turns those into voxels. Throws FileError at an integer that float64 would round.
void decode(StoredType type, std::endian byte_order, std::span<std::byte> voxels);

} // namespace cubrick::io
