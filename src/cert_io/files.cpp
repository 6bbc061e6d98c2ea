#include "cert/body.hpp"
#include "cert/contents.hpp"
#include "cert_io/formats.hpp"
#include "io/byte_source.hpp"
#include "io/naming.hpp"
#include "io/npy.hpp"
#include "io/output_file.hpp"

namespace cubrick {
namespace {

using namespace io;

std::string contents_of(const std::filesystem::path& path) {
  const std::unique_ptr<ByteSource> source = open_bytes(path);
  std::string bytes(source->most_bytes_left(), '\0');
  bytes.resize(source->read(std::as_writable_bytes(std::span(bytes))));
  if (bytes.empty()) {
    throw FileError("it is empty");
  }
  return bytes;
}

bool is_yaml(const std::filesystem::path& path) { return has_extension(path.native(), {".yaml", ".yml"}); }
bool is_table(const std::filesystem::path& path) {
  return has_extension(path.native(), {".csv", ".tsv", ".txt", ".xyz", ".npy"});
}

std::vector<double> read_table(const std::filesystem::path& path, const Columns& groups) {
  return naming(path, [&] {
    return has_extension(path.native(), {".npy"})
               ? parse_npy_table(contents_of(path), std::ranges::distance(groups | std::views::join))
               : parse_table(contents_of(path), groups);
  });
}

std::string axes_of(int dimension) {
  cert::validate_dimension(dimension);
  return dimension <= 3 ? std::string("xyz", dimension) : std::string(dimension, '?');
}

template <class Row> std::vector<Row> rows_of(const std::vector<double>& numbers) {
  std::vector<Row> rows(numbers.size() * sizeof(double) / sizeof(Row));
  std::ranges::copy(std::as_bytes(std::span(numbers)), std::as_writable_bytes(std::span(rows)).begin());
  return rows;
}

/// A hull is larger than a part that is not convex, which is safe for an obstacle but not for free space.
Region region_of(const ObjPart& part, std::size_t index) {
  if (part.surface.empty()) {
    fail<FileError>("part {} has no face, which a region needs", index);
  }
  std::vector<double> generators;
  Vec3d centre{};
  for (const Vec3d& vertex : part.hull.vertices) {
    generators.append_range(std::array{1.0, vertex.x, vertex.y, vertex.z});
    centre = centre + vertex * (1.0 / static_cast<double>(part.hull.vertices.size()));
  }
  const Region hull = hull_of(generators, 3);
  const CertSet set(Context(Device::cpu()), {&hull, 1});
  const auto deepest = [&](std::span<const Vec3d> points) {
    const Items<const double> numbers(reinterpret_cast<const double*>(points.data()), 3 * points.size());
    return std::ranges::max(set.locate(numbers), {}, &Location::margin).margin;
  };
  if (const double dent = deepest(part.surface); dent > deepest({&centre, 1}) / 2) {
    fail<FileError>("part {} is not convex, which a region must be: a face lies {:.3g} within its hull", index, dent);
  }
  return hull;
}

/// Sensors save a ray that hit nothing as NaN.
std::vector<Vec3d> read_cloud(const std::filesystem::path& path) {
  const std::vector<Vec3d> rows = read_seeds(path);
  return naming(path, [&] {
    std::vector<Vec3d> points;
    for (const auto& [index, row] : std::views::enumerate(rows)) {
      if (!std::isnan(row.x) || !std::isnan(row.y) || !std::isnan(row.z)) {
        cert::validate_shape({&row, 1}, 0, "point", index);
        points.push_back(row);
      }
    }
    return points.empty() ? throw FileError("it has no point") : points;
  });
}

} // namespace

std::vector<Region> read_regions(const std::filesystem::path& path) {
  return naming(path, [&]() -> std::vector<Region> {
    if (is_yaml(path)) {
      return parse_region_yaml(contents_of(path));
    }
    if (has_extension(path.native(), {".ine", ".ext"})) {
      return {parse_cdd(contents_of(path), has_extension(path.native(), {".ext"}))};
    }
    if (has_extension(path.native(), {".obj"})) {
      return {std::from_range,
              std::views::zip_transform(region_of, parse_obj(contents_of(path)), std::views::iota(0UZ))};
    }
    throw FileError("its extension is none of .yaml, .yml, .ine, .ext and .obj");
  });
}

void require_region_file_name(const std::filesystem::path& path) {
  if (!is_yaml(path)) {
    fail<InvalidArgument>("cannot write regions to '{}': give a .yaml or .yml file", path.string());
  }
}

void write_regions(const std::filesystem::path& path, std::span<const Region> regions) {
  require_region_file_name(path);
  const std::string text = format_region_yaml(regions);
  OutputFile file(path);
  file.write(std::as_bytes(std::span(text)));
  file.commit();
}

std::vector<Convex> read_parts(const std::filesystem::path& path) {
  return naming(path, [&] {
    if (!has_extension(path.native(), {".obj"})) {
      throw FileError("its extension is not .obj");
    }
    return std::vector<Convex>(std::from_range, parse_obj(contents_of(path)) | std::views::transform(&ObjPart::hull));
  });
}

bool is_scene_file(const std::filesystem::path& path) {
  if (has_extension(path.native(), {".npy"})) {
    const std::vector<std::int64_t> shape = naming(path, [&] { return read_npy_header(path).shape; });
    return shape.size() < 3 || shape.back() == 3;
  }
  return is_yaml(path) || is_table(path) || has_extension(path.native(), {".obj"});
}

Scene read_scene(const std::filesystem::path& path) {
  if (is_table(path)) {
    return {.points = read_cloud(path)};
  }
  if (has_extension(path.native(), {".obj"})) {
    return {.parts = read_parts(path)};
  }
  return naming(path, [&] {
    return is_yaml(path)
               ? parse_scene_yaml(contents_of(path))
               : throw FileError("its extension is none of .obj, .yaml, .yml, .csv, .tsv, .txt, .xyz and .npy");
  });
}

std::vector<double> read_points(const std::filesystem::path& path, int dimension) {
  return read_table(path, {axes_of(dimension)});
}

std::vector<double> read_segments(const std::filesystem::path& path, int dimension) {
  return read_table(path, {axes_of(dimension), axes_of(dimension)});
}

std::vector<Vec3d> read_seeds(const std::filesystem::path& path) { return rows_of<Vec3d>(read_points(path)); }

std::vector<Motion> read_motions(const std::filesystem::path& path) {
  return rows_of<Motion>(read_table(path, {"xyz", "xyzw", "xyz", "xyzw"}));
}

} // namespace cubrick
