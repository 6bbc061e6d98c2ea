// The commands that write a file, once or for each version of a live volume.

#include "cli/interruption.hpp"
#include "cli/progress_bar.hpp"
#include "cli/result.hpp"
#include "cli/source.hpp"
#include "render/draw_slice.hpp"
#include "sample/sampler.hpp"

#include <cubrick/io.hpp>
#include <cubrick/sample.hpp>
#include <cubrick/timer.hpp>

#include <algorithm>

namespace cubrick::cli {
namespace {

using Write = std::function<Outcome(const Source& source, const Monitor& monitor)>;

void write_each_version(const Arguments& arguments, Source& source, std::string_view label, const Write& write) {
  require_other_output(arguments);
  const Interruption interruption;
  try {
    do {
      Outcome outcome = [&] {
        ProgressBar bar(label);
        return write(source, {std::ref(bar), interruption.token()});
      }();
      if (const std::optional<Lease>& lease = source.lease()) {
        outcome.json["version"] = lease->version();
        outcome.text.insert(0, arguments.follow ? fmt::format("version {}: ", lease->version()) : "");
      }
      print_outcome(arguments, outcome);
    } while (arguments.follow && source.advance(interruption.token()));
  } catch (const Cancelled&) {
    if (!arguments.follow) { // Otherwise that is the usual way to end.
      throw;
    }
  } catch (const PublisherGone& end) {
    fmt::print(stderr, "cubrick: {}\n", end.what());
  }
}

std::string explain_changes(const VolumeInfo& given, const VolumeInfo& saved, VolumeFormat format) {
  if (format == VolumeFormat::npy && saved.index_to_world != given.index_to_world) {
    return "a NumPy array has no spacing, origin or direction: to keep them, save NIfTI or NRRD";
  }
  return given.space == Space::none && saved.space != Space::none
             ? "the volume names no anatomical space, so NIfTI's readers will take its coordinates as RAS"
             : "";
}

Outcome picture_outcome(const Source& source, std::int64_t width, std::int64_t height, std::string_view what) {
  const std::string device = to_string(source.context().device());
  return {{{"width", width}, {"height", height}, {"device", device}},
          fmt::format("{}x{} {} on {}", width, height, what, device),
          ""};
}

/// A budget that could not also draw the slice is refused before the source is read.
Volume take_slice(const Source& source, const SliceArguments& wanted, bool is_drawn, const Monitor& monitor) {
  const VolumeInfo& info = source.volume().info();
  const auto require_room = [&](const VolumeInfo& result, Cut cut) {
    require_room_to_slice(source.context(), source.volume(), result, cut,
                          is_drawn ? bytes_to_draw(result, wanted.axis) : 0);
  };
  if (!wanted.normal) {
    const std::int64_t index = wanted.index.value_or(info.size[std::to_underlying(wanted.axis)] / 2);
    require_room(info.cropped(slice_box(info, wanted.axis, index)), Cut::along_axis);
    return slice(source.context(), source.volume(), wanted.axis, index, monitor);
  }
  const Vec3d centre = info.index_to_world.apply((info.size.as<double>() - Vec3d{1, 1, 1}) * 0.5);
  const Plane plane = Plane::through(info, wanted.point.value_or(centre), *wanted.normal);
  require_room(slice_info(info, plane), Cut::oblique);
  return slice(source.context(), source.volume(), plane, wanted.interpolation, monitor);
}

} // namespace

void run_convert(const Arguments& arguments) {
  Source opened(arguments, Effort::to_scan);
  write_each_version(arguments, opened, "converting", [&](const Source& source, const Monitor& monitor) -> Outcome {
    const VolumeInfo saved = write_volume(source.context(), source.volume(), arguments.output, monitor);
    const auto [x, y, z] = saved.size;
    return {{{"size", {x, y, z}},
             {"dtype", to_string(saved.type)},
             {"space", to_string(saved.space)},
             {"unit", to_string(saved.unit)}},
            fmt::format("{}x{}x{} {} voxels", x, y, z, to_string(saved.type)),
            explain_changes(source.volume().info(), saved, volume_format_of(arguments.output))};
  });
}

void run_mesh(const Arguments& arguments) {
  double opening = 0;
  Source opened = [&] {
    const ScopedTimer timer(opening);
    return Source(arguments, Effort::to_mesh);
  }();
  write_each_version(arguments, opened, "meshing", [&](const Source& source, const Monitor& monitor) -> Outcome {
    const Context& context = source.context();
    SurfaceReport report =
        write_isosurface(context, source.volume(), arguments.level, arguments.output, arguments.surface, monitor);
    report.stream.read_seconds += std::exchange(opening, 0);
    return mesh_outcome(report, context, source.volume().info(), arguments.level,
                        [&] { return value_range(context, source.volume(), monitor); });
  });
}

void run_slice(const Arguments& arguments) {
  Source opened(arguments, Effort::to_scan);
  write_each_version(arguments, opened, "slicing", [&](const Source& source, const Monitor& monitor) {
    const bool is_drawn = has_extension(arguments.output, {".png"});
    const Volume values = take_slice(source, arguments.slice, is_drawn, monitor);
    if (is_drawn) {
      const Image image = draw_slice(source.context(), values.view(), arguments.picture.window, arguments.slice.axis);
      write_png(arguments.output, image);
      return picture_outcome(source, image.width, image.height, "pixels");
    }
    const auto [rows, columns] = write_npy(arguments.output, source.context(), values.view(), arguments.slice.axis);
    return picture_outcome(source, columns, rows, "values");
  });
}

void run_render(const Arguments& arguments) {
  Source opened(arguments, [&](const VolumeInfo& volume) { return Effort::to_render(volume, arguments.picture); });
  write_each_version(arguments, opened, "rendering", [&](const Source& source, const Monitor& monitor) {
    const Image image = render(source.context(), source.volume(), arguments.picture, monitor);
    write_png(arguments.output, image);
    return picture_outcome(source, image.width, image.height, "pixels");
  });
}

} // namespace cubrick::cli
