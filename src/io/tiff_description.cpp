#include "io/tiff_description.hpp"

#include "io/header_fields.hpp"
#include "io/units.hpp"

namespace cubrick::io {
namespace {

FileAxes imagej_axes(const HeaderFields& fields) {
  FileAxes axes{{fields.number<std::int64_t>("channels", 1), "channels"},
                {fields.number<std::int64_t>("slices", 1)},
                {fields.number<std::int64_t>("frames", 1), "time points"}};
  if (fields.find({"order"}).value_or("czt") != "czt") {
    throw FileError("its planes are not in ImageJ's order: save it from ImageJ");
  }
  const std::int64_t named = count_numbers(axes);
  const auto images = fields.number<std::int64_t>("images", named);
  if (!fields.find({"slices"}) && images % named == 0) {
    axes[1].length = images / named;
  } else if (images != named) {
    fail<FileError>("its description lists {} images, but its channels, slices and frames make {}", images, named);
  }
  return images == 1 ? FileAxes() : axes;
}

void apply_imagej(std::string_view description, const FirstPage& page, TiffSeries& series) {
  HeaderFields fields;
  for (const std::string_view line : split(description, "\n")) {
    fields.add(line.substr(0, line.find('=')), line.substr(line.find('=') + 1));
  }
  series.axes = imagej_axes(fields);
  series.may_be_contiguous = true;
  const Vec3d step{page.pixel_size.x, page.pixel_size.y, fields.number("spacing", 1.0)};
  // The origin is the pixel that lies at zero.
  series.info.index_to_world =
      Affine::scaling(step, {0 - step.x * fields.number("xorigin", 0.0), 0 - step.y * fields.number("yorigin", 0.0),
                             0 - step.z * fields.number("zorigin", 0.0)});
  const auto unit = [&](std::string_view name) { return fields.find({name}).value_or(""); };
  unify_units({unit("unit"), unit("yunit"), unit("zunit")}, series.info);
  if (fields.number("cf", -1) == 0) { // A straight-line calibration, as for signed 16-bit images.
    series.info.intercept = fields.number("c0", 0.0);
    series.info.slope = fields.number("c1", 1.0);
  }
}

/// The text from after `start` to one of the `ends`.
std::string_view between(std::string_view text, std::string_view start, std::string_view ends) {
  const std::size_t at = text.find(start);
  text = at == std::string_view::npos ? "" : text.substr(at + start.size());
  return text.substr(0, text.find_first_of(ends));
}

/// `shape` is that of the saved array, slowest axis first, and `letters` may name its axes.
FileAxes shaped_axes(std::string_view shape, std::string_view letters, const FirstPage& page) {
  FileAxes axes;
  for (const std::string_view length : split(shape.substr(0, 1024), ", ")) {
    const char letter = axes.size() < letters.size() ? letters[axes.size()] : '?';
    const std::string_view usual = letter == 'T' ? "time points" : "volumes";
    axes.push_back({parse_number<std::int64_t>(length, "shape"), letter == 'C' || letter == 'S' ? "channels" : usual});
    axes.back().counts = letter == 'Z' ? "" : axes.back().counts;
  }
  const std::int64_t numbers = count_numbers(axes);
  while (!axes.empty() && numbers / count_numbers(axes) / page.samples < page.pixels) {
    axes.pop_back(); // It lies within a page.
  }
  if (numbers / count_numbers(axes) / page.samples != page.pixels) {
    fail<FileError>("its description gives the shape ({:.60}), which its pages do not have", shape);
  }
  std::ranges::reverse(axes);
  std::erase_if(axes, [](const FileAxis& axis) { return axis.length == 1; });
  const auto unnamed = std::ranges::find(axes, "volumes", &FileAxis::counts);
  if (std::ranges::none_of(axes, &FileAxis::is_spatial) && unnamed != axes.end()) {
    unnamed->counts = "";
  }
  if (std::ranges::count_if(axes, &FileAxis::is_spatial) > 1) {
    throw FileError("its description names the axis Z twice");
  }
  return axes;
}

/// Unless it is told otherwise, tifffile calls the first axis of a bare 3D array channels.
void take_channels_for_slices(FileAxes& axes) {
  const auto channels = std::ranges::find(axes, "channels", &FileAxis::counts);
  if (channels == axes.end() || channels->length != count_numbers(axes)) {
    return;
  }
  if (channels->length > kMostColours) {
    axes = {{channels->length}};
  } else {
    channels->counts = "channels (if they are slices, save it with the axes ZYX)";
  }
}

std::vector<TiffSeries> parse_plain(std::string_view description, const FirstPage& page) {
  TiffSeries series;
  series.samples = page.samples;
  if (page.software == "InsightToolkit") { // Other programs fill these tags with a screen's resolution.
    constexpr double millimetres_in_an_inch = 25.4;
    series.info.index_to_world =
        Affine::scaling({millimetres_in_an_inch * page.pixel_size.x, millimetres_in_an_inch * page.pixel_size.y, 1});
  }
  if (description.starts_with("ImageJ=")) {
    apply_imagej(description, page, series);
  } else if (description.starts_with("shape=(")) {
    series.axes = shaped_axes(between(description, "(", ")"), "", page);
  } else if (description.contains("\"shape\": [")) {
    series.axes =
        shaped_axes(between(description, "\"shape\": [", "]"), between(description, R"("axes": ")", "\""), page);
    series.may_be_contiguous = description.contains("\"truncated\": true");
  }
  return {series};
}

} // namespace

bool is_ome(std::string_view description) {
  return trimmed(unmarked(description)).starts_with('<') &&
         (description.contains("<OME") || description.contains(":OME "));
}

bool is_known_description(std::string_view description) {
  return is_ome(description) || description.starts_with("ImageJ=") || description.starts_with("shape=(") ||
         description.contains("\"shape\": [");
}

std::vector<TiffSeries> parse_tiff_description(std::string_view description, const FirstPage& page) {
  std::vector<TiffSeries> all = is_ome(description) ? parse_ome(description, page) : parse_plain(description, page);
  if (page.software == "tifffile.py" && !description.contains("\"axes\"")) {
    take_channels_for_slices(all.front().axes);
  }
  return all;
}

} // namespace cubrick::io
