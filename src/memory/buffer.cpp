#include <cubrick/buffer.hpp>

#include "core/fail.hpp"
#include "device/backend.hpp"

#include <cstdint>

namespace cubrick::detail {

Allocation::Allocation(const Context& context, std::size_t count, std::size_t element_bytes) : context_(context) {
  if (count > PTRDIFF_MAX / element_bytes) {
    fail<OutOfMemory>("cannot allocate {} elements of {} bytes: no device has that much memory", count, element_bytes);
  }
  if (count > 0) {
    bytes_ = count * element_bytes;
    memory_ = context.backend().account()->spend(bytes_, [&] { return context.backend().allocate(bytes_); });
  }
}

Allocation::Allocation(Allocation&& other) noexcept { *this = std::move(other); }

Allocation& Allocation::operator=(Allocation&& other) noexcept {
  std::swap(context_, other.context_);
  std::swap(memory_, other.memory_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Allocation::~Allocation() {
  if (context_ && bytes_ > 0) {
    context_->backend().deallocate(memory_, bytes_);
    context_->backend().account()->refund(bytes_);
  }
}

const Context& Allocation::context() const {
  if (!context_) {
    fail<InvalidArgument>("this buffer has no context: it was made empty or moved from");
  }
  return *context_;
}

void Allocation::upload(const void* source) {
  if (context_ && bytes_ > 0) {
    context_->backend().copy_in(memory_, source, bytes_);
  }
}

void Allocation::download(void* target) const {
  if (context_ && bytes_ > 0) {
    context_->backend().copy_out(target, memory_, bytes_);
  }
}

} // namespace cubrick::detail
