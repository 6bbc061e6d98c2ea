#include "mpi/shared_file.hpp"

#include "core/descriptor.hpp"
#include "core/fail.hpp"
#include "mpi/group.hpp"

#include <fcntl.h>

namespace cubrick::mpi {

SharedFile::SharedFile(const std::filesystem::path& path, std::string shown) : shown_(std::move(shown)) {
  const Descriptor found(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!found) {
    fail<FileError>("cannot write '{}' ({}): all ranks must share its folder", shown_, errno_text());
  }
  // ROMIO takes what comes before a colon for the name of a file system.
  const std::string name = path.native().contains(':') ? fmt::format("/proc/self/fd/{}", found.get()) : path.native();
  check(MPI_File_open(MPI_COMM_SELF, name.c_str(), MPI_MODE_WRONLY, MPI_INFO_NULL, &file_));
  MPI_File_set_errhandler(file_, MPI_ERRORS_RETURN);
}

SharedFile::~SharedFile() {
  if (file_ != MPI_FILE_NULL) {
    MPI_File_close(&file_);
  }
}

void SharedFile::write(std::span<const std::byte> bytes) {
  in_runs(bytes, [&](const std::byte* run, int count) {
    MPI_Status status{};
    int written = 0;
    errno = 0;
    check(MPI_File_write_at(file_, static_cast<MPI_Offset>(offset_), run, count, MPI_BYTE, &status));
    MPI_Get_count(&status, MPI_BYTE, &written);
    if (written != count) { // Open MPI calls that a success.
      fail<FileError>("cannot write '{}': {}", shown_,
                      errno != 0 ? errno_text() : "the disk is full, or the file is past a limit");
    }
    offset_ += count;
  });
}

void SharedFile::close() { check(MPI_File_close(&file_)); }

void SharedFile::check(int status) const {
  if (status != MPI_SUCCESS) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    fail<FileError>("cannot write '{}': {}", shown_, text.data());
  }
}

} // namespace cubrick::mpi
