// The XML of OME-TIFF: an Image for each series, whose TiffData elements say where its planes are.

#include "io/text.hpp"
#include "io/tiff_description.hpp"
#include "io/units.hpp"

#include <pugixml.hpp>

namespace cubrick::io {
namespace {

/// Whatever their namespace's prefix.
std::vector<pugi::xml_node> children(const pugi::xml_node& parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node& child : parent.children()) {
    if (const std::string_view full = child.name(); full.substr(full.find(':') + 1) == name) {
      found.push_back(child);
    }
  }
  return found;
}

template <class T> T number(const pugi::xml_node& node, const std::string& name, T otherwise) {
  const pugi::xml_attribute attribute = node.attribute(name.c_str());
  return attribute.empty() ? otherwise : parse_number<T>(trimmed(attribute.value()), name);
}

std::int64_t index(const pugi::xml_node& node, const std::string& name, std::uint32_t otherwise) {
  return number(node, name, otherwise);
}

PlaneRun run_of(const pugi::xml_node& data, std::string_view letters, const FileAxes& axes, std::string_view own_uuid) {
  const std::int64_t count = data.attribute("IFD").empty() ? UINT32_MAX : 1;
  PlaneRun run{0, index(data, "PlaneCount", count), index(data, "IFD", 0), ""};
  for (const auto& [letter, axis] : std::views::zip(letters, axes) | std::views::reverse) {
    const std::int64_t first = index(data, std::string("First") + letter, 0);
    if (first >= axis.length) {
      fail<FileError>("its OME description has a plane at {} = {}, of {}", letter, first, axis.length);
    }
    run.first_plane = run.first_plane * axis.length + first;
  }
  for (const pugi::xml_node& uuid : children(data, "UUID")) {
    if (!own_uuid.empty() && trimmed(uuid.child_value()) != own_uuid) { // A file keeps its UUID if it is renamed.
      run.file = uuid.attribute("FileName").as_string("?");
    }
  }
  return run;
}

TiffSeries series_of(const pugi::xml_node& pixels, std::string_view own_uuid, const FirstPage& page) {
  TiffSeries series;
  const std::vector<pugi::xml_node> channels = children(pixels, "Channel");
  series.samples = std::max<std::int64_t>(
      index(channels.empty() ? pixels : channels.front(), "SamplesPerPixel", static_cast<std::uint32_t>(page.samples)),
      1);
  const std::string_view order = pixels.attribute("DimensionOrder").as_string("XYZCT");
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT"))) {
    fail<FileError>("its DimensionOrder, '{:.20}', is invalid", order);
  }
  const std::string_view letters = order.substr(2);
  for (const char letter : letters) {
    const std::int64_t length = index(pixels, std::string("Size") + letter, 1);
    series.axes.push_back(letter == 'C' ? FileAxis{std::max<std::int64_t>(length / series.samples, 1), "channels"}
                                        : FileAxis{length, letter == 'T' ? "time points" : ""});
  }
  count_numbers(series.axes);
  for (const pugi::xml_node& data : children(pixels, "TiffData")) {
    series.runs.push_back(run_of(data, letters, series.axes, own_uuid));
  }
  std::ranges::stable_sort(series.runs, {}, &PlaneRun::first_plane);

  const auto step = [&](char axis) { return number(pixels, std::string("PhysicalSize") + axis, 1.0); };
  const auto unit = [&](char axis) -> std::string_view {
    const std::string name = std::string("PhysicalSize") + axis;
    return pixels.attribute(name.c_str()).empty() ? "" : pixels.attribute((name + "Unit").c_str()).as_string("um");
  };
  series.info.index_to_world = Affine::scaling({step('X'), step('Y'), step('Z')});
  unify_units({unit('X'), unit('Y'), unit('Z')}, series.info);
  return series;
}

} // namespace

std::vector<TiffSeries> parse_ome(std::string_view xml, const FirstPage& page) {
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
      !parsed) {
    fail<FileError>("its OME description is damaged at byte {}: {}", parsed.offset, parsed.description());
  }
  const pugi::xml_node root = document.document_element();
  std::vector<TiffSeries> all;
  for (const pugi::xml_node& image : children(root, "Image")) {
    for (const pugi::xml_node& pixels : children(image, "Pixels")) {
      all.push_back(series_of(pixels, root.attribute("UUID").value(), page));
    }
  }
  if (all.empty()) {
    const std::vector<pugi::xml_node> pointers = children(root, "BinaryOnly");
    fail<FileError>("its OME description lists no image{}",
                    pointers.empty()
                        ? ""
                        : fmt::format(", and points to '{:.100}'", pointers.front().attribute("MetadataFile").value()));
  }
  return all;
}

} // namespace cubrick::io
