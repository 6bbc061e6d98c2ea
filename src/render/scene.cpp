#include "render/scene.hpp"

#include "sample/sampler.hpp"
#include "volume/world.hpp"

#include <cubrick/error.hpp>

#include <algorithm>
#include <limits>
#include <numbers>

namespace cubrick::rendering {
namespace {

/// The world's directions that point right, down and away in the picture.
Vec3<Vec3d> view_axes(const VolumeInfo& volume, const RenderOptions& options) {
  Vec3d up{0, 0, 1};
  Vec3d away{0, volume.space == Space::none ? 1.0 : -1.0, 0};
  // A flat volume shows little from its edge, so its face is its front.
  const Vec3d spacing = volume.index_to_world.spacing();
  const Vec3d extent = each_axis([&](int axis) { return spacing[axis] * static_cast<double>(volume.size[axis]); });
  const int thin = dominant_axis(each_axis([&](int axis) { return 1 / extent[axis]; }));
  if (extent[thin] < 0.4 * std::min(extent[(thin + 1) % 3], extent[(thin + 2) % 3])) {
    const int facing = dominant_axis(volume.index_to_world.column(thin));
    if (facing == 0) {
      away = {1, 0, 0};
    } else if (facing == 2) { // As slices are drawn.
      up = away * -1;
      away = {0, 0, 1};
    }
  }
  const double azimuth = std::fmod(options.azimuth, 360) * std::numbers::pi / 180;
  const double elevation = std::fmod(options.elevation, 360) * std::numbers::pi / 180;
  const Vec3d level = away * std::cos(azimuth) - cross(away, up) * std::sin(azimuth);
  const Vec3d right = cross(level, up);
  away = level * std::cos(elevation) - up * std::sin(elevation);
  return {right, cross(away, right), away};
}

Vec3f colour_of(const Rgb& colour) {
  return Vec3<std::uint8_t>{colour.red, colour.green, colour.blue}.as<float>() * (1.0F / 255);
}

/// From a faint dark red, through flesh, to a solid ivory.
std::vector<TransferStop> usual_transfer(const ValueRange& window) {
  const auto at = [&](double share) { return window.min + share * (window.max - window.min); };
  return {{window.min, {170, 70, 45}, 0},
          {at(0.15), {215, 125, 85}, 0.45},
          {at(0.5), {245, 205, 150}, 0.9},
          {window.max, {255, 250, 235}, 0.99}};
}

} // namespace

Camera::Camera(const VolumeInfo& volume, const RenderOptions& options) : width(options.width), height(options.height) {
  const VolumeInfo turned = in_space(volume, Space::ras);
  const Vec3<Vec3d> view = view_axes(turned, options);
  const Vec3<Vec3d> to_index = linear_rows(turned.index_to_world.inverse());
  const Vec3d middle = (volume.size.as<double>() - Vec3d{1, 1, 1}) * 0.5;
  double pitch = 0;
  double diagonal = 0;
  for (const Vec3d& outermost : corners_of(turned)) {
    const Vec3d seen = times(view, outermost - turned.index_to_world.apply(middle));
    pitch = std::max({pitch, 2 * std::abs(seen.x) / width, 2 * std::abs(seen.y) / height});
    diagonal = std::max(diagonal, 2 * length(seen));
  }
  const Vec3d to_right = times(to_index, view.x) * (pitch / options.zoom);
  const Vec3d to_below = times(to_index, view.y) * (pitch / options.zoom);
  if (!(length(to_right) * width + length(to_below) * height < 1e30)) {
    throw InvalidArgument("cannot draw a volume whose spacings are so unlike: check its geometry");
  }
  corner = (middle - to_right * (0.5 * (width - 1)) - to_below * (0.5 * (height - 1))).as<float>();
  across = to_right.as<float>();
  down = to_below.as<float>();

  // No voxel is stepped over, and a small volume gets enough steps to look smooth.
  const Vec3d forward = times(to_index, view.z);
  const double step_length = std::min(0.75 / length(forward), diagonal / 600);
  step = (forward * step_length).as<float>();
  step_share = static_cast<float>(step_length / diagonal);
  const double unit = 1 / std::max({length(to_index.x), length(to_index.y), length(to_index.z)});
  gradient_to_view = each_axis([&](int axis) { return (times(to_index, view[axis]) * unit).as<float>(); });
}

Transfer::Transfer(const VolumeInfo& volume, const std::vector<TransferStop>& given, double step_share)
    : offset((given.front().value - volume.intercept) / volume.slope),
      scale(volume.slope / (given.back().value - given.front().value)), stops(static_cast<int>(given.size())) {
  constexpr float endless = std::numeric_limits<float>::infinity();
  constexpr double least_light = 1e-12;
  clear_up_to = endless;
  clear_from = -endless;
  for (int stop = 0; stop < stops; ++stop) {
    tones[stop] =
        static_cast<float>((given[stop].value - given.front().value) / (given.back().value - given.front().value));
    const double depth = -std::log(std::max(1 - given[stop].opacity, least_light)) * 100 * step_share;
    looks[stop] = {colour_of(given[stop].colour), static_cast<float>(depth)};
    steepness[stop] = stop > 0 ? 1 / std::max(tones[stop] - tones[stop - 1], 1e-30F) : 0;
  }
  for (int stop = 0; stop < stops; ++stop) {
    if (looks[stop].depth > 0) {
      clear_up_to = std::min(clear_up_to, stop > 0 ? tones[stop - 1] : -endless);
      clear_from = stop + 1 < stops ? tones[stop + 1] : endless;
    }
  }
}

Scene::Scene(const VolumeInfo& volume, const RenderOptions& options)
    : mode(options.mode), size(volume.size), camera(volume, options),
      transfer(volume, options.window ? usual_transfer(*options.window) : options.transfer, camera.step_share),
      background(colour_of(options.background)) {}

} // namespace cubrick::rendering
