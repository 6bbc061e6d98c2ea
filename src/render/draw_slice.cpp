#include <cubrick/picture.hpp>

#include "core/vectors.hpp"
#include "device/backend.hpp"
#include "render/draw_slice.hpp"
#include "render/window.hpp"
#include "sample/values.hpp"
#include "volume/access.hpp"
#include "volume/world.hpp"

#include <algorithm>
#include <ranges>

namespace cubrick {
namespace {

using namespace rendering;

/// Smaller slices are enlarged by a whole factor until their longer side has this many pixels.
constexpr double kLeastSide = 512;

/// The unit vectors that point right and down in the picture. `volume` is thin along `flat`.
std::pair<Vec3d, Vec3d> picture_axes(const VolumeInfo& volume, int flat) {
  Vec3d right = normalized(volume.index_to_world.column(flat == 0 ? 1 : 0));
  Vec3d down = normalized(volume.index_to_world.column(flat == 2 ? 1 : 2));
  if (volume.space != Space::none) {
    // The patient's left, or in a side view the back, is on the right. The head, or from below the front, is up.
    const int facing = dominant_axis(cross(right, down));
    const Vec3d wanted_right = facing == 0 ? Vec3d{0, -1, 0} : Vec3d{-1, 0, 0};
    const Vec3d wanted_down = facing == 2 ? Vec3d{0, -1, 0} : Vec3d{0, 0, -1};
    if (std::abs(dot(down, wanted_right)) > std::abs(dot(right, wanted_right))) {
      std::swap(right, down);
    }
    right = right * std::copysign(1.0, dot(right, wanted_right));
    down = down * std::copysign(1.0, dot(down, wanted_down));
  }
  return {right, normalized(down - right * dot(down, right))};
}

/// Square pixels that cover the slice.
Plane pixel_grid(const VolumeInfo& volume, int flat) {
  const auto [right, down] = picture_axes(volume, flat);
  const int first = flat == 0 ? 1 : 0;
  const int second = flat == 2 ? 1 : 2;
  const auto side = [&](int axis) {
    return volume.index_to_world.column(axis) * static_cast<double>(volume.size[axis]);
  };
  const auto extent = [&](const Vec3d& along) {
    return std::abs(dot(side(first), along)) + std::abs(dot(side(second), along));
  };
  const double longer = std::max(extent(right), extent(down));
  const Vec3d spacing = volume.index_to_world.spacing();
  const auto most_pixels =
      std::max<std::int64_t>({RenderOptions::kLongestSide / 2, volume.size[first], volume.size[second]});
  double pitch = std::max(std::min(spacing[first], spacing[second]), longer / static_cast<double>(most_pixels));
  pitch /= std::ceil(kLeastSide / std::round(longer / pitch));
  const double width = std::max(std::round(extent(right) / pitch), 1.0);
  const double height = std::max(std::round(extent(down) / pitch), 1.0);
  const Vec3d centre = volume.index_to_world.apply((volume.size.as<double>() - Vec3d{1, 1, 1}) * 0.5);
  return {centre - right * (pitch * (width - 1) / 2) - down * (pitch * (height - 1) / 2), right * pitch, down * pitch,
          static_cast<std::int64_t>(width), static_cast<std::int64_t>(height)};
}

/// How many rows of pixels are sampled at a time.
std::int64_t band_rows(const Plane& grid) { return std::clamp<std::int64_t>(kBandVoxels / grid.width, 1, grid.height); }

} // namespace

std::uint64_t bytes_to_draw(const VolumeInfo& slice, Axis across) {
  const Plane grid = pixel_grid(in_space(slice, Space::ras), std::to_underlying(across));
  return grid.width * (grid.height * sizeof(Rgb) + band_rows(grid) * sizeof(double));
}

Image draw_slice(const Context& context, const VolumeView& slice, std::optional<ValueRange> window,
                 std::optional<Axis> across) {
  const int flat = flat_axis_of(slice, across);
  if (window) {
    rendering::validate(*window);
  }
  const std::optional<Volume> fetched =
      is_resident(slice, context.device()) ? std::nullopt : std::optional(Volume(context, slice));
  VolumeView turned = fetched ? fetched->view() : slice;
  const ValueRange shown = window ? *window : slice_window(context, slice, flat);
  turned.info = in_space(slice.info, Space::ras);
  const Plane grid = pixel_grid(turned.info, flat);

  Image image{static_cast<int>(grid.width), static_cast<int>(grid.height),
              Buffer<Rgb>(context, grid.width * grid.height)};
  for (std::int64_t row = 0; row < grid.height; row += band_rows(grid)) {
    const Plane band{grid.origin + grid.down * static_cast<double>(row), grid.across, grid.down, grid.width,
                     std::min(band_rows(grid), grid.height - row)};
    const auto pixels = values_of(context, cubrick::slice(context, turned, band).view()) |
                        std::views::transform([&](double value) {
                          const double tone = std::isfinite(value) ? (value - shown.min) / (shown.max - shown.min) : 0;
                          const auto grey = static_cast<std::uint8_t>(std::rint(255 * std::clamp(tone, 0.0, 1.0)));
                          return Rgb{grey, grey, grey};
                        }) |
                        std::ranges::to<std::vector>();
    context.backend().copy_in(image.pixels.data() + row * grid.width, pixels.data(), pixels.size() * sizeof(Rgb));
  }
  return image;
}

} // namespace cubrick
