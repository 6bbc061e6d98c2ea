#pragma once

#include <cubrick/context.hpp>
#include <cubrick/view.hpp>

#include <memory>

struct cudaArray;

namespace cubrick {

/// A 3D CUDA array, the memory behind a texture. BrickBatch fills and reads it. Move-only.
class Array {
public:
  /// Allocates uninitialised elements of 1, 2 or 4 voxels each, under the context's budget. CUDA has no float64
  /// format, so such a voxel is two 32-bit integers. Throws InvalidArgument for a CPU context, and LimitExceeded
  /// past the GPU's largest texture.
  Array(const Context& context, const Index3& size, VoxelType type, int channels = 1);
  /// The caller's array on the context's GPU, which must outlive this. Copies are faster with the flag
  /// cudaArraySurfaceLoadStore. Throws InvalidArgument unless it is 3D and uncompressed.
  [[nodiscard]] static Array borrow(const Context& context, cudaArray* array);

  Array(Array&&) noexcept = default;
  Array& operator=(Array&&) noexcept = default;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() = default;

  /// The same type as cudaArray_t.
  [[nodiscard]] cudaArray* get() const { return array_.get(); }
  /// A cudaSurfaceObject_t, or 0 if the array lacks the flag.
  [[nodiscard]] unsigned long long surface() const { return surface_ ? *surface_ : 0; }
  [[nodiscard]] const Index3& size() const { return size_; }
  [[nodiscard]] std::int64_t element_bytes() const { return element_bytes_; }
  [[nodiscard]] Device device() const { return device_; }

private:
  Array(const Context& context, std::shared_ptr<cudaArray> array);

  std::shared_ptr<cudaArray> array_;
  std::shared_ptr<unsigned long long> surface_;
  Index3 size_{};
  std::int64_t element_bytes_ = 0;
  Device device_;
};

} // namespace cubrick
