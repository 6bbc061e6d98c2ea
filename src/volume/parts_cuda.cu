#include "core/boxes.hpp"
#include "device/backend_cuda.hpp"
#include "volume/parts_kernels.cuh"

#include <cubrick/buffer.hpp>
#include <cubrick/launch.cuh>

#include <algorithm>

namespace cubrick::cuda {
namespace {

std::int64_t alignment_bits(const std::byte* data, const Index3& strides) {
  return reinterpret_cast<std::intptr_t>(data) | strides.x | strides.y | strides.z;
}

auto chunk_kernel(const Whole& whole, Direction direction) {
  constexpr Direction in = Direction::into_whole;
  constexpr Direction out = Direction::out_of_whole;
  if (whole.surface != 0) {
    return direction == in ? copy_chunks<SurfacePlace, in> : copy_chunks<SurfacePlace, out>;
  }
  return direction == in ? copy_chunks<LinearPlace, in> : copy_chunks<LinearPlace, out>;
}

auto element_kernel(std::int64_t bits) {
  switch (bits & -bits) {
  case 1: return copy_elements<std::uint8_t>;
  case 2: return copy_elements<std::uint16_t>;
  case 4: return copy_elements<std::uint32_t>;
  default: return copy_elements<std::uint64_t>;
  }
}

} // namespace

class PartTable {
public:
  PartTable(std::span<const Part> parts, std::int64_t element_bytes) : element_bytes_(element_bytes) {
    for (const Part& part : parts) {
      elements_ += product(part.box.size);
      chunks_ += divide_up<std::int64_t>(part.box.size.x * element_bytes, 16) * part.box.size.y * part.box.size.z;
      alignment_ |= alignment_bits(part.data, part.strides);
      has_gaps_ = has_gaps_ || part.strides.x != element_bytes;
    }
    // Every piece gets the same number of blocks, so none may be much larger than the mean.
    const std::int64_t mean = elements_ / std::max<std::int64_t>(std::ssize(parts), 1);
    pieces_.reserve(parts.size());
    for (const Part& part : parts) {
      add(part, std::clamp<std::int64_t>(2 * mean, 1 << 14, 1 << 28));
    }
  }

  void upload(const Context& context) {
    if (pieces_.size() > Pieces::kMostListed) {
      table_ = Buffer<Piece>(context, pieces_);
    }
  }

  void queue(const Context& context, const Whole& whole, Direction direction) const {
    const CudaBackend::Turn turn(backend_of(context));
    const bool by_elements = has_gaps_ || (whole.surface == 0 && whole.strides.x != element_bytes_);
    const std::size_t most = table_.empty() ? Pieces::kMostListed : pieces_.size();
    for (std::size_t first = 0; first < pieces_.size(); first += most) {
      const std::size_t count = std::min(most, pieces_.size() - first);
      const auto blocks_each = static_cast<std::uint32_t>(
          divide_up<std::int64_t>(by_elements ? elements_ : chunks_, std::ssize(pieces_) * kCopyBlockItems));
      Pieces pieces{table_.data(), blocks_each, {}};
      std::copy_n(pieces_.data() + first, table_.empty() ? count : 0, pieces.listed);
      const LaunchShape shape{static_cast<unsigned>(count * blocks_each), kCopyThreads};
      if (by_elements) {
        launch(context, element_kernel(alignment_ | alignment_bits(whole.data, whole.strides) | element_bytes_), shape,
               whole, direction, pieces);
      } else {
        launch(context, chunk_kernel(whole, direction), shape, whole, pieces);
      }
    }
  }

private:
  // NOLINTNEXTLINE(misc-no-recursion): it halves
  void add(const Part& part, std::int64_t most_elements) {
    const Index3& size = part.box.size;
    if (product(size) <= most_elements || size.y * size.z == 1) {
      pieces_.push_back({part.data, part.strides, part.box.origin.as<std::uint32_t>(), size.as<std::uint32_t>()});
      return;
    }
    const auto [front, back] = halves(part.box, size.z > 1 ? 2 : 1);
    add(part.cropped(front), most_elements);
    add(part.cropped(back), most_elements);
  }

  std::int64_t element_bytes_;
  std::int64_t elements_ = 0;
  std::int64_t chunks_ = 0;
  std::int64_t alignment_ = 0;
  bool has_gaps_ = false;
  std::vector<Piece> pieces_;
  Buffer<Piece> table_;
};

std::shared_ptr<const PartTable> make_part_table(const Context& context, std::span<const Part> parts,
                                                 std::int64_t element_bytes) {
  auto table = std::make_shared<PartTable>(parts, element_bytes);
  table->upload(context);
  return table;
}

void copy_parts(const Context& context, const Whole& whole, Direction direction, const PartTable& parts) {
  parts.queue(context, whole, direction);
}

void copy_parts(const Context& context, const Whole& whole, Direction direction, std::span<const Part> parts) {
  PartTable(parts, whole.element_bytes).queue(context, whole, direction);
}

} // namespace cubrick::cuda
