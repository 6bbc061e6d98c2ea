#include "io/data_files.hpp"
#include "io/header_fields.hpp"
#include "io/units.hpp"
#include "io/volume_file.hpp"

#include <array>

namespace cubrick::io {
namespace {

/// The header ends with its ElementDataFile line.
HeaderFields read_fields(TextReader& text) {
  HeaderFields fields;
  while (!fields.find({"ElementDataFile"})) {
    const std::optional<std::string> line = text.line();
    if (!line) {
      throw FileError("it is truncated or no MetaImage: its header has no ElementDataFile line");
    }
    if (const std::string_view content = trimmed(*line); !content.empty() && content.find_first_of("#/") != 0) {
      const std::size_t mark = content.find_first_of("=:");
      if (mark == std::string_view::npos) {
        fail<FileError>("it is truncated or no MetaImage: '{:.40}' is no field, such as 'NDims = 3'", content);
      }
      fields.add(content.substr(0, mark), content.substr(mark + 1));
    }
  }
  return fields;
}

bool flag(const HeaderFields& fields, std::initializer_list<std::string_view> names, bool otherwise) {
  const auto value = fields.find(names);
  return value ? value->find_first_of("Tt1") == 0 : otherwise;
}

ArrayLayout array_of(const HeaderFields& fields) {
  constexpr std::array<std::string_view, 10> spellings{
      "met_char",           "met_uchar", "met_short",  "met_ushort",    "met_int,met_long",
      "met_uint,met_ulong", "met_float", "met_double", "met_long_long", "met_ulong_long"};
  constexpr std::string_view of_channels = "_ARRAY";
  std::string_view type = fields.required("ElementType");
  type.remove_suffix(type.ends_with(of_channels) ? of_channels.size() : 0);
  ArrayLayout layout{.axes = {{fields.number<std::int64_t>("ElementNumberOfChannels", 1), "channels"}},
                     .type = stored_type_spelled(type, spellings),
                     .files = {}};
  for (const std::int64_t size :
       parse_numbers<std::int64_t>(fields.required("DimSize"), axis_count(fields, "NDims"), "DimSize")) {
    layout.axes.push_back({size, layout.axes.size() > 3 ? "time points" : ""});
  }
  return layout;
}

VolumeInfo describe(const HeaderFields& fields) {
  const std::size_t axes = axis_count(fields, "NDims");
  VolumeInfo info;
  info.space = Space::lps;
  unify_units({fields.find({"DistanceUnits"}).value_or(""), "", ""}, info);
  info.slope = fields.number("ElementToIntensityFunctionSlope", 1.0);
  info.intercept = fields.number("ElementToIntensityFunctionOffset", 0.0);

  const auto numbers = [&](std::initializer_list<std::string_view> names, std::size_t count) {
    const auto text = fields.find(names);
    return text ? parse_numbers<double>(*text, count, *names.begin()) : std::vector<double>();
  };
  const auto spacing = numbers({"ElementSpacing", "ElementSize"}, axes);
  const auto origin = numbers({"Offset", "Origin", "Position"}, axes);
  const auto directions = numbers({"TransformMatrix", "Rotation", "Orientation"}, axes * axes); // Axis after axis.
  const std::size_t spatial = std::min<std::size_t>(axes, 3);
  for (std::size_t row = 0; row < spatial; ++row) {
    std::array<double, 4>& entries = info.index_to_world.rows[row];
    for (std::size_t axis = 0; axis < spatial; ++axis) {
      entries[axis] = directions.empty() ? entries[axis] : directions[axis * axes + row];
      entries[axis] *= spacing.empty() ? 1 : spacing[axis];
    }
    entries[3] = origin.empty() ? 0 : origin[row];
  }
  return info;
}

} // namespace

std::unique_ptr<VolumeFile> open_metaimage(const std::filesystem::path& path, Frame frame) {
  TextReader text(open_bytes(path));
  const HeaderFields fields = read_fields(text);
  const std::string_view data_file = fields.required("ElementDataFile");
  ArrayLayout layout = array_of(fields);
  const bool attached = lowercase(data_file) == "local";
  layout.files = attached ? std::vector{path} : data_files(data_file, text, path.parent_path());
  layout.offset = attached ? text.position() : 0;
  layout.as_text = !flag(fields, {"BinaryData"}, true);
  layout.compression = flag(fields, {"CompressedData"}, false) ? Compression::deflate : Compression::none;
  if (flag(fields, {"BinaryDataByteOrderMSB", "ElementByteOrderMSB"}, false)) {
    layout.byte_order = std::endian::big;
  }
  if (const auto header_bytes = fields.number<std::int64_t>("HeaderSize", 0); header_bytes > 0) {
    layout.offset = header_bytes;
  } else if (header_bytes == ArrayLayout::kAtEnd && !layout.as_text) {
    layout.skip = ArrayLayout::kAtEnd;
  } else if (header_bytes < 0) {
    fail<FileError>("its HeaderSize, {}, is invalid: it must be 0 or more, or -1 for binary data", header_bytes);
  }
  return open_array(describe(fields), layout, frame);
}

} // namespace cubrick::io
