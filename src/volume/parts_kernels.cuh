#pragma once

#include "core/arithmetic.hpp"
#include "volume/parts.hpp"

#include <cubrick/cached_access.hpp>

// Rows move in chunks of 16 bytes that are aligned in the whole. A part may have any alignment.
namespace cubrick::cuda {

constexpr std::uint32_t kCopyThreads = 128;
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

  LinearPlace() = default;
  __device__ LinearPlace(const Whole& whole, std::uint32_t byte, std::uint32_t y, std::uint32_t z)
      : address(whole.data + byte + y * whole.strides.y + z * whole.strides.z) {}

  [[nodiscard]] __device__ static bool rows_align(const Whole& whole) {
    return (whole.strides.y | whole.strides.z) % 16 == 0;
  }
  [[nodiscard]] __device__ std::uint32_t misalignment() const { return reinterpret_cast<std::uintptr_t>(address) % 16; }
  __device__ void advance(std::int32_t bytes) { address += bytes; }
  template <class T> [[nodiscard]] __device__ T load(const Whole& /*whole*/, int offset) const {
    return cubrick::load<Load::ldg>(reinterpret_cast<const T*>(address + offset));
  }
  template <class T> __device__ void store(const Whole& /*whole*/, int offset, T value) const {
    *reinterpret_cast<T*>(address + offset) = value;
  }
};

/// Surface loads and stores move plain bytes, of any width up to 16, whatever the array's format.
struct SurfacePlace {
  int3 at;

  SurfacePlace() = default;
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
/// Loading and joining them are apart, so that a thread waits once for all its chunks.
struct LooseChunk {
  uint3 middle;
  std::uint32_t end_bytes[4];

  __device__ void load(const std::byte* address) {
    const std::uint32_t head = head_bytes(address);
    const auto* words = reinterpret_cast<const std::uint32_t*>(address + head);
    middle = {cubrick::load<Load::ldg>(words), cubrick::load<Load::ldg>(words + 1),
              cubrick::load<Load::ldg>(words + 2)};
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      end_bytes[i] = cubrick::load<Load::ldg>(reinterpret_cast<const std::uint8_t*>(address) + (i < head ? i : 12 + i));
    }
  }

  [[nodiscard]] __device__ uint4 joined(const std::byte* address) const {
    const std::uint32_t shift = 8 * head_bytes(address);
    const std::uint32_t gathered = end_bytes[0] | end_bytes[1] << 8 | end_bytes[2] << 16 | end_bytes[3] << 24;
    const std::uint32_t ends = __funnelshift_r(gathered, gathered, shift);
    return {__funnelshift_l(ends, middle.x, shift), __funnelshift_l(middle.x, middle.y, shift),
            __funnelshift_l(middle.y, middle.z, shift), __funnelshift_l(middle.z, ends, shift)};
  }
};

struct AlignedChunk {
  uint4 bytes;

  __device__ void load(const std::byte* address) {
    bytes = cubrick::load<Load::ldg>(reinterpret_cast<const uint4*>(address));
  }
  [[nodiscard]] __device__ uint4 joined(const std::byte* /*address*/) const { return bytes; }
};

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

