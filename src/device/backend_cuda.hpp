#pragma once

#include "device/backend.hpp"
#include "device/cuda_calls.hpp"

namespace cubrick::cuda {

/// A stream and a stream-ordered pool on one GPU.
class CudaBackend final : public detail::Backend {
public:
  CudaBackend(int ordinal, std::optional<Stream> borrowed_stream);

  [[nodiscard]] Stream stream() const override { return stream_; }
  void synchronize() override;
  void* allocate(std::size_t bytes) override;
  void deallocate(void* memory, std::size_t bytes) noexcept override;
  void release_cached_memory() override;
  void copy_bytes(void* target, const void* source, std::size_t bytes) override;

  /// Makes the GPU current and gives this thread the stream. Work on one stream is serial anyway, and
  /// compute-sanitizer loses track of a pool that threads use at once.
  class Turn {
  public:
    explicit Turn(CudaBackend& backend) : lock_(backend.mutex_), scope_(backend.device().ordinal) {}

  private:
    std::scoped_lock<std::recursive_mutex> lock_;
    DeviceScope scope_;
  };

  /// Calls `launch(T*)`, whose kernels write one small result, then waits and returns it. The result
  /// lands in pinned host memory, which saves the copy that would otherwise follow the kernels.
  template <class T, class Launch> T fetch(Launch launch) {
    static_assert(sizeof(T) <= kMailboxBytes);
    const std::scoped_lock lock(mutex_);
    T* result = static_cast<T*>(mailbox_.get());
    launch(result);
    synchronize();
    return *result;
  }

private:
  static constexpr std::size_t kMailboxBytes = 256;

  std::shared_ptr<CUstream_st> own_stream_;
  Stream stream_ = nullptr;
  std::shared_ptr<CUmemPoolHandle_st> pool_;
  std::shared_ptr<void> mailbox_;
  std::recursive_mutex mutex_;
};

inline CudaBackend& backend_of(const Context& context) { return dynamic_cast<CudaBackend&>(context.backend()); }

} // namespace cubrick::cuda
