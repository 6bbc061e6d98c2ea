#include <cubrick/io.hpp>

#include "core/fail.hpp"
#include "io/npy.hpp"
#include "io/output_file.hpp"
#include "sample/values.hpp"
#include "volume/access.hpp"

#include <fmt/format.h>
#include <png.h>

namespace cubrick {
namespace {

/// Lets C code write to an OutputFile, without an exception passing through it.
struct Sink {
  io::OutputFile& file;
  std::exception_ptr failure;

  static ssize_t write(void* self, const char* bytes, std::size_t count) try {
    static_cast<Sink*>(self)->file.write(std::as_bytes(std::span(bytes, count)));
    return static_cast<ssize_t>(count);
  } catch (...) {
    static_cast<Sink*>(self)->failure = std::current_exception();
    return 0;
  }
};

} // namespace

void write_png(const std::filesystem::path& path, const Image& image) {
  if (image.width < 1 || image.height < 1 || image.pixels.size() != std::size_t{1} * image.width * image.height) {
    fail<InvalidArgument>("cannot write an image of {}x{} that has {} pixels", image.width, image.height,
                          image.pixels.size());
  }
  io::OutputFile file(path);
  const bool is_on_gpu = image.pixels.device().is_cuda();
  const std::vector<Rgb> fetched = is_on_gpu ? image.pixels.to_host() : std::vector<Rgb>();
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.width;
  png.height = image.height;
  png.format = PNG_FORMAT_RGB;
  png.flags = PNG_IMAGE_FLAG_FAST;
  Sink sink{file, nullptr};
  std::FILE* const stream = fopencookie(&sink, "w", {nullptr, Sink::write, nullptr, nullptr});
  const bool encoded =
      stream != nullptr &&
      png_image_write_to_stdio(&png, stream, 0, is_on_gpu ? fetched.data() : image.pixels.data(), 0, nullptr) != 0;
  if (stream != nullptr) {
    std::ignore = std::fclose(stream); // The sink knows of any failure.
  }
  if (sink.failure) {
    std::rethrow_exception(sink.failure);
  }
  if (!encoded) {
    fail<FileError>("cannot write '{}': {}", path.string(), static_cast<const char*>(png.message));
  }
  file.commit();
}

std::array<std::int64_t, 2> write_npy(const std::filesystem::path& path, const Context& context,
                                      const VolumeView& slice, std::optional<Axis> across) {
  const int flat = flat_axis_of(slice, across);
  const VolumeInfo& info = slice.info;
  const bool is_scaled = info.slope != 1 || info.intercept != 0;
  const VoxelType type = is_scaled ? VoxelType::float64 : info.type;
  const std::array shape{info.size[flat == 2 ? 1 : 2], info.size[flat == 0 ? 1 : 0]};
  const std::string header = io::format_npy_header(type, shape);

  io::OutputFile file(path);
  file.write(std::as_bytes(std::span(header)));
  for_each_band(slice, flat, [&](const VolumeView& band) {
    if (is_scaled) {
      const std::vector<double> values = values_of(context, band);
      file.write(std::as_bytes(std::span(values)));
    } else {
      std::vector<std::byte> stored(band.info.bytes());
      copy(context, band, {band.info, stored.data(), band.info.dense_strides(), Device::cpu()});
      file.write(stored);
    }
  });
  file.commit();
  return shape;
}

} // namespace cubrick
