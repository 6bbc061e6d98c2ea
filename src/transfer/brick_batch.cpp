#include <cubrick/brick_batch.hpp>

#include "core/boxes.hpp"
#include "core/fail.hpp"
#include "device/backend.hpp"
#include "transfer/brick_check.hpp"
#include "transfer/staging.hpp"
#include "volume/access.hpp"
#include "volume/copier.hpp"

#include <mutex>

namespace cubrick {
namespace {

/// The parts in a slab, with boxes that count from its origin.
std::vector<Part> parts_in(std::span<const Part> parts, const Box& slab) {
  std::vector<Part> inside;
  for (const Part& part : parts) {
    if (const std::optional<Box> box = intersection(part.box, slab)) {
      inside.push_back({part.cropped(*box).data, part.strides, {box->origin - slab.origin, box->size}});
    }
  }
  return inside;
}

} // namespace

class BrickBatch::Bricks {
public:
  template <class Void>
  Bricks(Context context, std::span<const BasicBrick<Void>> bricks, std::int64_t element_bytes)
      : context_(std::move(context)), element_bytes_(element_bytes), mutable_(!std::is_const_v<Void>) {
    transfer::BrickCheck check(context_.device(), element_bytes);
    (context_.device().is_cuda() ? on_gpu_ : on_host_).reserve(bricks.size());
    for (std::size_t index = 0; index < bricks.size(); ++index) {
      const Part part = check.part_of(bricks[index], index);
      (bricks[index].device.is_cuda() ? on_gpu_ : on_host_).push_back(part);
      bounds_ = hull(bounds_.value_or(part.box), part.box);
    }
    if (!on_gpu_.empty()) {
      table_ = cuda::make_part_table(context_, on_gpu_, element_bytes);
    }
  }

  [[nodiscard]] const Context& context() const { return context_; }

  void require_fit(const VolumeView& volume, Direction direction) const {
    validate(volume);
    require_fit(volume.info.size, voxel_bytes(volume.info.type), volume.device, direction);
    const auto [low, high] = address_range(volume);
    for (const Part& part : volume.device.is_cuda() ? on_gpu_ : on_host_) {
      const auto first = reinterpret_cast<std::intptr_t>(part.data);
      if (first < high && low < first + dot(part.box.size - Index3{0, 1, 1}, part.strides)) {
        fail<InvalidArgument>("cannot copy a brick that lies in the volume's own memory: use paste()");
      }
    }
  }

  /// The voxels of all the bricks, in few boxes.
  [[nodiscard]] const std::vector<Box>& covered() const {
    std::call_once(covered_once_, [&] {
      for (const std::vector<Part>* parts : {&on_gpu_, &on_host_}) {
        std::ranges::transform(*parts, std::back_inserter(covered_), &Part::box);
      }
      covered_ = joined(std::move(covered_));
    });
    return covered_;
  }

  void copy(const VolumeView& volume, Direction direction) const {
    if (volume.device.is_cuda()) {
      queue(whole_of(volume), direction);
    } else {
      copy_host_volume(volume, direction);
    }
    context_.synchronize();
  }

  void queue(const Array& array, Direction direction) const {
    if (array.get() == nullptr) {
      fail<InvalidArgument>("cannot copy to or from an array that was moved from");
    }
    require_fit(array.size(), array.element_bytes(), array.device(), direction);
    if (array.surface() != 0) {
      queue({.element_bytes = element_bytes_, .surface = array.surface()}, direction);
    } else if (bounds_) {
      transfer::copy_through_slabs(context_, array, direction, *bounds_, covered(),
                                   [&](const Whole& linear, const Box& slab) {
                                     copy_parts(context_, linear, direction, parts_in(on_gpu_, slab));
                                     queue_host_parts(linear, direction, parts_in(on_host_, slab));
                                   });
    }
  }

private:
  void require_fit(const Index3& size, std::int64_t element_bytes, Device device, Direction direction) const {
    if (direction == Direction::out_of_whole && !mutable_) {
      fail<InvalidArgument>("cannot copy into constant bricks: make the batch of MutableBrick");
    }
    if (element_bytes != element_bytes_) {
      fail<InvalidArgument>("cannot copy between elements of {} bytes and the bricks' of {}", element_bytes,
                            element_bytes_);
    }
    if (device.is_cuda() && device != context_.device()) {
      fail<InvalidArgument>("cannot copy bricks to or from {} with a context on {}: use one on that GPU",
                            to_string(device), to_string(context_.device()));
    }
    if (bounds_ && !is_within(*bounds_, size)) {
      for (const std::vector<Part>* parts : {&on_gpu_, &on_host_}) {
        std::ranges::for_each(*parts, [&](const Part& part) { require_within(part.box, size); });
      }
    }
  }

