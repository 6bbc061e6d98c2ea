// Smooths a volume with a kernel of its own, within a budget of an eighth of the volume's size.
//
//   cubrick-stencil [auto|cpu|cuda]

#include <cubrick/cubrick.hpp>
#include <cubrick/for_each.hpp>

#include <iostream>
#include <vector>

namespace {

using namespace cubrick;

/// The mean of a voxel and its six neighbours. A missing neighbour counts as the voxel itself.
struct Smooth {
  const float* input;
  Index3 size;
  float* output;
  /// The output starts this many voxels into the input.
  std::int64_t first;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t at = first + index;
    float sum = input[at];
    std::int64_t step = 1;
    for (int axis = 0; axis < 3; step *= size[axis++]) {
      const std::int64_t place = at / step % size[axis];
      sum += input[place > 0 ? at - step : at] + input[place + 1 < size[axis] ? at + step : at];
    }
    output[index] = sum / 7;
  }
};

} // namespace

int main(int argc, char** argv) try {
  const Index3 size{200, 180, 256};
  std::vector<float> voxels(product(size));
  for (std::size_t index = 0; index < voxels.size(); ++index) {
    voxels[index] = static_cast<float>(index * index % 1009);
  }
  std::vector<float> smoothed(voxels.size());
  const Context context(choose_device(argc > 1 ? argv[1] : "auto"), Budget{voxels.size() * sizeof(float) / 8});

  const auto smooth_chunk = [&](const Chunk& chunk) {
    for_each(context, chunk.output.info.voxels(),
             Smooth{reinterpret_cast<const float*>(chunk.input.data), chunk.input.info.size,
                    reinterpret_cast<float*>(chunk.output.data),
                    (chunk.owned.first - chunk.layers.first) * size.x * size.y});
  };
  // The stencil reaches one layer each way. open_volume(path) would do as a source too.
  const StreamReport report = stream_chunks(context, view_of(voxels.data(), size), smooth_chunk,
                                            view_of(smoothed.data(), size), {.overlap = 2, .most_layers = 32});

  std::vector<float> whole(voxels.size());
  for_each(Context(Device::cpu()), product(size), Smooth{voxels.data(), size, whole.data(), 0});
  std::cout << report.chunks << " chunks on " << context.device() << " took " << context.memory_use().peak << " of "
            << context.budget() << " bytes, and " << (smoothed == whole ? "match" : "differ from") << " one pass\n";
  return smoothed == whole ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
