#include <cubrick/picture.hpp>

#include "core/fail.hpp"
#include "render/rays.hpp"
#include "render/window.hpp"
#include "stream/pipeline.hpp"
#include "volume/access.hpp"

#include <algorithm>

namespace cubrick {
namespace {

using namespace rendering;

void validate_transfer(const std::vector<TransferStop>& transfer) {
  if (transfer.size() < 2 || transfer.size() > RenderOptions::kMostStops) {
    fail<InvalidArgument>("a transfer function cannot have {} stops: it takes 2 to {}", transfer.size(),
                          RenderOptions::kMostStops);
  }
  double previous = transfer.front().value;
  for (const TransferStop& stop : transfer) {
    const bool is_valid = stop.value >= previous && stop.opacity >= 0 && stop.opacity <= 1;
    if (!is_valid || !std::isnormal(transfer.back().value - transfer.front().value)) {
      fail<InvalidArgument>("a transfer function cannot have opacity {} at {}: its values must be finite and rise, and "
                            "its opacities lie from 0 to 1",
                            stop.opacity, stop.value);
    }
    previous = stop.value;
  }
}

std::uint64_t pixels_of(const RenderOptions& options) { return std::uint64_t{1} * options.width * options.height; }

Image render_slabs(const Context& context, const VolumeSource& source, RenderOptions options, const Monitor& monitor) {
  const VolumeInfo& info = source.info();
  RayJob job;
  stream::Stage stage{.overlap = 3, .in_place = is_resident(source, context.device())};
  const std::int64_t most_layers = INT32_MAX / cubes_in(info.size).y * kCubeEdge; // Rays count rows of cubes in an int.
  stage.most_layers = stage.in_place ? std::min(info.size.z, most_layers) : 0;
  stage.carve = [&](const stream::SlabShape& shape, Carver& carver) {
    job.cubes = carver.take<ToneRange>(product(cubes_in({info.size.x, info.size.y, shape.layers})));
    job.earlier = carver.take<Gathered>(pixels_of(options));
  };
  stream::Pipeline pipeline(context, source, stage);
  const bool needs_survey = !options.window && options.transfer.empty();
  stream::require_budget(context, pipeline.needs(),
                         std::max(pixels_of(options) * sizeof(Rgb), needs_survey ? kSurveyBytes : 0), "a picture");

  if (needs_survey) {
    options.window = volume_window(context, source, options.mode, {.stop = monitor.stop});
  }
  const Scene scene(info, options);
  Image image{options.width, options.height, Buffer<Rgb>(context, pixels_of(options))};
  job.pixels = image.pixels.data();
  const auto cast_through = [&](const stream::Slab& slab, stream::Outbox&) {
    job.slab = slab.view;
    job.first_layer = slab.layers.first;
    job.owned = slab.owned;
    cast_rays(context, scene, job);
  };
  pipeline.run(cast_through, monitor);
  return image;
}

} // namespace

void RenderOptions::validate() const {
  if (width < 1 || height < 1 || width > kLongestSide || height > kLongestSide) {
    fail<InvalidArgument>("a picture cannot be {}x{}: each side has 1 to {} pixels", width, height, kLongestSide);
  }
  const bool zoom_is_valid = zoom >= 1e-3 && zoom <= 1e6;
  if (!std::isfinite(azimuth) || !std::isfinite(elevation) || !zoom_is_valid) {
    fail<InvalidArgument>("cannot look from azimuth {} and elevation {} with zoom {}: the angles must be finite, and "
                          "the zoom from 0.001 to 1e6",
                          azimuth, elevation, zoom);
  }
  if (window) {
    rendering::validate(*window);
  }
  if (!transfer.empty()) {
    if (window || mode != RenderMode::shaded) {
      fail<InvalidArgument>("a transfer function goes with neither a window nor maximum intensity: leave one out");
    }
    validate_transfer(transfer);
  }
}

Image render(const Context& context, const VolumeSource& source, const RenderOptions& options, const Monitor& monitor) {
  validate(source);
  options.validate();
  const bool is_read_twice = !options.window && options.transfer.empty() && !is_resident(source, context.device());
  const std::uint64_t bytes = source.info().bytes() + pixels_of(options) * (sizeof(Rgb) + sizeof(Gathered));
  if (is_read_twice && bytes <= context.budget_left() / 2) {
    try {
      return render_slabs(context, Volume(context, source, monitor).view(), options, {.stop = monitor.stop});
    } catch (const OutOfMemory&) { // NOLINT(bugprone-empty-catch): slabs take less
    }
  }
  return render_slabs(context, source, options, monitor);
}

} // namespace cubrick
