#include <cubrick/context.hpp>

#include "core/fail.hpp"
#include "device/backend.hpp"

namespace cubrick {
namespace {

std::shared_ptr<detail::Backend> make_backend(Device device, std::optional<Stream> stream,
                                              std::optional<Budget> budget) {
  if (!device.is_cuda() && stream.value_or(nullptr) != nullptr) {
    fail<InvalidArgument>("cannot make a CPU context on a CUDA stream: name the stream's GPU");
  }
  initialize(device);
  const std::uint64_t bytes = budget ? budget->bytes : safe_memory_limit(device);
  return device.is_cuda() ? cuda::make_backend(device_info(device), stream, bytes)
                          : cpu::make_backend(std::make_shared<Account>(device, bytes));
}

} // namespace

Context::Context(Device device, std::optional<Budget> budget) : backend_(make_backend(device, std::nullopt, budget)) {}
Context::Context(Device device, Stream stream, std::optional<Budget> budget)
    : backend_(make_backend(device, stream, budget)) {}

Device Context::device() const { return backend_->device(); }
Stream Context::stream() const { return backend_->stream(); }
void Context::synchronize() const { backend_->synchronize(); }
Context Context::host() const { return Context(backend_->host()); }
std::uint64_t Context::budget() const { return backend_->account()->budget(); }
std::uint64_t Context::budget_left() const { return backend_->account()->left(); }
MemoryUse Context::memory_use() const { return backend_->account()->use(); }
void Context::reset_peak() const { backend_->account()->reset_peak(); }
void Context::release_cached_memory() const { backend_->release_cached_memory(); }
std::uint64_t Context::cached_memory() const { return backend_->cached_bytes(); }

void Context::limit_cached_memory(std::uint64_t bytes) const {
  backend_->account()->limit_cache(bytes);
  backend_->fit_cache_to_budget();
}

void require_gpu(const Context& context, const char* action) {
  if (!context.device().is_cuda()) {
    fail<InvalidArgument>("cannot {} on the CPU: it needs a context on a GPU", action);
  }
}

Context context_on(Device device, const Context& context) {
  if (device == context.device()) {
    return context;
  }
  context.synchronize();
  return device.is_cuda() ? Context(device) : context.host();
}

void settle(const Context& context) noexcept {
  try {
    context.synchronize();
  } catch (const Error&) { // NOLINT(bugprone-empty-catch): a lost device runs nothing
  }
}

} // namespace cubrick
