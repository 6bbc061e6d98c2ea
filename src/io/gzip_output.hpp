#pragma once

#include "io/output_file.hpp"

#include <isa-l/igzip_lib.h>

#include <memory>
#include <vector>

namespace cubrick::io {

/// Appends one gzip stream to a file.
class GzipOutput {
public:
  explicit GzipOutput(OutputFile& file);

  void write(std::span<const std::byte> bytes);
  void finish();

private:
  void deflate();

  OutputFile& file_;
  std::unique_ptr<isal_zstream> stream_ = std::make_unique<isal_zstream>();
  std::vector<std::uint8_t> tables_;
  std::vector<std::uint8_t> block_;
};

} // namespace cubrick::io
