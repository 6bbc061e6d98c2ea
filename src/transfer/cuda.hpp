#pragma once

#include "volume/parts.hpp"

#include <cubrick/ipc.hpp>
#include <cubrick/sample.hpp>

// What arrays, textures and handles ask of CUDA. Each context is a GPU's.
namespace cubrick::cuda {

/// A surface or texture object.
using ArrayObject = std::shared_ptr<unsigned long long>;

struct ArrayFacts {
  Index3 size{};
  std::int64_t element_bytes = 0;
  /// Null without the surface flag.
  ArrayObject surface;
};

std::shared_ptr<cudaArray> make_array(const Context& context, const Index3& size, VoxelType type, int channels);
ArrayFacts examine_array(const Context& context, const std::shared_ptr<cudaArray>& array);
ArrayObject make_texture(const Context& context, cudaArray* array, VoxelType type, Interpolation interpolation);
/// Queues the driver's own copy. The part lies on the GPU, and its layers are whole rows apart.
void copy_array_part(const Context& context, const Array& array, Direction direction, const Part& part);

struct Exported {
  std::shared_ptr<std::byte> memory;
  IpcHandle handle;
};

Exported make_exported(const Context& context, std::size_t bytes);
std::shared_ptr<std::byte> open_handle(const Context& context, const IpcHandle& handle);

} // namespace cubrick::cuda
