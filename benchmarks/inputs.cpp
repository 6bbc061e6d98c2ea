#include "inputs.hpp"

#include "device/backend.hpp"
#include "harness.hpp"

#include <tbb/parallel_for.h>

#include <cmath>
#include <map>
#include <numbers>

namespace cubrick::bench {
namespace {

/// The terms of both shapes along one axis.
struct AxisTerms {
  std::vector<float> square;
  std::vector<float> sine;
  std::vector<float> cosine;

  explicit AxisTerms(std::int64_t length) {
    const auto last = static_cast<double>(length - 1);
    for (std::int64_t index = 0; index < length; ++index) {
      const auto at = static_cast<double>(index);
      const double angle = at * 16 * std::numbers::pi / static_cast<double>(length);
      square.push_back(static_cast<float>((at - last / 2) * (at - last / 2)));
      sine.push_back(static_cast<float>(std::sin(angle)));
      cosine.push_back(static_cast<float>(std::cos(angle)));
    }
  }
};

template <class T> void fill_shape(Shape shape, const MutableVolumeView& volume) {
  const Index3 size = volume.info.size;
  const AxisTerms tx(size.x);
  const AxisTerms ty(size.y);
  const AxisTerms tz(size.z);
  const float radius = 0.4F * static_cast<float>(std::min({size.x, size.y, size.z}));
  const auto scale = static_cast<float>(1 / volume.info.slope);
  tbb::parallel_for(std::int64_t{0}, size.y * size.z, [&](std::int64_t row) {
    const std::int64_t y = row % size.y;
    const std::int64_t z = row / size.y;
    T* out = reinterpret_cast<T*>(volume.data) + row * size.x;
    for (std::int64_t x = 0; x < size.x; ++x) {
      const float value = shape == Shape::sphere
                              ? std::sqrt(tx.square[x] + ty.square[y] + tz.square[z]) - radius
                              : tx.sine[x] * ty.cosine[y] + ty.sine[y] * tz.cosine[z] + tz.sine[z] * tx.cosine[x];
      out[x] = static_cast<T>(std::is_integral_v<T> ? std::clamp(value * scale + 128, 0.0F, 255.0F) : value);
    }
  });
}

} // namespace

Volume generate(const Context& context, Shape shape, const Index3& size, VoxelType type) {
  VolumeInfo info{size, type};
  if (type != VoxelType::float32 && type != VoxelType::float64) {
    info.slope = shape == Shape::sphere ? 1.0 / 16 : 1.0 / 80;
    info.intercept = -127.5 * info.slope;
  }
  Volume volume(context.device().is_cuda() ? Context(Device::cpu()) : context, info);
  with_voxel_type(type, [&]<class T>(T) { fill_shape<T>(shape, volume.modify()); });
  return context.device().is_cuda() ? Volume(context, volume.view()) : std::move(volume);
}

std::optional<Volume> read_scan(const Context& context, std::string_view name) {
  const char* data = std::getenv("CUBRICK_DATA");
  const auto path = std::filesystem::path(data != nullptr ? data : "../shared/data") / "volumes" / name;
  return std::filesystem::exists(path) ? std::optional(read_volume(context, path)) : std::nullopt;
}

double copy_rate(Device device) {
  static std::map<DeviceKind, double> rates;
  if (rates.contains(device.kind)) {
    return rates[device.kind];
  }
  const Context context(device);
  const bool on_gpu = device.is_cuda();
  const Volume source = generate(context, Shape::gyroid, {1024, 1024, on_gpu ? 512 : 128}, VoxelType::float32);
  Volume target(context, source.info());
  const MutableVolumeView out = target.modify();
  const auto copy_all = [&] { // On the GPU, the driver's own copy.
    context.backend().queue_copy(out.data, source.view().data, out.info.bytes());
    context.synchronize();
  };
  return rates[device.kind] =
             2.0 * static_cast<double>(out.info.bytes()) / median_of([&] { return seconds_of(copy_all); });
}

} // namespace cubrick::bench
