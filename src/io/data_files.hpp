#pragma once

#include "io/text_reader.hpp"

#include <vector>

// The data files that a NRRD or MetaImage header names.
namespace cubrick::io {

/// Whether the field says that the names follow, one on each line.
bool announces_list(std::string_view field);

/// `field` is one name, "LIST", or a pattern with its first and last number and its step, such as "z%03d.raw 1 9 1".
/// `rest` is the header after that field. The result is not empty.
std::vector<std::filesystem::path> data_files(std::string_view field, TextReader& rest,
                                              const std::filesystem::path& folder);

} // namespace cubrick::io
