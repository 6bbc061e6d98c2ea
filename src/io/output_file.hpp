#pragma once

#include "core/descriptor.hpp"

#include <cstddef>
#include <filesystem>
#include <span>

namespace cubrick::io {

/// A file that takes its name only on commit(). Until then any file of that name stays as it was, and
/// where the file system has unnamed files, not even a kill leaves anything behind.
class OutputFile {
public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void commit();

private:
  [[noreturn]] void fail_with_errno() const;

  std::filesystem::path path_;
  /// Where `path_` leads, so that a symbolic link is written through and not replaced.
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool temporary_exists_ = false;
  Descriptor file_;
};

} // namespace cubrick::io
