#include "io/units.hpp"

#include "io/text.hpp"
#include "volume/world.hpp"

#include <array>

namespace cubrick::io {
namespace {

struct Length {
  double nanometres;
  std::string_view names;
};

/// For each Unit. Signs come in UTF-8, in Latin-1, or escaped by ImageJ.
constexpr std::array<Length, 8> kLengths{{
    {1, ""},
    {0.1, "angstrom \xC3\x85 \xE2\x84\xAB \xC5 \\u00c5"},
    {1, "nm nanometer nanometre"},
    {1e3, "um \xC2\xB5m \xCE\xBCm \xB5m \\u00b5m micron micrometer micrometre"},
    {1e6, "mm millimeter millimetre"},
    {1e7, "cm centimeter centimetre"},
    {2.54e7, "inch inches in"},
    {1e9, "m meter metre"},
}};

Unit unit_named(std::string_view name) {
  const std::string lower = lowercase(name);
  const auto* known = std::ranges::find_if(kLengths, [&](const Length& length) {
    return std::ranges::any_of(split(length.names), [&](std::string_view word) {
      return lower == word || (word.size() > 4 && lower == std::string(word) + 's');
    });
  });
  return known == kLengths.end() ? Unit::none : static_cast<Unit>(known - kLengths.begin());
}

} // namespace

double nanometres_in(Unit unit) { return kLengths.at(std::to_underlying(unit)).nanometres; }

void unify_units(const Vec3<std::string_view>& names, VolumeInfo& info) {
  info.unit = unit_named(names.x);
  const auto factor = [&](std::string_view name) {
    if (name.empty() || names.x.empty() || name == names.x) {
      return 1.0;
    }
    if (unit_named(name) == Unit::none || info.unit == Unit::none) {
      fail<FileError>("its axes are in '{:.20}' and '{:.20}', which cannot be converted: give all one unit of length",
                      names.x, name);
    }
    return nanometres_in(unit_named(name)) / nanometres_in(info.unit);
  };
  scale_world(info.index_to_world, {1, factor(names.y), factor(names.z)});
}

} // namespace cubrick::io
