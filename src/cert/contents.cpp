#include "cert/contents.hpp"

#include "cert/numbers.hpp"
#include "core/fail.hpp"

namespace cubrick::cert {
namespace {

/// Doubles, so that many small inserts stay cheap.
template <class T> void make_room_in(std::vector<T>& items, std::size_t more) {
  if (items.size() + more > items.capacity()) {
    items.reserve(std::max(items.size() + more, 2 * items.capacity()));
  }
}

} // namespace

void validate_dimension(std::int64_t dimension) {
  if (dimension < Region::kFewestDimensions || dimension > Region::kMostDimensions) {
    fail<InvalidArgument>("a region has {} to {} dimensions, not {}", Region::kFewestDimensions,
                          Region::kMostDimensions, dimension);
  }
}

void validate_face(std::span<const double> normal, double offset, const std::function<std::string()>& place) {
  if (!std::ranges::all_of(normal, [](double number) { return is_finite(number); }) || std::isnan(offset)) {
    fail<InvalidArgument>("{} has a number that is not finite", place());
  }
  if (std::ranges::all_of(normal, [](double number) { return number == 0; })) {
    fail<InvalidArgument>("{} has a zero normal", place());
  }
}

void validate_region(const Region& region, std::size_t index) {
  const auto called = [&] {
    return region.name.empty() ? fmt::format("region {}", index) : fmt::format("region '{:.60}'", region.name);
  };
  validate_dimension(region.dimension);
  const std::size_t row = region.dimension + 1;
  if (region.faces.empty()) {
    fail<InvalidArgument>("{} has no face, and would call all of space free", called());
  }
  if (region.faces.size() % row != 0) {
    fail<InvalidArgument>("{} has {} numbers, which are not whole faces of {}", called(), region.faces.size(), row);
  }
  std::size_t face = 0;
  const std::function place = [&] { return fmt::format("face {} of {}", face, called()); };
  for (; face < region.face_count(); ++face) {
    validate_face({&region.faces[face * row], row - 1}, region.faces[face * row + row - 1], place);
  }
}

std::span<const double> Contents::faces_of(std::size_t certificate) const {
  return {faces.data() + first_faces[certificate] * row(), faces.data() + first_faces[certificate + 1] * row()};
}

std::span<const Vec3d> Contents::vertices_of(std::size_t certificate) const {
  return {vertices.data() + first_vertices[certificate], vertices.data() + first_vertices[certificate + 1]};
}

bool Contents::has_unfinished() const {
  return faces.size() > first_faces.back() * row() || vertices.size() > first_vertices.back();
}

void Contents::make_room(std::size_t certificates, std::size_t more_faces) {
  constexpr std::size_t most = INT32_MAX;
  if (certificates > most - size() || more_faces > most - faces.size() / row()) {
    fail<LimitExceeded>("a set holds at most {} certificates, and as many faces", most);
  }
  make_room_in(faces, more_faces * row());
  make_room_in(names, certificates);
  make_room_in(first_faces, certificates);
  make_room_in(first_vertices, certificates);
}

void Contents::finish(std::string name) {
  names.push_back(std::move(name));
  first_faces.push_back(static_cast<std::uint32_t>(faces.size() / row()));
  first_vertices.push_back(vertices.size());
}

} // namespace cubrick::cert
