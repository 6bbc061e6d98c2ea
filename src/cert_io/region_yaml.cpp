// Drake's layout: a map from each region's name to its `A`, `b` and `ambient_dimension`.

#include "cert/contents.hpp"
#include "cert_io/yaml.hpp"

#include <set>

namespace cubrick::io {
namespace {

Region region_at(const YamlNode& node, std::string_view name) {
  const std::vector<YamlNode> rows = node.at("A").items();
  const std::vector<YamlNode> offsets = node.at("b").items();
  if (rows.empty()) {
    node.refuse("region '{:.60}' has no face, and would call all of space free", name);
  }
  if (rows.size() != offsets.size()) {
    node.refuse("region '{:.60}' has {} rows in A, but {} in b", name, rows.size(), offsets.size());
  }
  const std::optional<YamlNode> stated = node.find("ambient_dimension");
  const double dimension = stated ? stated->number() : static_cast<double>(rows.front().items().size());
  if (!(dimension >= Region::kFewestDimensions) || dimension > Region::kMostDimensions) {
    node.refuse("region '{:.60}' has {} dimensions: give {} to {}", name, dimension, Region::kFewestDimensions,
                Region::kMostDimensions);
  }
  Region region{static_cast<int>(dimension), {}, std::string(name)};
  for (std::size_t face = 0; face < rows.size(); ++face) {
    const std::vector<double> normal = rows[face].numbers();
    const auto place = [&] {
      return fmt::format("line {}: face {} of region '{:.60}'", rows[face].line(), face, name);
    };
    if (static_cast<double>(normal.size()) != dimension) {
      fail<FileError>("{} has {} dimensions, and the region has {}", place(), normal.size(), dimension);
    }
    const double offset = offsets[face].number();
    cert::validate_face(normal, offset, std::ref(place));
    region.faces.append_range(normal);
    region.faces.push_back(offset);
  }
  return region;
}

/// The shortest digits that read back the same. YAML 1.1 takes them for a float only with a dot.
std::string float_text(double number) {
  if (std::isinf(number)) {
    return number > 0 ? ".inf" : "-.inf";
  }
  std::string text = fmt::format("{}", number);
  return text.contains('.') ? text : text.insert(std::min(text.find('e'), text.size()), ".0");
}

/// Always in quotes, so that no reader takes it for a number or a truth value.
std::string key_text(const std::string& name) {
  constexpr std::size_t longest = 1000; // Of a key on one line, YAML allows 1,024.
  yaml_document_t document;
  yaml_document_initialize(&document, nullptr, nullptr, nullptr, 1, 1);
  const bool is_text = name.size() <= longest &&
                       yaml_document_add_scalar(&document, nullptr, reinterpret_cast<const yaml_char_t*>(name.data()),
                                                static_cast<int>(name.size()), YAML_DOUBLE_QUOTED_SCALAR_STYLE) != 0;
  std::string text(longest, '\0');
  std::size_t length = 0;
  yaml_emitter_t emitter;
  yaml_emitter_initialize(&emitter);
  yaml_emitter_set_output_string(&emitter, reinterpret_cast<unsigned char*>(text.data()), text.size(), &length);
  yaml_emitter_set_unicode(&emitter, 1);
  yaml_emitter_set_width(&emitter, -1);
  const bool fits = yaml_emitter_dump(&emitter, &document) != 0; // This frees the document.
  yaml_emitter_delete(&emitter);
  if (!is_text || !fits) {
    throw InvalidArgument("cannot write a region whose name is not UTF-8, or takes 1,000 bytes in quotes");
  }
  return std::string(trimmed(std::string_view(text).substr(0, length)));
}

} // namespace

std::vector<Region> parse_region_yaml(std::string_view text) {
  const YamlDocument document(text);
  const YamlNode root = document.root();
  if (const std::optional<YamlNode> matrix = root.find("A"); matrix && !matrix->is_map()) {
    return {region_at(root, "")}; // One HPolyhedron, saved alone.
  }
  std::vector<Region> regions;
  std::size_t numbers = 0;
  for (const auto& [name, node] : root.entries()) {
    const Region& region = regions.emplace_back(region_at(node, name.text()));
    if (region.dimension != regions.front().dimension) {
      name.refuse("region '{:.60}' has {} dimensions, and those before it have {}", region.name, region.dimension,
                  regions.front().dimension);
    }
    numbers += region.faces.size();
    if (numbers > 16 * text.size() + (1 << 20)) {
      name.refuse("its aliases repeat too much: write the values out");
    }
  }
  return regions;
}

std::string format_region_yaml(std::span<const Region> regions) {
  std::string text = regions.empty() ? "{}\n" : "";
  std::set<std::string> names;
  // With as many digits each, since Drake sorts regions by name.
  const std::size_t digits = fmt::formatted_size("{}", std::max<std::size_t>(regions.size(), 1) - 1);
  for (std::size_t index = 0; index < regions.size(); ++index) {
    const Region& region = regions[index];
    cert::validate_region(region, index);
    if (region.dimension != regions.front().dimension) {
      fail<InvalidArgument>("region {} has {} dimensions, and those before it have {}", index, region.dimension,
                            regions.front().dimension);
    }
    const std::string name = region.name.empty() ? fmt::format("region{:0{}}", index, digits) : region.name;
    if (!names.insert(name).second) {
      fail<InvalidArgument>("cannot write two regions called '{:.60}': rename region {}", name, index);
    }
    text += fmt::format("{}:\n  ambient_dimension: {}\n  A:\n", key_text(name), region.dimension);
    std::string offsets;
    for (const auto face : region.faces | std::views::chunk(region.dimension + 1)) {
      for (int axis = 0; axis < region.dimension; ++axis) {
        text += (axis == 0 ? "    - [" : ", ") + float_text(face[axis]);
      }
      text += "]\n";
      offsets += (offsets.empty() ? "  b: [" : ", ") + float_text(face.back());
    }
    text += offsets + "]\n";
  }
  return text;
}

} // namespace cubrick::io
