#include "bridge.hpp"

#include <cubrick/brick_batch.hpp>
#include <cubrick/ipc.hpp>

namespace cubrick::python {
namespace {

/// Each array is one brick, or with a fourth axis in front, several.
BrickBatch batch_of(const Context& context, std::span<const Input> stacks, std::span<const Index3> origins,
                    std::int64_t ghosts) {
  std::vector<MutableBrick> bricks;
  for (const Input& stack : stacks) {
    if (!is_dense({stack.shape_ptr(), stack.ndim()}, stack.stride_ptr())) {
      throw InvalidArgument("bricks are dense, and in C order");
    }
    const std::int64_t* end = stack.shape_ptr() + stack.ndim();
    const Index3 stored{end[-1], end[-2], end[-3]};
    auto* const data = static_cast<std::byte*>(const_cast<void*>(stack.data()));
    for (std::size_t index = 0; index < (stack.ndim() == 4 ? stack.shape(0) : 1); ++index) {
      bricks.push_back({data + index * product(stored) * stack.itemsize(),
                        device_of(stack),
                        {origins[bricks.size()], stored - Index3{2, 2, 2} * ghosts},
                        stored});
    }
  }
  return {context, std::span<const MutableBrick>(bricks), static_cast<std::int64_t>(stacks.front().itemsize())};
}

/// There is an origin for each brick, and all have one type.
class HeldBatch {
public:
  HeldBatch(const Context& context, const std::vector<Input>& stacks, const OnHost<std::int64_t>& origins,
            std::int64_t ghosts)
      : stacks_(stacks), batch_(batch_of(context, stacks, rows_in<Index3>(origins), ghosts)) {}

  void copy_to(VolumeHandle& volume) {
    const std::scoped_lock lock(mutex_);
    volume.edit({}, [&](const EditTarget& target) { batch_.copy_to(target); });
  }

  void copy_from(const VolumeHandle& volume) {
    const std::scoped_lock lock(mutex_);
    batch_.copy_from(volume.hold().memory());
  }

private:
  std::vector<Input> stacks_;
  BrickBatch batch_;
  std::mutex mutex_;
};

} // namespace

void bind_bricks(nb::module_& module) {
  nb::class_<HeldBatch>(module, "Batch")
      .def(nb::init<const Context&, const std::vector<Input>&, const OnHost<std::int64_t>&, std::int64_t>())
      .def("copy_to", &HeldBatch::copy_to, WithoutGil())
      .def("copy_from", &HeldBatch::copy_from, WithoutGil());
  module.def(
      "export_brick",
      [](const Context& context, const VolumeHandle& volume) {
        const auto brick = without_gil([&] { return std::make_shared<IpcBrick>(context, volume.hold().source); });
        const auto& handle = brick->handle().bytes;
        return std::pair(new VolumeHandle(Volume::borrow(brick->view()), brick),
                         nb::bytes(handle.data(), handle.size()));
      },
      nb::rv_policy::take_ownership);
  module.def("import_brick",
             [](const Context& context, const nb::bytes& bytes, std::uint64_t offset, const VolumeInfo& info) {
               IpcHandle handle;
               if (bytes.size() != handle.bytes.size()) {
                 throw InvalidArgument("a handle has 64 bytes");
               }
               std::copy_n(bytes.c_str(), bytes.size(), handle.bytes.begin());
               const auto brick = without_gil([&] { return std::make_shared<ImportedBrick>(context, handle, offset); });
               return new VolumeHandle(Volume::borrow(brick->view(info)), brick);
             });
}

} // namespace cubrick::python
