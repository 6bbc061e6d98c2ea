#include "core/vectors.hpp"
#include "io/data_files.hpp"
#include "io/header_fields.hpp"
#include "io/units.hpp"
#include "io/volume_file.hpp"

#include <array>
#include <cmath>

// Follows the format's definition at https://teem.sourceforge.net/nrrd/format.html.
namespace cubrick::io {
namespace {

HeaderFields read_header(TextReader& text) {
  if (!text.line().value_or("").starts_with("NRRD000")) {
    throw FileError("it does not start with a NRRD header");
  }
  HeaderFields fields;
  for (auto line = text.line(); line && !trimmed(*line).empty(); line = text.line()) {
    const std::size_t colon = line->find(':');
    if (line->starts_with('#') || (colon != std::string::npos && line->substr(colon).starts_with(":="))) {
      continue; // A comment, or a key and value of the writer's own.
    }
    if (colon == std::string::npos) {
      throw FileError(
          "its header has a line that is no field: it is truncated, or lacks the blank line before the data");
    }
    fields.add(line->substr(0, colon), line->substr(colon + 1));
    if (announces_list(fields.find({"data file"}).value_or(""))) {
      break;
    }
  }
  return fields;
}

StoredType stored_type(std::string_view name) {
  constexpr std::array<std::string_view, 10> spellings{
      "signed char,int8_t",
      "uchar,unsigned char,uint8_t",
      "short,short int,signed short,signed short int,int16_t",
      "ushort,unsigned short,unsigned short int,uint16_t",
      "int,signed int,int32_t",
      "uint,unsigned int,uint32_t",
      "float",
      "double",
      "longlong,long long,long long int,signed long long,signed long long int,int64_t",
      "ulonglong,unsigned long long,unsigned long long int,uint64_t"};
  return stored_type_spelled(name, spellings);
}

Space space_of(const HeaderFields& fields) {
  const std::string name = lowercase(fields.find({"space"}).value_or(""));
  const auto is = [&](const char* letters, const char* words) {
    return name.starts_with(letters) || name.starts_with(words);
  };
  if (is("ras", "right-anterior-superior")) {
    return Space::ras;
  }
  if (is("las", "left-anterior-superior")) {
    return Space::las;
  }
  return is("lps", "left-posterior-superior") ? Space::lps : Space::none;
}

/// Parses a list such as "none (1, 0,0) (0,1,0)". A fourth component, time, is dropped.
std::vector<std::optional<Vec3d>> parse_vectors(std::string_view text, std::size_t count, std::string_view field) {
  std::vector<std::optional<Vec3d>> vectors;
  for (text = trimmed(text); !text.empty(); text = trimmed(text)) {
    if (lowercase(text.substr(0, 4)) == "none") {
      vectors.emplace_back();
      text.remove_prefix(4);
      continue;
    }
    const std::size_t close = text.find(')');
    const auto components = static_cast<std::size_t>(std::ranges::count(text.substr(0, close), ',')) + 1;
    if (text.front() != '(' || close == std::string_view::npos || components > 4) {
      fail<FileError>("its {} is not a list of vectors such as (1,0,0)", field);
    }
    std::vector<double> numbers = parse_numbers<double>(text.substr(1, close - 1), components, field, ", \t");
    numbers.resize(3);
    vectors.emplace_back(Vec3d{numbers[0], numbers[1], numbers[2]});
    text.remove_prefix(close + 1);
  }
  if (vectors.size() != count) {
    fail<FileError>("its {} has {} vectors where {} are due", field, vectors.size(), count);
  }
  return vectors;
}

/// A field with one word for each axis, in lower case.
std::vector<std::string> axis_words(std::optional<std::string_view> text, std::size_t axes, const char* otherwise) {
  std::vector<std::string> words;
  std::ranges::transform(split(text.value_or("")), std::back_inserter(words), lowercase);
  words.resize(axes, otherwise);
  return words;
}

/// Gives a line or an image the missing axes, of unit length and at right angles.
void complete_axes(Affine& matrix, int given) {
  if (given == 1) {
    const Vec3d along = matrix.column(0);
    matrix.set_column(1, along.x == 0 && along.y == 0 ? Vec3d{1, 0, 0} : normalized(cross({0, 0, 1}, along)));
  }
  if (given == 1 || given == 2) {
    matrix.set_column(2, normalized(cross(matrix.column(0), matrix.column(1))));
  }
}

/// `field` has a quoted unit for each axis, of which `chosen` are the matrix's rows.
void apply_units(std::string_view field, const std::array<std::size_t, 3>& chosen, VolumeInfo& info) {
  std::vector<std::string_view> units;
  for (std::size_t open = field.find('"'); open != std::string_view::npos;) {
    const std::size_t close = std::min(field.find('"', open + 1), field.size());
    units.push_back(field.substr(open + 1, close - open - 1));
    open = field.find('"', close + 1);
  }
  const auto unit = [&](int row) { return chosen[row] < units.size() ? units[chosen[row]] : ""; };
  unify_units({unit(0), unit(1), unit(2)}, info);
}

/// Also gives the axes to the layout.
VolumeInfo describe(const HeaderFields& fields, ArrayLayout& layout) {
  const std::size_t axes = axis_count(fields, "dimension");
  const auto sizes = parse_numbers<std::int64_t>(fields.required("sizes"), axes, "sizes field");
  const auto kinds = axis_words(fields.find({"kinds"}), axes, "domain");
  const auto centers = axis_words(fields.find({"centers", "centerings"}), axes, "cell");
  const auto axis_numbers = [&](const char* field) {
    const auto text = fields.find({field});
    return text ? parse_numbers<double>(*text, axes, field) : std::vector<double>(axes, NAN);
  };
  const std::vector<double> spacings = axis_numbers("spacings");
  const std::vector<double> mins = axis_numbers("axis mins");
  const std::vector<double> maxs = axis_numbers("axis maxs");
  const auto direction_text = fields.find({"space directions"});
  const auto directions = parse_vectors(direction_text.value_or(""), direction_text ? axes : 0, "space directions");

  VolumeInfo info;
  info.space = space_of(fields);
  const bool spacings_mark_space =
      axes > 3 && std::ranges::count_if(spacings, [](double step) { return !std::isnan(step); }) == 3;
  std::array<std::size_t, 3> spatial_axes{axes, axes, axes};
  int spatial = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const bool is_plain = std::ranges::contains(split("domain space ??? none"), kinds[axis]);
    const bool is_spatial = direction_text
                                ? directions[axis].value_or(Vec3d{}) != Vec3d{} || (directions[axis] && axes <= 3)
                                : is_plain && !(spacings_mark_space && std::isnan(spacings[axis]));
    if (spatial == 3 || !is_spatial) {
      layout.axes.push_back({sizes[axis], kinds[axis] == "time" ? "time points" : "frames or channels"});
      continue;
    }
    layout.axes.push_back({sizes[axis]});
    if (direction_text) {
      info.index_to_world.set_column(spatial, directions[axis].value_or(Vec3d{}));
    } else {
      const bool on_nodes = centers[axis] == "node";
      const double from_extent = (maxs[axis] - mins[axis]) / (static_cast<double>(sizes[axis]) - (on_nodes ? 1 : 0));
      const double given = std::isnan(spacings[axis]) ? from_extent : spacings[axis];
      const double step = std::isfinite(given) ? given : 1;
      info.index_to_world.rows[spatial][spatial] = step;
      info.index_to_world.rows[spatial][3] = std::isnan(mins[axis]) ? 0 : mins[axis] + (on_nodes ? 0 : step / 2);
    }
    spatial_axes[spatial++] = axis;
  }
  if (direction_text) {
    complete_axes(info.index_to_world, spatial);
  }
  if (const auto origin = fields.find({"space origin"})) {
    info.index_to_world.set_column(3, parse_vectors(*origin, 1, "space origin").front().value_or(Vec3d{}));
  }
  apply_units(fields.find({direction_text ? "space units" : "units"}).value_or(""),
              direction_text ? std::array<std::size_t, 3>{0, 1, 2} : spatial_axes, info);
  return info;
}

void set_encoding(const HeaderFields& fields, ArrayLayout& layout) {
  const std::string encoding = lowercase(fields.required("encoding"));
  if (encoding == "gzip" || encoding == "gz") {
    layout.compression = Compression::deflate;
  } else if (encoding == "bzip2" || encoding == "bz2") {
    layout.compression = Compression::bzip2;
  } else if (encoding == "ascii" || encoding == "text" || encoding == "txt") {
    layout.as_text = true;
  } else if (encoding != "raw") {
    fail<FileError>("its encoding, '{:.40}', is not supported: use raw, gzip, bzip2 or ascii", encoding);
  }
  if (!layout.as_text && stored_bytes(layout.type) > 1) {
    const std::string order = lowercase(fields.required("endian"));
    if (order != "little" && order != "big") {
      fail<FileError>("its endian, '{:.40}', is neither little nor big", order);
    }
    layout.byte_order = order == "big" ? std::endian::big : std::endian::little;
  }
}

void locate_data(const HeaderFields& fields, const std::filesystem::path& path, TextReader& rest, ArrayLayout& layout) {
  const auto names = fields.find({"data file"});
  layout.files = names ? data_files(*names, rest, path.parent_path()) : std::vector{path};
  layout.offset = names ? 0 : rest.position();
  layout.skipped_lines = fields.number<std::uint32_t>("line skip", 0);
  layout.skip = fields.number<std::int64_t>("byte skip", 0);
  if (layout.skip < (layout.as_text ? 0 : ArrayLayout::kAtEnd)) {
    fail<FileError>("its byte skip, {}, is invalid: it must be 0 or more, or -1 for binary data", layout.skip);
  }
}

} // namespace

std::unique_ptr<VolumeFile> open_nrrd(const std::filesystem::path& path, Frame frame) {
  TextReader text(open_bytes(path));
  const HeaderFields fields = read_header(text);
  ArrayLayout layout;
  layout.type = stored_type(fields.required("type"));
  const VolumeInfo info = describe(fields, layout);
  set_encoding(fields, layout);
  locate_data(fields, path, text, layout);
  return open_array(info, layout, frame);
}

} // namespace cubrick::io
