#pragma once

#include "cert_io/formats.hpp"

namespace cubrick::io {

/// Where in a row each column goes, by its name in a header. Nothing if most names are not those of axes. Throws
/// FileError for names that contradict the columns, or that leave the order of a quaternion open.
[[nodiscard]] std::optional<std::vector<std::size_t>> places_named(std::span<const std::string_view> names,
                                                                   const Columns& groups);

} // namespace cubrick::io
