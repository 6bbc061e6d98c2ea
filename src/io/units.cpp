#include "io/units.hpp"

#include "io/text.hpp"

#include <array>

namespace cubrick::io {
namespace {

std::optional<double> nanometres_in(std::string_view unit) {
  // Micrometres come with the micro sign or with mu, in UTF-8, Latin-1, or escaped as XML or by ImageJ.
  constexpr std::array<std::pair<std::string_view, double>, 6> lengths{{
      {"nm nanometer nanometre", 1},
      {"um \xC2\xB5m \xCE\xBCm \xB5m &#181;m \\u00b5m micron microns micrometer micrometre", 1e3},
      {"mm millimeter millimetre", 1e6},
      {"cm centimeter centimetre", 1e7},
      {"inch in", 2.54e7},
      {"m meter metre", 1e9},
  }};
  for (const auto& [names, nanometres] : lengths) {
    if (std::ranges::count(split(names), lowercase(unit)) > 0) {
      return nanometres;
    }
  }
  return std::nullopt;
}

} // namespace

Vec3d to_unit_of_x(const Vec3<std::string_view>& units) {
  const auto factor = [&](std::string_view unit) {
    if (unit.empty() || units.x.empty() || unit == units.x) {
      return 1.0;
    }
    const std::optional<double> from = nanometres_in(unit);
    const std::optional<double> to = nanometres_in(units.x);
    if (!from || !to) {
      fail<FileError>("its axes are in '{:.20}' and '{:.20}', which cannot be converted: give all one unit of length",
                      units.x, unit);
    }
    return *from / *to;
  };
  return {1, factor(units.y), factor(units.z)};
}

} // namespace cubrick::io
