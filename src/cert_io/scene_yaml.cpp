// MoveIt's PlanningScene message as YAML. An obstacle that cannot be read is an error, since leaving it out is not
// safe.

#include "cert_io/yaml.hpp"
#include "core/vectors.hpp"

namespace cubrick::io {
namespace {

/// From a list, or a map with those names, each one letter.
std::vector<double> components(const YamlNode& node, std::string_view names) {
  std::vector<double> numbers = node.is_map() ? std::vector<double>{} : node.numbers();
  for (std::size_t index = 0; node.is_map() && index < names.size(); ++index) {
    numbers.push_back(node.at(names.substr(index, 1)).number());
  }
  if (numbers.size() != names.size() ||
      !std::ranges::all_of(numbers, [](double number) { return is_finite(number); })) {
    node.refuse("{} finite numbers are due", names.size());
  }
  return numbers;
}

Vec3d point_at(const YamlNode& node) {
  const std::vector<double> xyz = components(node, "xyz");
  return {xyz[0], xyz[1], xyz[2]};
}

Pose pose_at(const YamlNode& node) {
  const std::vector<double> q = components(node.at("orientation"), "xyzw");
  const Quaternion orientation{q[0], q[1], q[2], q[3]};
  // A message that was never filled in has zeros, which MoveIt takes for no rotation.
  return {point_at(node.at("position")), q == std::vector<double>(4) ? Quaternion{} : orientation};
}

void add_primitive(Scene& scene, const YamlNode& primitive, const Pose& pose, const Pose& object) {
  const std::string type = lowercase(primitive.at("type").text());
  const auto sizes = [&](std::string_view names) {
    const std::vector<double> numbers = components(primitive.at("dimensions"), names);
    if (std::ranges::min(numbers) < 0) {
      primitive.refuse("a dimension is negative");
    }
    return numbers;
  };
  const auto place = [&](const Vec3d& point) { return object.apply(pose.apply(point)); };
  if (type == "box" || type == "1") {
    const std::vector<double> sides = sizes("xyz");
    Convex& box = scene.parts.emplace_back();
    for (int corner = 0; corner < 8; ++corner) {
      box.vertices.push_back(place(each_axis([&](int axis) { return sides[axis] * ((corner >> axis & 1) - 0.5); })));
    }
  } else if (type == "sphere" || type == "2") {
    scene.parts.push_back({{place({})}, sizes("r")[0]});
  } else if (type == "cylinder" || type == "3" || type == "cone" || type == "4") { // A cone counts as its cylinder.
    const std::vector<double> size = sizes("hr");
    scene.cylinders.push_back({place({0, 0, -size[0] / 2}), place({0, 0, size[0] / 2}), size[1]});
  } else {
    primitive.refuse("'{:.40}' is none of box, sphere, cylinder and cone", type);
  }
}

void add_mesh(Scene& scene, const YamlNode& mesh, const Pose& pose, const Pose& object) {
  const Convex part{{std::from_range, mesh.items_at("vertices") | std::views::transform(point_at)}};
  if (part.vertices.empty()) {
    mesh.refuse("a mesh has no vertices, and one in another file is not supported: list them here");
  }
  scene.parts.push_back(part.placed(pose).placed(object));
}

void add_object(Scene& scene, const YamlNode& object) {
  const std::optional<YamlNode> frame = object.find("pose");
  const auto add_all = [&](const char* shapes_key, const char* poses_key, auto add) {
    const std::vector<YamlNode> shapes = object.items_at(shapes_key);
    const std::vector<YamlNode> poses = object.items_at(poses_key);
    if (shapes.size() != poses.size()) {
      object.refuse("an object has {} {}, but {} {}", shapes.size(), shapes_key, poses.size(), poses_key);
    }
    for (std::size_t index = 0; index < shapes.size(); ++index) {
      add(scene, shapes[index], pose_at(poses[index]), frame ? pose_at(*frame) : Pose{});
    }
    return shapes.size();
  };
  if (!object.items_at("planes").empty()) {
    object.refuse("an object has planes, which are not supported: use a box");
  }
  const std::size_t primitives = add_all("primitives", "primitive_poses", add_primitive);
  if (primitives + add_all("meshes", "mesh_poses", add_mesh) == 0) {
    object.refuse("an object has neither primitives nor meshes");
  }
}

} // namespace

Scene parse_scene_yaml(std::string_view text) {
  const YamlDocument document(text);
  const YamlNode world = document.root().find("world").value_or(document.root());
  const YamlNode objects = world.at("collision_objects");
  const auto inner = [](const char* key) {
    return [key](const YamlNode& node) { return node.is_map() ? node.find(key) : std::nullopt; };
  };
  if (const auto data = world.find("octomap").and_then(inner("octomap")).and_then(inner("data"));
      data && !data->items().empty()) {
    data->refuse("it has an octomap, which is not supported: give it as points or as a volume");
  }
  Scene scene;
  std::string_view frame;
  for (const YamlNode& object : objects.items()) {
    const auto named = object.find("header").and_then(inner("frame_id"));
    if (named && !named->text().empty()) {
      if (!frame.empty() && frame != named->text()) {
        named->refuse("an object is in frame '{:.40}', and others in '{:.40}': give all in one", named->text(), frame);
      }
      frame = named->text();
    }
    add_object(scene, object);
  }
  return scene;
}

} // namespace cubrick::io
