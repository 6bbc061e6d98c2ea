#pragma once

#include <cubrick/certs.hpp>

#include <functional>

namespace cubrick::cert {

/// Throws InvalidArgument, which starts with `place()`, unless a face's numbers are usable.
void validate_face(std::span<const double> normal, double offset, const std::function<std::string()>& place);
/// The same for a whole region, which a message calls by its name, or else by `index`.
void validate_region(const Region& region, std::size_t index);
void validate_dimension(std::int64_t dimension);

/// The certificates as they were given, on the host. The arrays end with those of an unfinished one.
struct Contents {
  int dimension;
  std::vector<double> faces;
  std::vector<Vec3d> vertices;
  std::vector<std::string> names;
  /// For each certificate, and for the next.
  std::vector<std::uint32_t> first_faces{0};
  std::vector<std::size_t> first_vertices{0};

  [[nodiscard]] std::size_t size() const { return names.size(); }
  [[nodiscard]] std::size_t row() const { return dimension + 1; }
  [[nodiscard]] std::span<const double> faces_of(std::size_t certificate) const;
  [[nodiscard]] std::span<const Vec3d> vertices_of(std::size_t certificate) const;
  [[nodiscard]] bool has_unfinished() const;
  /// Makes room for so many more, so that adding them cannot fail. Throws LimitExceeded.
  void make_room(std::size_t certificates, std::size_t more_faces);
  void finish(std::string name);
};

} // namespace cubrick::cert
