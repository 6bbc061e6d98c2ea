#pragma once

#include "core/arithmetic.hpp"
#include "volume/parts.hpp"

// Rows move in chunks of 16 bytes that are aligned in the whole. A part may have any alignment.
namespace cubrick::cuda {

constexpr std::uint32_t kCopyThreads = 256;
constexpr std::uint32_t kChunksInFlight = 4;
constexpr std::uint32_t kCopyBlockItems = kCopyThreads * kChunksInFlight;

/// A part, or some of one, small enough to number its elements in 32 bits.
struct Piece {
  std::byte* data;
  Index3 strides;
  Vec3<std::uint32_t> origin;
  Vec3<std::uint32_t> size;
};

/// The pieces of one launch: in a table on the GPU, or else in the kernel's argument, which saves an upload.
struct Pieces {
  static constexpr std::size_t kMostListed = 64;

  const Piece* table;
  std::uint32_t blocks_each;
  Piece listed[kMostListed];

  [[nodiscard]] __device__ Piece of_block() const {
    return table != nullptr ? table[blockIdx.x / blocks_each] : listed[blockIdx.x / blocks_each];
  }
  [[nodiscard]] __device__ std::uint32_t first_item() const {
    return blockIdx.x % blocks_each * kCopyBlockItems + threadIdx.x;
  }
};

struct LinearPlace {
  std::byte* address;

  __device__ LinearPlace() = default;
  __device__ LinearPlace(const Whole& whole, std::uint32_t byte, std::uint32_t y, std::uint32_t z)
      : address(whole.data + byte + y * whole.strides.y + z * whole.strides.z) {}

  [[nodiscard]] __device__ static bool rows_align(const Whole& whole) {
    return (whole.strides.y | whole.strides.z) % 16 == 0;
  }
  [[nodiscard]] __device__ std::uint32_t misalignment() const { return reinterpret_cast<std::uintptr_t>(address) % 16; }
  __device__ void advance(std::int32_t bytes) { address += bytes; }
  template <class T> [[nodiscard]] __device__ T load(const Whole& /*whole*/, int offset) const {
    return __ldg(reinterpret_cast<const T*>(address + offset));
  }
  template <class T> __device__ void store(const Whole& /*whole*/, int offset, T value) const {
    *reinterpret_cast<T*>(address + offset) = value;
  }
};

/// Surface loads and stores move plain bytes, of any width up to 16, whatever the array's format.
struct SurfacePlace {
  int3 at;

  __device__ SurfacePlace() = default;
  __device__ SurfacePlace(const Whole& /*whole*/, std::uint32_t byte, std::uint32_t y, std::uint32_t z)
      : at{static_cast<int>(byte), static_cast<int>(y), static_cast<int>(z)} {}

