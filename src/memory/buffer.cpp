#include <cubrick/buffer.hpp>

#include "core/fail.hpp"
#include "device/backend.hpp"

#include <cstdint>

namespace cubrick::detail {

void* allocate(const Context& context, std::size_t count, std::size_t element_bytes) {
  if (count > PTRDIFF_MAX / element_bytes) {
    fail<OutOfMemory>("cannot allocate {} elements of {} bytes: no device has that much memory", count, element_bytes);
  }
  const std::size_t bytes = count * element_bytes;
  Backend& backend = context.backend();
  return bytes == 0 ? nullptr : backend.account()->spend(bytes, [&] { return backend.allocate(bytes); });
}

void deallocate(const Context& context, void* memory, std::size_t bytes) noexcept {
  if (bytes > 0) {
    context.backend().deallocate(memory, bytes);
    context.backend().account()->refund(bytes);
  }
}

Allocation::Allocation(const Context& context, std::size_t count, std::size_t element_bytes)
    : context_(context), memory_(allocate(context, count, element_bytes)), bytes_(count * element_bytes) {}

Allocation::Allocation(Allocation&& other) noexcept { *this = std::move(other); }

Allocation& Allocation::operator=(Allocation&& other) noexcept {
  std::swap(context_, other.context_);
  std::swap(memory_, other.memory_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Allocation::~Allocation() {
  if (context_) {
    deallocate(*context_, memory_, bytes_);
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
