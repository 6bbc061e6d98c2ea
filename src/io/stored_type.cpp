#include "io/stored_type.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"

#include <cubrick/detail/parallel.hpp>

#include <cstring>

namespace cubrick::io {
namespace {

constexpr std::size_t kVoxelTypes = std::to_underlying(StoredType::int64);

/// `to` may be `from`, or lie so far before it that no result overwrites a number that is still to come.
template <class From, class Change>
void change_each(const std::byte* from, std::size_t count, std::byte* to, Change change) {
  for (std::size_t at = 0; at < count; ++at) {
    From number{};
    std::memcpy(&number, from + at * sizeof number, sizeof number);
    const auto changed = change(number);
    std::memcpy(to + at * sizeof changed, &changed, sizeof changed);
  }
}

template <class Word, class Change> void change_in_place(std::span<std::byte> words, Change change) {
  constexpr std::int64_t grain = 1 << 16;
  detail::in_parallel(std::ssize(words) / std::int64_t{sizeof(Word)}, grain, [&](std::int64_t first, std::int64_t end) {
    std::byte* const start = words.data() + first * sizeof(Word);
    change_each<Word>(start, end - first, start, change);
  });
}

template <class Integer> double exactly(Integer integer) {
  const auto number = static_cast<double>(integer);
  constexpr auto past_largest = static_cast<double>(std::numeric_limits<Integer>::max()); // It rounds up.
  if (number == past_largest || static_cast<Integer>(number) != integer) {
    fail<FileError>("it holds the 64-bit integer {}, which cannot be read exactly as a float64", integer);
  }
  return number;
}

} // namespace

VoxelType voxel_type_for(StoredType type) {
  if (std::to_underlying(type) < kVoxelTypes) {
    return static_cast<VoxelType>(type);
  }
  return type == StoredType::float16 ? VoxelType::float32 : VoxelType::float64;
}

std::int64_t stored_bytes(StoredType type) {
  return type == StoredType::float16 ? 2 : voxel_bytes(voxel_type_for(type));
}

std::string_view to_string(StoredType type) {
  constexpr std::array others{"int64", "uint64", "float16"};
  const std::size_t index = std::to_underlying(type);
  return index < kVoxelTypes ? cubrick::to_string(voxel_type_for(type)) : others.at(index - kVoxelTypes);
}

StoredType stored_type_spelled(std::string_view name, std::span<const std::string_view> spellings) {
  const std::string lower = lowercase(name);
  for (std::size_t index = 0; index <= std::to_underlying(StoredType::float16); ++index) {
    const auto type = static_cast<StoredType>(index);
    if (lower == to_string(type) ||
        (index < spellings.size() && std::ranges::contains(split(spellings[index], ","), lower))) {
      return type;
    }
  }
  fail<FileError>("its type, '{:.40}', is not supported: save it as integers or floats of up to 64 bits", name);
}

std::span<std::byte> room_for_stored(StoredType type, std::span<std::byte> voxels) {
  return voxels.last(voxels.size() / voxel_bytes(voxel_type_for(type)) * stored_bytes(type));
}

void decode(StoredType type, std::endian byte_order, std::span<std::byte> voxels) {
  const std::span stored = room_for_stored(type, voxels);
  const auto swap = [](auto word) { return std::byteswap(word); };
  switch (byte_order == std::endian::native ? 1 : stored_bytes(type)) {
  case 2: change_in_place<std::uint16_t>(stored, swap); break;
  case 4: change_in_place<std::uint32_t>(stored, swap); break;
  case 8: change_in_place<std::uint64_t>(stored, swap); break;
  default: break;
  }
  if (type == StoredType::int64) {
    change_in_place<std::int64_t>(stored, exactly<std::int64_t>);
  } else if (type == StoredType::uint64) {
    change_in_place<std::uint64_t>(stored, exactly<std::uint64_t>);
  } else if (type == StoredType::float16) {
    change_each<_Float16>(stored.data(), stored.size() / 2, voxels.data(), [](_Float16 half) -> float { return half; });
  }
}

} // namespace cubrick::io
