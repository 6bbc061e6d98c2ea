// The convex parts of an OBJ file. Each object is one, except that a group in it that is a closed surface is its own.
// Open groups are only patches, whose hulls would not fill the solid.

#include "cert_io/formats.hpp"

#include <set>

namespace cubrick::io {
namespace {

class ObjReader {
public:
  void take(std::string_view line) {
    line = trimmed(line.substr(0, line.find('#')));
    if (line.ends_with('\\')) {
      continued_.append(line.substr(0, line.size() - 1)).push_back(' ');
      return;
    }
    const std::string whole = std::exchange(continued_, "").append(line);
    const std::vector<std::string_view> words = split(whole);
    const std::string keyword = lowercase(words.empty() ? "" : words.front());
    if (keyword == "v") {
      take_vertex(words);
    } else if (keyword == "f" || keyword == "l" || keyword == "p") {
      take_element(std::span(words).subspan(1), keyword == "f");
    } else if (keyword == "o") {
      end_object();
    } else if (keyword == "g") {
      end_group();
    } else if (!keyword.empty() && !std::ranges::contains(kIgnored, keyword)) {
      fail<FileError>("'{:.40}' is no statement of a polygon mesh", words.front());
    }
  }

  std::vector<ObjPart> finish() {
    if (!continued_.empty()) {
      throw FileError("it is truncated: its last line ends in a backslash");
    }
    end_object();
    std::vector<bool> is_used(vertices_.size());
    for (const Object& object : objects_) {
      for (const std::size_t index : object.parts | std::views::transform(&Elements::vertices) | std::views::join) {
        is_used[index] = true;
      }
    }
    // A vertex that nothing uses still counts, with the last part of the object that declares it.
    std::vector<ObjPart> parts;
    for (std::size_t index = 0; Object& object : objects_) {
      for (; index < object.vertex_end; ++index) {
        if (!is_used[index]) {
          object.parts.resize(std::max<std::size_t>(object.parts.size(), 1));
          object.parts.back().vertices.insert(index);
        }
      }
      for (const Elements& part : object.parts) {
        const auto places = part.vertices | std::views::transform([&](std::size_t at) { return vertices_[at]; });
        parts.push_back({{{std::from_range, places}}, part.surface});
      }
    }
    if (parts.empty()) {
      throw FileError("it has no vertex");
    }
    return parts;
  }

private:
  static constexpr std::array<std::string_view, 16> kIgnored{
      "vt",     "vn",    "vp",       "s",   "mg",         "mtllib",    "usemtl", "maplib",
      "usemap", "bevel", "c_interp", "lod", "shadow_obj", "trace_obj", "vc",     "d_interp"};

  struct Elements {
    std::set<std::size_t> vertices;
    std::vector<Vec3d> surface;
  };

  struct Object {
    std::vector<Elements> parts;
    std::size_t vertex_end = 0;
  };

  void take_vertex(std::span<const std::string_view> words) {
    if (words.size() < 4) {
      throw FileError("a vertex needs 3 coordinates");
    }
    vertices_.push_back({finite_number_in(words[1]), finite_number_in(words[2]), finite_number_in(words[3])});
    const Vec3d& vertex = vertices_.back();
    places_.push_back(place_numbers_.try_emplace({vertex.x, vertex.y, vertex.z}, places_.size()).first->second);
  }

  void take_element(std::span<const std::string_view> words, bool is_face) {
    if (words.size() < (is_face ? 3 : 1)) {
      throw FileError("an element has too few vertices");
    }
    std::vector<std::size_t> corners;
    Vec3d sum{};
    for (const std::string_view word : words) {
      const auto number = parse_number<std::int64_t>(word.substr(0, word.find('/')), "vertex numbers");
      if (number == 0 || number > std::ssize(vertices_) || number < -std::ssize(vertices_)) {
        fail<FileError>("it names vertex {}, and {} have come", number, vertices_.size());
      }
      corners.push_back(number > 0 ? number - 1 : std::ssize(vertices_) + number);
      sum = sum + vertices_[corners.back()];
    }
    group_.vertices.insert_range(corners);
    if (!is_face) {
      return;
    }
    group_.surface.push_back(sum * (1.0 / static_cast<double>(corners.size())));
    for (std::size_t corner = 0; corner < words.size(); ++corner) {
      const std::pair<std::size_t, std::size_t> edge =
          std::minmax(places_[corners[corner]], places_[corners[(corner + 1) % words.size()]]);
      if (edge.first != edge.second && odd_edges_.erase(edge) == 0) {
        odd_edges_.insert(edge);
      }
    }
  }

  void end_group() {
    if (!group_.surface.empty() && odd_edges_.empty()) {
      object_.parts.push_back(std::move(group_));
    } else {
      patches_.vertices.merge(group_.vertices);
      patches_.surface.append_range(group_.surface);
    }
    group_ = {};
    odd_edges_.clear();
  }

  void end_object() {
    end_group();
    if (!patches_.vertices.empty()) {
      object_.parts.push_back(std::exchange(patches_, {}));
    }
    object_.vertex_end = vertices_.size();
    objects_.push_back(std::exchange(object_, {}));
  }

  std::string continued_;
  std::vector<Vec3d> vertices_;
  /// For each vertex, the first at the same place.
  std::vector<std::size_t> places_;
  std::map<std::array<double, 3>, std::size_t> place_numbers_;
  std::vector<Object> objects_;
  Object object_;
  Elements patches_;
  Elements group_;
  std::set<std::pair<std::size_t, std::size_t>> odd_edges_;
};

} // namespace

std::vector<ObjPart> parse_obj(std::string_view text) {
  ObjReader reader;
  for_each_line(text, [&](std::string_view line) { reader.take(line); });
  return reader.finish();
}

} // namespace cubrick::io
