#pragma once

#include <string>
#include <vector>

namespace cubrick::io {

/// Orders the files of a folder by the first number in which their names differ. Throws FileError unless they are
/// otherwise named alike and those numbers are evenly spaced, since a stray or missing slice would bend the volume.
std::vector<std::string> in_slice_order(std::vector<std::string> names);

} // namespace cubrick::io
