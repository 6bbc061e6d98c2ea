#pragma once

#include "io/frames.hpp"

#include <string>

namespace cubrick::io {

struct SliceFiles {
  /// One for each number that counts in the names, the last first.
  FileAxes axes;
  std::vector<std::string> names;
};

/// Orders two or more files of a folder by the numbers in their names. Throws FileError unless they are otherwise named
/// alike and evenly numbered, since a stray or missing slice would bend the volume.
SliceFiles in_slice_order(std::vector<std::string> names);

} // namespace cubrick::io
