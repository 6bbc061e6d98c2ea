#include "cert/body.hpp"

#include "cert/path.hpp"
#include "core/fail.hpp"

namespace cubrick {
namespace cert {
namespace {

/// Walks toward the farthest vertex in ever smaller steps, which nears the smallest sphere and never leaves the hull
/// (Badoiu and Clarkson, "Smaller core-sets for balls", 2003).
Part sphere_around(std::span<const Vertex> vertices) {
  Part best{vertices.front().place, kInfinity, 0, 0, 0, 0};
  Vec3d centre = best.centre;
  for (int step = 1; step <= 64; ++step) {
    const auto reach = [&](const Vertex& vertex) { return length(vertex.place - centre) + vertex.radius; };
    const Vertex& farthest = *std::ranges::max_element(vertices, {}, reach);
    if (reach(farthest) < best.radius) {
      best.centre = centre;
      best.radius = reach(farthest);
    }
    centre = scaled_plus(farthest.place - centre, 1.0 / (step + 1), centre);
  }
  return best;
}

void add_cell(BodyArrays& body, const Part& part, std::span<const Ball> balls, std::span<const std::uint32_t> listed) {
  for (std::size_t first = 0; first < listed.size(); first += Pack::kSize) {
    Pack& pack = body.packs.emplace_back();
    for (std::size_t lane = 0; lane < Pack::kSize; ++lane) {
      const std::uint32_t index = listed[std::min(first + lane, listed.size() - 1)];
      pack.x[lane] = balls[index].centre.x;
      pack.y[lane] = balls[index].centre.y;
      pack.z[lane] = balls[index].centre.z;
      pack.radius[lane] = balls[index].radius;
      pack.vertex[lane] = part.first_vertex + index;
    }
  }
  body.cell_starts.push_back(static_cast<std::uint32_t>(body.packs.size()));
}

void add_part(BodyArrays& body, std::vector<Vertex> vertices) {
  // Meshes repeat their vertices. The lowest number stands for them all.
  const auto key = [](const Vertex& v) { return std::tuple(v.place.x, v.place.y, v.place.z, v.radius); };
  std::ranges::stable_sort(vertices, {}, key);
  vertices.erase(std::ranges::unique(vertices, {}, key).begin(), vertices.end());

  Part part = sphere_around(vertices);
  const double scale = part.radius > 1e-155 ? 1 / part.radius : 0;
  std::vector<Ball> balls(vertices.size());
  std::ranges::transform(vertices, balls.begin(), [&](const Vertex& vertex) {
    return Ball{((vertex.place - part.centre) * scale).as<float>(), static_cast<float>(vertex.radius * scale)};
  });
  const DirectionCells cells = DirectionCells::of(balls);
  part.first_vertex = static_cast<std::uint32_t>(body.vertices.size());
  part.vertex_count = static_cast<std::uint32_t>(vertices.size());
  part.first_cell = static_cast<std::uint32_t>(body.cell_starts.size() - 1);
  part.side = cells.side;
  for (const std::vector<std::uint32_t>& listed : cells.candidates) {
    add_cell(body, part, balls, listed);
  }
  body.parts.push_back(part);
  body.vertices.append_range(vertices);
}

} // namespace

PreparedBody::PreparedBody(const BodyArrays& body)
    : block_(body.packs), pack_count_(body.packs.size()), vertex_count_(body.vertices.size()),
      part_count_(static_cast<std::uint32_t>(body.parts.size())) {
  const std::vector<std::byte> rest(std::from_range, std::array{std::as_bytes(std::span(body.parts)),
                                                                std::as_bytes(std::span(body.vertices)),
                                                                std::as_bytes(std::span(body.cell_starts))} |
                                                         std::views::join);
  block_.resize(pack_count_ + divide_up(rest.size(), sizeof(Pack)));
  std::ranges::copy(rest, reinterpret_cast<std::byte*>(&block_[pack_count_]));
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
  cert::add_part(body, all);
  if (parts.size() > 1) {
    for (auto first = all.begin(); const Convex& part : parts) {
      cert::add_part(body, {first, first + std::ssize(part.vertices)});
      first += std::ssize(part.vertices);
    }
  }
  prepared_ = std::make_shared<cert::PreparedBody>(body);
}

} // namespace cubrick
