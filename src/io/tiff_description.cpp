#include "io/tiff_description.hpp"

#include "io/header_fields.hpp"
#include "io/units.hpp"
#include "io/volume_file.hpp"

namespace cubrick::io {
namespace {

/// tifffile calls the first axis of a bare 3D array channels, unless it is told otherwise.
constexpr std::string_view kChannels = "channels (if they are slices, save it with the axes ZYX)";

Affine spacing_in_one_unit(const Vec3d& steps, const Vec3<std::string_view>& units) {
  const Vec3d factors = to_unit_of_x(units);
  return Affine::scaling({steps.x, steps.y * factors.y, steps.z * factors.z});
}

void apply_imagej(std::string_view description, const Vec3d& pixel_size, VolumeInfo& info) {
  HeaderFields fields;
  for (const std::string_view line : split(description, "\n")) {
    fields.add(line.substr(0, line.find('=')), line.substr(line.find('=') + 1));
  }
  require_single(fields.number<std::int64_t>("channels", 1), kChannels);
  require_single(fields.number<std::int64_t>("frames", 1), "time points");
  info.size.z = fields.number<std::int64_t>("images", info.size.z);
  const auto unit = [&](std::string_view name) { return fields.find({name}).value_or(""); };
  info.index_to_world = spacing_in_one_unit({pixel_size.x, pixel_size.y, fields.number("spacing", 1.0)},
                                            {unit("unit"), unit("yunit"), unit("zunit")});
  if (fields.number("cf", -1) == 0) { // A straight-line calibration, as for signed 16-bit images.
    info.intercept = fields.number("c0", 0.0);
    info.slope = fields.number("c1", 1.0);
  }
}

void apply_ome(std::string_view description, VolumeInfo& info) {
  const auto attribute = [&](const std::string& name, std::string_view otherwise) {
    const std::size_t start = description.find(' ' + name + '=');
    const auto quoted = split(start == std::string_view::npos ? "" : description.substr(start, 80), "\"'");
    return quoted.size() < 2 ? otherwise : quoted[1];
  };
  const auto count = [&](const char* name) { return parse_number<std::int64_t>(attribute(name, "1"), name); };
  const auto step = [&](const char* name) { return parse_number<double>(attribute(name, "1"), name); };
  const auto unit = [&](const std::string& name) {
    return attribute(name + "Unit", attribute(name, "").empty() ? "" : "um");
  };
  require_single(count("SizeC"), kChannels);
  require_single(count("SizeT"), "time points");
  info.size.z = count("SizeZ");
  info.index_to_world = spacing_in_one_unit({step("PhysicalSizeX"), step("PhysicalSizeY"), step("PhysicalSizeZ")},
                                            {unit("PhysicalSizeX"), unit("PhysicalSizeY"), unit("PhysicalSizeZ")});
}

/// The shape of the saved array, slowest axis first. Written a page at a time, it is that of a page.
void apply_shape(std::string_view list, VolumeInfo& info) {
  std::vector<std::int64_t> lengths;
  for (const std::string_view length : split(list.substr(0, list.find_first_of("])")), ", ")) {
    lengths.push_back(parse_number<std::int64_t>(length, "shape"));
  }
  std::erase(lengths, 1);
  if (lengths.size() > 3) {
    fail<FileError>(
        "it holds an array with {} axes, and only a single volume of scalars can be read: save one on its own",
        lengths.size());
  }
  info.size.z = lengths.size() == 3 ? lengths.front() : info.size.z;
}

} // namespace

void apply_tiff_description(std::string_view description, const Vec3d& pixel_size, VolumeInfo& info) {
  if (description.starts_with("ImageJ=")) {
    apply_imagej(description, pixel_size, info);
  } else if (description.contains("<OME")) {
    apply_ome(description, info);
  }
  for (const std::string_view key : {"\"shape\": [", "shape=("}) {
    if (const std::size_t start = description.find(key); start != std::string_view::npos) {
      apply_shape(description.substr(start + key.size()), info);
    }
  }
}

} // namespace cubrick::io