/// The chunks of a piece, numbered row by row.
template <class Place> class PieceChunks {
public:
  struct Chunk {
    Place place;
    std::byte* in_part;
    /// Its bytes from `first` to `end` are in the row. Both may lie beyond 0 to 16.
    int first;
    int end;

    [[nodiscard]] __device__ bool is_full() const { return first <= 0 && end >= 16; }
  };

  __device__ PieceChunks(const Whole& whole, const Piece& piece)
      : whole_(whole), piece_(piece), first_byte_(piece.origin.x * static_cast<std::uint32_t>(whole.element_bytes)),
        row_bytes_(piece.size.x * static_cast<std::uint32_t>(whole.element_bytes)),
        most_lead_(Place::rows_align(whole) ? row_start(0, 0).misalignment() : 15),
        row_chunks_(divide_up(row_bytes_ + most_lead_, 16U)) {}

  [[nodiscard]] __device__ std::uint32_t count() const { return row_chunks_ * piece_.size.y * piece_.size.z; }
  [[nodiscard]] __device__ bool are_all_full() const { return (most_lead_ | row_bytes_) % 16 == 0; }
  [[nodiscard]] __device__ bool are_aligned_in_part() const {
    const std::int64_t start = reinterpret_cast<std::intptr_t>(piece_.data) - most_lead_;
    return Place::rows_align(whole_) && (start | piece_.strides.y | piece_.strides.z) % 16 == 0;
  }

  /// Those past the count are empty.
  __device__ Chunk operator[](std::uint32_t index) const {
    const std::uint32_t row = index / row_chunks_;
    const std::uint32_t z = row / piece_.size.y;
    const std::uint32_t y = row - z * piece_.size.y;
    Place place = row_start(y, z);
    const auto byte = static_cast<int>((index - row * row_chunks_) * 16 - place.misalignment());
    place.advance(byte);
    return {place, piece_.data + y * piece_.strides.y + z * piece_.strides.z + byte, -byte,
            z < piece_.size.z ? static_cast<int>(row_bytes_) - byte : 0};
  }

private:
  [[nodiscard]] __device__ Place row_start(std::uint32_t y, std::uint32_t z) const {
    return {whole_, first_byte_, piece_.origin.y + y, piece_.origin.z + z};
  }

  const Whole& whole_;
  Piece piece_;
  std::uint32_t first_byte_;
  std::uint32_t row_bytes_;
  std::uint32_t most_lead_;
  std::uint32_t row_chunks_;
};

template <class Loaded, Direction kDirection, class Place>
__device__ void copy_full(const Whole& whole, const PieceChunks<Place>& chunks, std::uint32_t first) {
  typename PieceChunks<Place>::Chunk located[kChunksInFlight];
  Loaded loaded[kChunksInFlight]{};
#pragma unroll
  for (std::uint32_t i = 0; i < kChunksInFlight; ++i) {
    located[i] = chunks[first + i * kCopyThreads];
    if (located[i].is_full()) {
      if constexpr (kDirection == Direction::into_whole) {
        loaded[i].load(located[i].in_part);
      } else {
        loaded[i].bytes = located[i].place.template load<uint4>(whole, 0);
      }
    }
  }
#pragma unroll
  for (std::uint32_t i = 0; i < kChunksInFlight; ++i) {
    if (located[i].is_full()) {
      const uint4 bytes = loaded[i].joined(located[i].in_part);
      kDirection == Direction::into_whole ? located[i].place.store(whole, 0, bytes)
                                          : store_anywhere(located[i].in_part, bytes);
    }
  }
}

/// Moves a chunk at the end of a row byte by byte.
template <Direction kDirection, class Chunk> __device__ void copy_clipped(const Whole& whole, const Chunk& chunk) {
  auto* part = reinterpret_cast<std::uint8_t*>(chunk.in_part);
  const int end = min(chunk.end, 16);
  for (int first = max(chunk.first, 0); first < end; first += 8) {
    std::uint8_t bytes[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int at = min(first + i, end - 1);
      bytes[i] = kDirection == Direction::into_whole ? part[at] : chunk.place.template load<std::uint8_t>(whole, at);
    }
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (first + i < end) {
        kDirection == Direction::into_whole ? chunk.place.store(whole, first + i, bytes[i])
                                            : void(part[first + i] = bytes[i]);
      }
    }
  }
}

/// For rows without gaps on both sides.
template <class Place, Direction kDirection>
__global__ void __launch_bounds__(kCopyThreads)
    copy_chunks(const __grid_constant__ Whole whole, const __grid_constant__ Pieces pieces) {
  const PieceChunks<Place> chunks(whole, pieces.of_block());
  for (std::uint32_t first = pieces.first_item(); first < chunks.count();
       first += pieces.blocks_each * kCopyBlockItems) {
    if (kDirection == Direction::out_of_whole || chunks.are_aligned_in_part()) {
      copy_full<AlignedChunk, kDirection>(whole, chunks, first);
    } else {
      copy_full<LooseChunk, Direction::into_whole>(whole, chunks, first);
    }
#pragma unroll 1
    for (std::uint32_t i = 0; i < kChunksInFlight && !chunks.are_all_full(); ++i) {
      if (const auto chunk = chunks[first + i * kCopyThreads]; !chunk.is_full()) {
        copy_clipped<kDirection>(whole, chunk);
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
