#pragma once

#include "io/text.hpp"

#include <cubrick/cert_io.hpp>

// The parsers behind cert_io.hpp. They throw Error with the place in the file, but without its name.
namespace cubrick::io {

[[nodiscard]] std::vector<Region> parse_region_yaml(std::string_view text);
[[nodiscard]] std::string format_region_yaml(std::span<const Region> regions);
[[nodiscard]] Scene parse_scene_yaml(std::string_view text);
/// `has_generators` is what to assume if the file does not say.
[[nodiscard]] Region parse_cdd(std::string_view text, bool has_generators);

struct ObjPart {
  Convex hull;
  /// The centre of each face.
  std::vector<Vec3d> surface;
};
[[nodiscard]] std::vector<ObjPart> parse_obj(std::string_view text);

/// The columns of a table. Each letter is one, and names its axis, as in {"xyz", "xyzw"}. A '?' has no usual name.
using Columns = std::vector<std::string>;
[[nodiscard]] std::vector<double> parse_table(std::string_view text, const Columns& groups);
[[nodiscard]] std::vector<double> parse_npy_table(std::string_view bytes, std::size_t columns);

/// The region that some generators span. Each is 1 and a point, or 0 and a ray. Its faces are moved inward by their
/// rounding.
[[nodiscard]] Region hull_of(std::span<const double> generators, int dimension);

/// Calls `visit(line)` for each line that is not blank, and adds its number to an Error from there.
template <class Visit> void for_each_line(std::string_view text, Visit visit) {
  if (text.contains('\0')) {
    throw FileError("it is not UTF-8 or ASCII text: save it as that");
  }
  text = unmarked(text);
  for (std::size_t number = 1; !text.empty(); ++number) {
    const auto length = static_cast<std::size_t>(
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
    const std::string_view line = text.substr(0, length);
    text.remove_prefix(length);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    try {
      if (!trimmed(line).empty()) {
        visit(line);
      }
    } catch (const Error& error) {
      fail<FileError>("line {}: {}", number, error.what());
    }
  }
}

inline double finite_number_in(std::string_view text) {
  const std::optional<double> number = number_in(text);
  if (!number || !std::isfinite(*number)) {
    fail<FileError>("'{:.40}' is not a finite number", text);
  }
  return *number;
}

} // namespace cubrick::io
