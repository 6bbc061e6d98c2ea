#include "device/backend_cuda.hpp"

#include "core/fail.hpp"

namespace cubrick::cuda {
namespace {

template <class T> std::shared_ptr<T> own(int ordinal, T* handle, cudaError_t (*destroy)(T*)) {
  return {handle, [=](T* owned) { release_on(ordinal, [&] { destroy(owned); }); }};
}

} // namespace

CudaBackend::CudaBackend(int ordinal, std::optional<Stream> borrowed_stream) : Backend(Device::cuda(ordinal)) {
  const DeviceScope scope(ordinal);
  if (borrowed_stream) {
    stream_ = *borrowed_stream;
  } else {
    check(cudaStreamCreate(&stream_), "create a stream");
    own_stream_ = own(ordinal, stream_, cudaStreamDestroy);
  }

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  pool_ = own(ordinal, pool, cudaMemPoolDestroy);
  std::uint64_t keep_everything = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything), "set up the memory pool");

  void* mailbox = nullptr;
  check(cudaHostAlloc(&mailbox, kMailboxBytes, cudaHostAllocMapped), "pin host memory");
  mailbox_ = own(ordinal, mailbox, cudaFreeHost);
}

void CudaBackend::synchronize() {
  const Turn turn(*this);
  check(cudaStreamSynchronize(stream_), "finish the work on the GPU");
}

void* CudaBackend::allocate(std::size_t bytes) {
  const Turn turn(*this);
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream_);
  if (status != cudaSuccess) {
    check(status, fmt::format("allocate {} bytes on {}", bytes, to_string(device())).c_str());
  }
  return memory;
}

void CudaBackend::deallocate(void* memory, std::size_t /*bytes*/) noexcept {
  const std::scoped_lock lock(mutex_);
  release_on(device().ordinal, [&] { cudaFreeAsync(memory, stream_); });
}

void CudaBackend::release_cached_memory() {
  const Turn turn(*this);
  synchronize();
  check(cudaMemPoolTrimTo(pool_.get(), 0), "shrink the memory pool");
}

void CudaBackend::copy_bytes(void* target, const void* source, std::size_t bytes) {
  const Turn turn(*this);
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_), "copy to or from the GPU");
  synchronize();
}

std::shared_ptr<detail::Backend> make_backend(int ordinal, std::optional<Stream> borrowed_stream) {
  return std::make_shared<CudaBackend>(ordinal, borrowed_stream);
}

} // namespace cubrick::cuda
