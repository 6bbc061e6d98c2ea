#include "transfer/brick_check.hpp"

#include "core/boxes.hpp"
#include "core/fail.hpp"
#include "volume/access.hpp"

namespace cubrick::transfer {
namespace {

constexpr std::int64_t kLongest = std::int64_t{1} << 23;
constexpr Index3 kLargest{kLongest, kLongest, kLongest};

std::string text_of(const Index3& size) { return fmt::format("{}x{}x{}", size.x, size.y, size.z); }

} // namespace

BrickCheck::BrickCheck(Device device, std::int64_t element_bytes) : device_(device), element_bytes_(element_bytes) {
  if (element_bytes < 1 || element_bytes > 16 || !std::has_single_bit(static_cast<std::uint64_t>(element_bytes))) {
    fail<InvalidArgument>("cannot copy elements of {} bytes: those of volumes and arrays have 1, 2, 4, 8 or 16",
                          element_bytes);
  }
}

Part BrickCheck::part_of(const Brick& brick, std::size_t index) {
  const Box& box = brick.box;
  const Index3 stored = brick.stored.value_or(box.size);
  if (!is_within(box, kLargest)) {
    fail<InvalidArgument>("brick {} has a box of {} at ({}, {}, {}), which is empty or sticks out of any volume", index,
                          text_of(box.size), box.origin.x, box.origin.y, box.origin.z);
  }
  if (!is_within({brick.start.value_or(Index3{}), box.size}, stored)) {
    fail<InvalidArgument>("brick {} stores {}, which does not hold its box of {}", index, text_of(stored),
                          text_of(box.size));
  }
  if (!is_within({{}, stored}, kLargest) || product(stored.as<double>()) > 0x1p48) {
    fail<LimitExceeded>("brick {} stores {}: the limits are 2^23 elements an axis and 2^48 in all", index,
                        text_of(stored));
  }
  const Index3 ghosts = stored - box.size;
  if (!brick.start && (ghosts.x | ghosts.y | ghosts.z) % 2 != 0) {
    fail<InvalidArgument>("brick {} stores {}, in which its box of {} has no centred place: give its start", index,
                          text_of(stored), text_of(box.size));
  }
  const auto* data = static_cast<const std::byte*>(brick.data);
  if (data == nullptr) {
    fail<InvalidArgument>("brick {} has no elements: its data pointer is null", index);
  }

  if (brick.device.is_cuda()) { // A bad address in a kernel would end all CUDA work in the process.
    if (brick.device != device_) {
      fail<InvalidArgument>("brick {} is on {}, but the context on {}: use a context on the brick's GPU", index,
                            to_string(brick.device), to_string(device_));
    }
    if (std::less{}(data, allocation_.data()) || !std::less{}(data, std::to_address(allocation_.end()))) {
      if (!cuda::reaches(device_.ordinal, data)) {
        fail<InvalidArgument>("brick {} names {} but its memory is not there: give it the right device", index,
                              to_string(device_));
      }
      allocation_ = cuda::allocation_around(data);
    }
    const std::int64_t bytes = product(stored) * element_bytes_;
    if (!allocation_.empty() && bytes > std::to_address(allocation_.end()) - data) {
      fail<InvalidArgument>("brick {} stores {} bytes, but its allocation ends after {}: check its offset and size",
                            index, bytes, std::to_address(allocation_.end()) - data);
    }
  }
  const Index3 strides = dense_strides(stored, element_bytes_);
  const Index3 start = brick.start.value_or(each_axis([&](int axis) { return ghosts[axis] / 2; }));
  return {const_cast<std::byte*>(data) + dot(start, strides), strides, box};
}

} // namespace cubrick::transfer
