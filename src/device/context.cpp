#include <cubrick/context.hpp>

#include "core/fail.hpp"
#include "device/backend.hpp"

#include <algorithm>

namespace cubrick {
namespace {

std::shared_ptr<detail::Backend> make_backend(Device device, std::optional<Stream> stream) {
  if (device.is_cuda()) {
    return cuda::make_backend(choose_device(to_string(device)).ordinal, stream);
  }
  if (stream.value_or(nullptr) != nullptr) {
    fail<InvalidArgument>("cannot make a CPU context on a CUDA stream: name the stream's GPU");
  }
  return cpu::make_backend();
}

} // namespace

Context::Context(Device device) : backend_(make_backend(device, std::nullopt)) {}
Context::Context(Device device, Stream stream) : backend_(make_backend(device, stream)) {}

Device Context::device() const { return backend_->device(); }
Stream Context::stream() const { return backend_->stream(); }
void Context::synchronize() const { backend_->synchronize(); }
MemoryUse Context::memory_use() const { return backend_->memory_use(); }
void Context::reset_peak() const { backend_->reset_peak(); }
void Context::release_cached_memory() const { backend_->release_cached_memory(); }

void detail::Backend::charge(std::size_t bytes) {
  const std::scoped_lock lock(account_mutex_);
  use_.current += bytes;
  use_.peak = std::max(use_.peak, use_.current);
}

void detail::Backend::refund(std::size_t bytes) noexcept {
  const std::scoped_lock lock(account_mutex_);
  use_.current -= bytes;
}

MemoryUse detail::Backend::memory_use() const {
  const std::scoped_lock lock(account_mutex_);
  return use_;
}

void detail::Backend::reset_peak() {
  const std::scoped_lock lock(account_mutex_);
  use_.peak = use_.current;
}

} // namespace cubrick