  void queue(const Whole& on_gpu, Direction direction) const {
    if (table_) {
      cuda::copy_parts(context_, on_gpu, direction, *table_);
    }
    queue_host_parts(on_gpu, direction, on_host_);
  }

  void queue_host_parts(const Whole& on_gpu, Direction direction, std::span<const Part> parts) const {
    if (!parts.empty()) {
      transfer::copy_host_parts(context_, on_gpu, direction, parts);
    }
  }

  void copy_host_volume(const VolumeView& volume, Direction direction) const {
    copy_parts(context_on(Device::cpu(), context_), whole_of(volume), direction, on_host_);
    Copier copier(context_, [] {});
    for (const Part& part : on_gpu_) {
      const VolumeView box = volume.cropped(part.box);
      const MutableVolumeView in_volume{box.info, const_cast<std::byte*>(box.data), box.strides, box.device};
      const MutableVolumeView in_brick{box.info, part.data, part.strides, context_.device()};
      direction == Direction::into_whole ? copier.copy(in_brick, in_volume) : copier.copy(in_volume, in_brick);
    }
  }

  Context context_;
  std::int64_t element_bytes_;
  bool mutable_;
  std::vector<Part> on_gpu_;
  std::vector<Part> on_host_;
  std::shared_ptr<const cuda::PartTable> table_;
  std::optional<Box> bounds_;
  mutable std::once_flag covered_once_;
  mutable std::vector<Box> covered_;
};

BrickBatch::BrickBatch(const Context& context, std::span<const Brick> bricks, std::int64_t element_bytes)
    : bricks_(std::make_unique<Bricks>(context, bricks, element_bytes)) {}
BrickBatch::BrickBatch(const Context& context, std::span<const MutableBrick> bricks, std::int64_t element_bytes)
    : bricks_(std::make_unique<Bricks>(context, bricks, element_bytes)) {}
BrickBatch::BrickBatch(BrickBatch&& other) noexcept = default;
BrickBatch& BrickBatch::operator=(BrickBatch&& other) noexcept = default;
BrickBatch::~BrickBatch() = default;

const BrickBatch::Bricks& BrickBatch::bricks() const {
  if (!bricks_) {
    fail<InvalidArgument>("cannot use a batch that was moved from");
  }
  return *bricks_;
}

void BrickBatch::copy_to(const EditTarget& volume) const {
  bricks().require_fit(volume.whole().cropped(volume.box()), Direction::into_whole);
  std::vector<Box> touched = bricks().covered();
  for (Box& box : touched) {
    box.origin = box.origin + volume.box().origin;
  }
  bricks().copy(volume.modify_boxes(touched).cropped(volume.box()), Direction::into_whole);
}

void BrickBatch::copy_from(const VolumeView& volume) const {
  bricks().require_fit(volume, Direction::out_of_whole);
  bricks().copy(volume, Direction::out_of_whole);
}

void BrickBatch::queue_copy_to(Array& array) const { bricks().queue(array, Direction::into_whole); }

void BrickBatch::copy_to(Array& array) const {
  queue_copy_to(array);
  bricks().context().synchronize();
}

void BrickBatch::copy_from(const Array& array) const {
  bricks().queue(array, Direction::out_of_whole);
  bricks().context().synchronize();
}

} // namespace cubrick
