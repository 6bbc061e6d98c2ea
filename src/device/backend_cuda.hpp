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

  /// Calls `launch(T*)`, whose kernels write one small result, then waits and returns it. The result
  /// lands in pinned host memory, which saves the copy that would otherwise follow the kernels.
  template <class T, class Launch> T fetch(Launch launch) {
    static_assert(sizeof(T) <= kMailboxBytes);
    const std::scoped_lock lock(mailbox_mutex_);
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
  std::mutex mailbox_mutex_;
};

inline CudaBackend& backend_of(const Context& context) { return dynamic_cast<CudaBackend&>(context.backend()); }

} // namespace cubrick::cuda
