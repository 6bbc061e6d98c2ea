#pragma once

#include <mpi.h>

#include <filesystem>
#include <span>

namespace cubrick::mpi {

/// One rank's way into a file that exists, through MPI-IO. It is not collective, so a rank that fails holds up no
/// other.
class SharedFile {
public:
  /// Errors name the file as `shown`.
  SharedFile(const std::filesystem::path& path, std::string shown);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  void seek(std::uint64_t offset) { offset_ = offset; }
  void write(std::span<const std::byte> bytes);
  /// A network file system may report a failure only now.
  void close();

private:
  void check(int status) const;

  std::string shown_;
  MPI_File file_ = MPI_FILE_NULL;
  std::uint64_t offset_ = 0;
};

} // namespace cubrick::mpi
