#pragma once

#include <cubrick/picture.hpp>

#include <png.h>

#include <algorithm>
#include <filesystem>

namespace cubrick::test {

struct HostImage {
  int width = 0;
  int height = 0;
  std::vector<Rgb> pixels;

  HostImage(const Image& image) : width(image.width), height(image.height), pixels(image.pixels.to_host()) {}
  explicit HostImage(const std::filesystem::path& file) {
    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    const bool has_header = png_image_begin_read_from_file(&png, file.c_str()) != 0;
    png.format = PNG_FORMAT_RGB;
    width = static_cast<int>(png.width);
    height = static_cast<int>(png.height);
    pixels.resize(std::size_t{png.width} * png.height);
    if (!has_header || png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr) == 0) {
      throw Error(static_cast<const char*>(png.message));
    }
  }

  [[nodiscard]] Rgb at(int x, int y) const { return pixels.at(y * width + x); }
  [[nodiscard]] double lit_share() const {
    return static_cast<double>(std::ranges::count_if(pixels, [](Rgb pixel) { return pixel.red > 30; })) / width /
           height;
  }
  /// The mean place of the red light, from 0 to 1 on each axis.
  [[nodiscard]] Vec3d centre_of_light() const {
    Vec3d sum{};
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        sum = sum + Vec3d{(x + 0.5) / width, (y + 0.5) / height, 1} * at(x, y).red;
      }
    }
    return sum * (1 / sum.z);
  }
};

/// The most by which any channel of any pixel differs.
inline int difference(const HostImage& a, const HostImage& b) {
  int most = a.width == b.width && a.height == b.height ? 0 : 256;
  for (std::size_t index = 0; index < a.pixels.size() && most < 256; ++index) {
    const Rgb p = a.pixels[index];
    const Rgb q = b.pixels[index];
    most = std::max({most, std::abs(p.red - q.red), std::abs(p.green - q.green), std::abs(p.blue - q.blue)});
  }
  return most;
}

} // namespace cubrick::test