  [[nodiscard]] __device__ static bool rows_align(const Whole& /*whole*/) { return true; }
  [[nodiscard]] __device__ std::uint32_t misalignment() const { return static_cast<std::uint32_t>(at.x) % 16; }
  __device__ void advance(std::int32_t bytes) { at.x += bytes; }
  template <class T> [[nodiscard]] __device__ T load(const Whole& whole, int offset) const {
    return surf3Dread<T>(whole.surface, at.x + offset, at.y, at.z);
  }
  template <class T> __device__ void store(const Whole& whole, int offset, T value) const {
    surf3Dwrite(value, whole.surface, at.x + offset, at.y, at.z);
  }
};

/// How many bytes lie before the next multiple of four.
__device__ inline std::uint32_t head_bytes(const std::byte* address) {
  return -reinterpret_cast<std::uintptr_t>(address) % 4;
}

/// Sixteen bytes anywhere are three aligned words and four bytes around them, so nothing beyond is touched.
__device__ inline uint4 load_anywhere(const std::byte* address) {
  if (reinterpret_cast<std::uintptr_t>(address) % 16 == 0) {
    return __ldg(reinterpret_cast<const uint4*>(address));
  }
  const std::uint32_t head = head_bytes(address);
  const auto* words = reinterpret_cast<const std::uint32_t*>(address + head);
  const uint3 middle{__ldg(words), __ldg(words + 1), __ldg(words + 2)};
  std::uint32_t ends = 0;
#pragma unroll
  for (std::uint32_t i = 0; i < 4; ++i) {
    ends |= std::uint32_t{__ldg(reinterpret_cast<const std::uint8_t*>(address) + (i < head ? i : 12 + i))} << (8 * i);
  }
  const std::uint32_t shift = 8 * head;
  ends = __funnelshift_r(ends, ends, shift);
  return {__funnelshift_l(ends, middle.x, shift), __funnelshift_l(middle.x, middle.y, shift),
          __funnelshift_l(middle.y, middle.z, shift), __funnelshift_l(middle.z, ends, shift)};
}

__device__ inline void store_anywhere(std::byte* address, const uint4& chunk) {
  if (reinterpret_cast<std::uintptr_t>(address) % 16 == 0) {
    *reinterpret_cast<uint4*>(address) = chunk;
    return;
  }
  const std::uint32_t head = head_bytes(address);
  auto* words = reinterpret_cast<std::uint32_t*>(address + head);
  words[0] = __funnelshift_r(chunk.x, chunk.y, 8 * head);
  words[1] = __funnelshift_r(chunk.y, chunk.z, 8 * head);
  words[2] = __funnelshift_r(chunk.z, chunk.w, 8 * head);
#pragma unroll
  for (std::uint32_t i = 0; i < 4; ++i) {
    address[i < head ? i : 12 + i] = static_cast<std::byte>((i < head ? chunk.x : chunk.w) >> (8 * i));
  }
}

/// Moves bytes `first` to `end` of a chunk at the end of a row.
template <class Place, Direction kDirection>
__device__ __noinline__ void copy_clipped(const Whole& whole, Place place, std::byte* chunk, int first, int end) {
  auto* part = reinterpret_cast<std::uint8_t*>(chunk);
  std::uint8_t bytes[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    if (i >= first && i < end) {
      bytes[i] = kDirection == Direction::into_whole ? part[i] : place.template load<std::uint8_t>(whole, i);
    }
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    if (i >= first && i < end) {
      kDirection == Direction::into_whole ? place.store(whole, i, bytes[i]) : void(part[i] = bytes[i]);
    }
  }
}

/// For rows without gaps on both sides.
template <class Place, Direction kDirection>
__global__ void __launch_bounds__(kCopyThreads)
    copy_chunks(const __grid_constant__ Whole whole, const __grid_constant__ Pieces pieces) {
  const Piece piece = pieces.of_block();
  const auto element_bytes = static_cast<std::uint32_t>(whole.element_bytes);
  const auto row_start = [&](std::uint32_t y, std::uint32_t z) {
    return Place(whole, piece.origin.x * element_bytes, piece.origin.y + y, piece.origin.z + z);
  };
  const std::uint32_t row_bytes = piece.size.x * element_bytes;
  const std::uint32_t row_chunks =
      divide_up(row_bytes + (Place::rows_align(whole) ? row_start(0, 0).misalignment() : 15), 16U);
  const std::uint32_t items = row_chunks * piece.size.y * piece.size.z;

  for (std::uint32_t first = pieces.first_item(); first < items; first += pieces.blocks_each * kCopyBlockItems) {
    Place places[kChunksInFlight];
    std::byte* addresses[kChunksInFlight];
    uint4 chunks[kChunksInFlight];
    bool is_full[kChunksInFlight];
#pragma unroll
    for (std::uint32_t i = 0; i < kChunksInFlight; ++i) {
      const std::uint32_t item = first + i * kCopyThreads;
      const std::uint32_t row = item / row_chunks;
      const std::uint32_t z = row / piece.size.y;
      const std::uint32_t y = row - z * piece.size.y;
      places[i] = row_start(y, z);
      const auto byte = static_cast<std::int32_t>((item - row * row_chunks) * 16 - places[i].misalignment());
      const auto left = static_cast<std::int32_t>(row_bytes) - byte;
      places[i].advance(byte);
      addresses[i] = piece.data + y * piece.strides.y + z * piece.strides.z + byte;
      is_full[i] = item < items && byte >= 0 && left >= 16;
      if (is_full[i]) {
        chunks[i] = kDirection == Direction::into_whole ? load_anywhere(addresses[i])
                                                        : places[i].template load<uint4>(whole, 0);
      } else if (item < items && left > 0) {
        copy_clipped<Place, kDirection>(whole, places[i], addresses[i], -byte, left);
      }
    }
#pragma unroll
    for (std::uint32_t i = 0; i < kChunksInFlight; ++i) {
      if (is_full[i]) {
        kDirection == Direction::into_whole ? places[i].store(whole, 0, chunks[i])
                                            : store_anywhere(addresses[i], chunks[i]);
      }
    }
  }
}

/// For any strides in linear memory. Every address is a multiple of the unit's size.
template <class Unit>
__global__ void __launch_bounds__(kCopyThreads)
    copy_elements(Whole whole, Direction direction, const __grid_constant__ Pieces pieces) {
  const Piece piece = pieces.of_block();
  const std::uint32_t items = product(piece.size);
  for (std::uint32_t first = pieces.first_item(); first < items; first += pieces.blocks_each * kCopyBlockItems) {
    for (std::uint32_t item = first; item < min(items, first + kCopyBlockItems); item += kCopyThreads) {
      const std::uint32_t row = item / piece.size.x;
      const Index3 at{item % piece.size.x, row % piece.size.y, row / piece.size.y};
      auto* in_part = reinterpret_cast<Unit*>(piece.data + dot(at, piece.strides));
      auto* in_whole = reinterpret_cast<Unit*>(whole.data + dot(at + piece.origin.as<std::int64_t>(), whole.strides));
      for (std::uint32_t unit = 0; unit < whole.element_bytes / sizeof(Unit); ++unit) {
        direction == Direction::into_whole ? in_whole[unit] = in_part[unit] : in_part[unit] = in_whole[unit];
      }
    }
  }
}

} // namespace cubrick::cuda
