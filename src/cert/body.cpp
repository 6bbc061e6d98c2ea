#include "cert/body.hpp"

#include "cert/path.hpp"
#include "core/fail.hpp"

namespace cubrick {
namespace cert {
namespace {

/// Walks toward the farthest vertex in ever smaller steps, which nears the smallest sphere and never leaves the hull
/// (Badoiu and Clarkson, "Smaller core-sets for balls", 2003).
Part sphere_around(std::span<const Vertex> vertices) {
  Part best{vertices.front().place, kInfinity, 0, 0};
  Vec3d centre = best.centre;
  for (int step = 1; step <= 64; ++step) {
    const auto reach = [&](const Vertex& vertex) { return length(vertex.place - centre) + vertex.radius; };
    const Vertex& farthest = *std::ranges::max_element(vertices, {}, reach);
    if (reach(farthest) < best.radius) {
      best = {centre, reach(farthest), 0, 0};
    }
    centre = scaled_plus(farthest.place - centre, 1.0 / (step + 1), centre);
  }
  return best;
}

struct BodyArrays {
  std::vector<Part> parts;
  std::vector<Pack> packs;
  std::vector<Vertex> vertices;
};

void add_part(BodyArrays& body, std::vector<Vertex> vertices) {
  // Meshes repeat their vertices. The lowest number stands for them all.
  const auto key = [](const Vertex& v) { return std::tuple(v.place.x, v.place.y, v.place.z, v.radius); };
  std::ranges::stable_sort(vertices, {}, key);
  vertices.erase(std::ranges::unique(vertices, {}, key).begin(), vertices.end());
  vertices.resize(round_up<std::size_t>(vertices.size(), Pack::kSize), Vertex(vertices.back()));

  Part part = sphere_around(vertices);
  part.first_pack = static_cast<std::uint32_t>(body.packs.size());
  part.pack_count = static_cast<std::uint32_t>(vertices.size() / Pack::kSize);
  body.packs.resize(body.packs.size() + part.pack_count);
  const double scale = part.radius > 1e-155 ? 1 / part.radius : 0;
  for (std::size_t index = 0; index < vertices.size(); ++index) {
    Pack& pack = body.packs[part.first_pack + index / Pack::kSize];
    const std::size_t lane = index % Pack::kSize;
    const Vec3f place = ((vertices[index].place - part.centre) * scale).as<float>();
    pack.x[lane] = place.x;
    pack.y[lane] = place.y;
    pack.z[lane] = place.z;
    pack.radius[lane] = static_cast<float>(vertices[index].radius * scale);
  }
  body.parts.push_back(part);
  body.vertices.append_range(vertices);
}

} // namespace

PreparedBody::PreparedBody(std::span<const Part> parts, std::span<const Pack> packs, std::span<const Vertex> vertices)
    : block_(std::from_range, packs), pack_count_(packs.size()), part_count_(static_cast<std::uint32_t>(parts.size())) {
  block_.resize(pack_count_ + divide_up(parts.size_bytes() + vertices.size_bytes(), sizeof(Pack)));
  auto* rest = reinterpret_cast<std::byte*>(&block_[pack_count_]);
  std::ranges::copy(std::as_bytes(vertices), std::ranges::copy(std::as_bytes(parts), rest).out);
}

void validate_shape(std::span<const Vec3d> vertices, double radius, const char* what, std::size_t index) {
  if (vertices.empty()) {
    fail<InvalidArgument>("{} {} has no vertex", what, index);
  }
  if (!(radius >= 0) || radius > kLargestShape) {
    fail<InvalidArgument>("{} {} has the radius {}: give 0 to {:g}", what, index, radius, kLargestShape);
  }
  for (const Vec3d& vertex : vertices) {
    if (!is_finite(vertex) || std::abs(vertex[dominant_axis(vertex)]) > kLargestShape) {
      fail<InvalidArgument>("{} {} lies at ({}, {}, {}): give finite numbers of up to {:g}", what, index, vertex.x,
                            vertex.y, vertex.z, kLargestShape);
    }
  }
}

} // namespace cert

Vec3d Pose::apply(const Vec3d& point) const {
  return position + cert::rotated(cert::unit_quaternion(orientation), point);
}

Convex Convex::placed(const Pose& pose) const {
  Convex moved = *this;
  std::ranges::transform(vertices, moved.vertices.begin(), [&](const Vec3d& vertex) { return pose.apply(vertex); });
  return moved;
}

Body::Body(std::span<const Convex> parts) {
  if (parts.empty()) {
    throw InvalidArgument("a body needs at least one part");
  }
  std::vector<cert::Vertex> all;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    cert::validate_shape(parts[index].vertices, parts[index].radius, "the body's part", index);
    for (const Vec3d& place : parts[index].vertices) {
      all.push_back({place, parts[index].radius, static_cast<std::int32_t>(all.size())});
    }
  }
  cert::BodyArrays body;
  add_part(body, all);
  if (parts.size() > 1) {
    for (auto first = all.begin(); const Convex& part : parts) {
      add_part(body, {first, first + std::ssize(part.vertices)});
      first += std::ssize(part.vertices);
    }
  }
  prepared_ = std::make_shared<cert::PreparedBody>(body.parts, body.packs, body.vertices);
}

} // namespace cubrick
