#pragma once

#include "support/devices.hpp"
#include "support/field.hpp"
#include "support/random.hpp"

#include <cstring>

namespace cubrick::test {

using Bytes = std::vector<std::uint8_t>;

inline Bytes random_bytes(std::int64_t count, unsigned seed) {
  return Field<std::uint8_t>::random({count, 1, 1}, 0, 255, seed).values;
}

/// Random bricks over most of a volume: ragged, with ghost cells, at odd offsets, on the host and the device.
/// It also works out, element by element, what copies must give.
class Scatter {
public:
  Scatter(const Context& context, const Index3& size, std::int64_t element_bytes, unsigned seed)
      : size_(size), element_bytes_(element_bytes) {
    Random random(seed);
    const bool is_tidy = seed % 4 == 0;
    const Index3 edge = is_tidy ? Index3{32, 4, 2} : random.size({70, 8, 4}) + Index3{2, 1, 0};
    const Index3 count{(size.x - 1) / edge.x + 1, (size.y - 1) / edge.y + 1, (size.z - 1) / edge.z + 1};
    std::int64_t bytes = 0;
    for_each_index(count, [&](const Index3& at) {
      if (!is_tidy && random.below(8) == 0) {
        return;
      }
      const Index3 origin{at.x * edge.x, at.y * edge.y, at.z * edge.z};
      const Index3 left = size - origin;
      const Box box{origin, {std::min(edge.x, left.x), std::min(edge.y, left.y), std::min(edge.z, left.z)}};
      const Index3 start = is_tidy ? Index3{} : random.size({3, 2, 2}) - Index3{1, 1, 1};
      const bool is_centred = random.below(2) == 0;
      const Index3 stored = is_centred ? box.size + start * 2 : edge + start;
      bytes += is_tidy ? 0 : random.below(17);
      places_.push_back({bytes, start, stored});
      bytes += product(stored) * element_bytes;
      bricks.push_back({nullptr, random.below(4) == 0 ? Device::cpu() : context.device(), box, stored,
                        is_centred ? std::nullopt : std::optional(start)});
    });
    original_ = random_bytes(bytes, seed);
    on_host_ = original_;
    on_device_ = Buffer<std::uint8_t>(context, original_);
    for (std::size_t index = 0; index < bricks.size(); ++index) {
      bricks[index].data = (is_on_device(index) ? on_device_.data() : on_host_.data()) + places_[index].offset;
    }
  }

  /// A dense whole after the bricks were copied into it.
  [[nodiscard]] Bytes pasted_into(Bytes whole) const {
    for_each_element([&](std::size_t, std::int64_t in_bricks, std::int64_t in_whole) {
      std::memcpy(&whole[in_whole], &original_[in_bricks], element_bytes_);
    });
    return whole;
  }

  /// Whether the bricks hold their boxes of `whole`, and every other byte is as it was.
  [[nodiscard]] bool was_read_from(const Bytes& whole) const {
    std::array due{original_, original_};
    for_each_element([&](std::size_t brick, std::int64_t in_bricks, std::int64_t in_whole) {
      std::memcpy(&due.at(is_on_device(brick) ? 1 : 0)[in_bricks], &whole[in_whole], element_bytes_);
    });
    return on_host_ == due[0] && on_device_.to_host() == due[1];
  }

  std::vector<MutableBrick> bricks;

private:
  struct Place {
    std::int64_t offset;
    Index3 start;
    Index3 stored;
  };

  [[nodiscard]] bool is_on_device(std::size_t brick) const { return bricks[brick].device.is_cuda(); }

  template <class Visit> void for_each_element(Visit visit) const {
    const auto byte_of = [&](const Index3& at, const Index3& size) {
      return (at.x + size.x * (at.y + size.y * at.z)) * element_bytes_;
    };
    for (std::size_t brick = 0; brick < bricks.size(); ++brick) {
      const Place& place = places_[brick];
      for_each_index(bricks[brick].box.size, [&](const Index3& at) {
        visit(brick, place.offset + byte_of(place.start + at, place.stored),
              byte_of(bricks[brick].box.origin + at, size_));
      });
    }
  }

  Index3 size_;
  std::int64_t element_bytes_;
  std::vector<Place> places_;
  Bytes original_;
  Bytes on_host_;
  Buffer<std::uint8_t> on_device_;
};

} // namespace cubrick::test
