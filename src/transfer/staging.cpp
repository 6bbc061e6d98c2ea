#include "transfer/staging.hpp"

#include "core/boxes.hpp"
#include "core/byte_size.hpp"
#include "device/backend.hpp"
#include "transfer/cuda.hpp"

#include <cubrick/buffer.hpp>
#include <cubrick/chunks.hpp>

#include <tbb/parallel_for.h>

namespace cubrick::transfer {
namespace {

/// Parts start at multiples of this in the buffer, so that they move in whole chunks.
constexpr std::int64_t kAlignment = 16;

std::int64_t buffer_bytes(const Context& context, std::uint64_t most) {
  return static_cast<std::int64_t>(std::bit_floor(std::clamp(context.budget_left() / 2, 4 * kKiB, most)));
}

// NOLINTNEXTLINE(misc-no-recursion): it halves
void cut_to_fit(const Part& part, std::int64_t most_elements, std::vector<Part>& pieces) {
  const Index3& size = part.box.size;
  if (product(size) <= most_elements) {
    pieces.push_back(part);
    return;
  }
  const int y_or_x = size.y > 1 ? 1 : 0;
  const auto [front, back] = halves(part.box, size.z > 1 ? 2 : y_or_x);
  cut_to_fit(part.cropped(front), most_elements, pieces);
  cut_to_fit(part.cropped(back), most_elements, pieces);
}

} // namespace

void copy_host_parts(const Context& context, const Whole& whole, Direction direction, std::span<const Part> parts) {
  const std::int64_t element_bytes = whole.element_bytes;
  const std::int64_t capacity = buffer_bytes(context, 8 * kMiB);
  const auto bytes_of = [&](const Part& part) { return round_up(product(part.box.size) * element_bytes, kAlignment); };
  std::vector<Part> pieces;
  std::int64_t total = 0;
  for (const Part& part : parts) {
    cut_to_fit(part, capacity / element_bytes, pieces);
  }
  for (const Part& piece : pieces) {
    total += bytes_of(piece);
  }
  Buffer<std::byte> buffer(context, std::min(total, capacity));
  context.synchronize(); // Earlier work may be writing the host's memory.

  for (std::span<const Part> rest = pieces; !rest.empty();) {
    std::vector<Part> packed;
    std::int64_t bytes = 0;
    while (packed.size() < rest.size() && bytes + bytes_of(rest[packed.size()]) <= capacity) {
      const Box& box = rest[packed.size()].box;
      packed.push_back({buffer.data() + bytes, dense_strides(box.size, element_bytes), box});
      bytes += bytes_of(packed.back());
    }
    const auto pack_or_unpack = [&](std::size_t /*offset*/, std::span<std::byte> host) {
      tbb::parallel_for(std::size_t{0}, packed.size(), [&](std::size_t index) {
        Part on_host = packed[index];
        on_host.data = host.data() + (on_host.data - buffer.data());
        cpu::copy_part(on_host, direction, rest[index], element_bytes);
      });
    };
    if (direction == Direction::into_whole) {
      context.backend().upload(buffer.data(), bytes, bytes, pack_or_unpack);
      copy_parts(context, whole, direction, packed);
    } else {
      copy_parts(context, whole, direction, packed);
      context.backend().download(buffer.data(), bytes, bytes, pack_or_unpack);
    }
    rest = rest.subspan(packed.size());
  }
}

void copy_through_slabs(const Context& context, const Array& array, Direction direction, const Box& bounds,
                        std::span<const Box> covered, const SlabCopy& copy_slab) {
  const Index3 strides = dense_strides(bounds.size, array.element_bytes());
  const ChunkPlan slabs(bounds.size.z, std::max<std::int64_t>(buffer_bytes(context, 64 * kMiB) / strides.z, 1));
  Buffer<std::byte> buffer(context, slabs[0].count * strides.z);
  for (std::int64_t index = 0; index < slabs.count(); ++index) {
    const Box slab{bounds.origin + Index3{0, 0, slabs[index].first},
                   {bounds.size.x, bounds.size.y, slabs[index].count}};
    const Whole linear{buffer.data(), strides, array.element_bytes()};
    if (direction == Direction::into_whole) {
      copy_slab(linear, slab);
    }
    for (const Box& box : covered) {
      if (const std::optional<Box> inner = intersection(box, slab)) {
        cuda::copy_array_part(context, array, direction, Part{buffer.data(), strides, slab}.cropped(*inner));
      }
    }
    if (direction == Direction::out_of_whole) {
      copy_slab(linear, slab);
    }
  }
}

} // namespace cubrick::transfer
