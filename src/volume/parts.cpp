#include "volume/parts.hpp"

#include "core/arithmetic.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <cstring>

namespace cubrick {
namespace {

template <std::size_t kBytes>
void copy_spaced(std::byte* to, std::int64_t to_step, const std::byte* from, std::int64_t from_step,
                 std::int64_t count) {
  for (std::int64_t x = 0; x < count; ++x) {
    std::memcpy(to + x * to_step, from + x * from_step, kBytes);
  }
}

/// Only voxels can have gaps between them, so there are four sizes.
auto spaced_copier(std::int64_t element_bytes) {
  switch (element_bytes) {
  case 1: return copy_spaced<1>;
  case 2: return copy_spaced<2>;
  case 4: return copy_spaced<4>;
  default: return copy_spaced<8>;
  }
}

} // namespace

void cpu::copy_part(const Part& other, Direction direction, const Part& part, std::int64_t element_bytes) {
  constexpr std::int64_t bytes_per_task = 256 << 10;
  const Part& source = direction == Direction::into_whole ? part : other;
  const Part& target = direction == Direction::into_whole ? other : part;
  const Index3 size = part.box.size;
  const std::int64_t row_bytes = size.x * element_bytes;
  const bool whole_rows = source.strides.x == element_bytes && target.strides.x == element_bytes;
  const auto copy_rows = [&](const tbb::blocked_range<std::int64_t>& rows) {
    Index3 start{0, rows.begin() % size.y, rows.begin() / size.y};
    for (std::size_t left = rows.size(); left > 0; --left) {
      const std::byte* from = source.data + dot(start, source.strides);
      std::byte* to = target.data + dot(start, target.strides);
      if (whole_rows) {
        std::memcpy(to, from, row_bytes);
      } else {
        spaced_copier(element_bytes)(to, target.strides.x, from, source.strides.x, size.x);
      }
      start = start.y + 1 < size.y ? Index3{0, start.y + 1, start.z} : Index3{0, 0, start.z + 1};
    }
  };
  const tbb::blocked_range<std::int64_t> rows(0, size.y * size.z, divide_up(bytes_per_task, row_bytes));
  rows.is_divisible() ? tbb::parallel_for(rows, copy_rows) : copy_rows(rows);
}

void copy_parts(const Context& context, const Whole& whole, Direction direction, std::span<const Part> parts) {
  if (context.device().is_cuda()) {
    cuda::copy_parts(context, whole, direction, parts);
    return;
  }
  const Part everything{whole.data, whole.strides, {}};
  tbb::parallel_for(std::size_t{0}, parts.size(), [&](std::size_t index) {
    cpu::copy_part(everything.cropped(parts[index].box), direction, parts[index], whole.element_bytes);
  });
}

} // namespace cubrick
