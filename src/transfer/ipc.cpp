#include <cubrick/ipc.hpp>

#include "core/fail.hpp"
#include "device/backend.hpp"
#include "transfer/cuda.hpp"
#include "volume/access.hpp"

namespace cubrick {

IpcBrick::IpcBrick(const Context& context, const VolumeInfo& info) {
  info.validate();
  require_gpu(context, "export a brick");
  cuda::Exported exported = cuda::make_exported(context, info.bytes());
  memory_ = std::move(exported.memory);
  handle_ = exported.handle;
  view_ = {info, memory_.get(), info.dense_strides(), context.device()};
}

IpcBrick::IpcBrick(const Context& context, const VolumeSource& source) : IpcBrick(context, source.info()) {
  copy(context, source, view_);
}

ImportedBrick::ImportedBrick(const Context& context, const IpcHandle& handle, std::uint64_t offset)
    : device_(context.device()) {
  require_gpu(context, "import a brick");
  const std::shared_ptr<std::byte> start = cuda::open_handle(context, handle);
  if (!cuda::reaches(device_.ordinal, start.get())) {
    fail<InvalidArgument>("cannot import a brick on {}: it lies on another GPU, so use a context on that one",
                          to_string(device_));
  }
  const std::span<const std::byte> allocation = cuda::allocation_around(start.get());
  const auto bytes = static_cast<std::uint64_t>(allocation.data() + allocation.size() - start.get());
  if (offset >= bytes) {
    fail<InvalidArgument>("cannot import a brick at offset {}: the handle's allocation has {} bytes", offset, bytes);
  }
  memory_ = {start, start.get() + offset};
  bytes_ = bytes - offset;
}

MutableVolumeView ImportedBrick::view(const VolumeInfo& info) const {
  info.validate();
  if (std::cmp_greater(info.bytes(), bytes_)) {
    fail<InvalidArgument>("cannot view {} bytes of an imported brick: its allocation ends after {}", info.bytes(),
                          bytes_);
  }
  return {info, memory_.get(), info.dense_strides(), device_};
}

} // namespace cubrick
