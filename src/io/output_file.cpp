#include "io/output_file.hpp"

#include "core/fail.hpp"
#include "io/byte_source.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

namespace cubrick::io {

OutputFile::OutputFile(const std::filesystem::path& path) : path_(path) {
  constexpr mode_t default_mode = 0666;
  constexpr int most_links = 40;
  std::error_code error; // The calls below meet the same error, and report it.
  target_ = std::filesystem::absolute(path, error);
  for (int links = 0; links < most_links && std::filesystem::is_symlink(target_, error); ++links) {
    target_ = target_.parent_path() / std::filesystem::read_symlink(target_, error);
  }
  struct stat existing{};
  const bool replaces = stat(target_.c_str(), &existing) == 0;
  if (!replaces && errno != ENOENT) {
    fail_with_errno();
  }
  if (replaces && !S_ISREG(existing.st_mode)) {
    fail<FileError>("cannot write '{}': it exists and is not a regular file", path_.string());
  }
  if (replaces && faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0) {
    fail_with_errno();
  }

  std::random_device random;
  temporary_ = target_.parent_path() / fmt::format(".cubrick-{:08x}{:08x}.tmp", random(), random());
  file_ = Descriptor(open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, default_mode));
  if (!file_) {
    file_ = Descriptor(open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, default_mode));
    temporary_exists_ = static_cast<bool>(file_);
  }
  if (!file_) {
    fail_with_errno();
  }
  if (replaces) { // A private file stays private.
    std::ignore = fchown(file_.get(), existing.st_uid, existing.st_gid);
    fchmod(file_.get(), existing.st_mode & ACCESSPERMS);
  }
}

void OutputFile::drop_name() noexcept {
  if (std::exchange(temporary_exists_, false)) {
    unlink(temporary_.c_str());
  }
}

void OutputFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) {
      fail_with_errno();
    }
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void OutputFile::write(std::span<const std::byte> bytes) {
  write_at(std::exchange(size_, size_ + bytes.size()), bytes);
}

void OutputFile::overwrite_start(std::span<const std::byte> bytes) { write_at(0, bytes); }

void OutputFile::take_from(OutputFile& other, const std::function<void()>& checkpoint) {
  constexpr std::size_t step = 32 << 20;
  lseek(file_.get(), static_cast<off_t>(size_), SEEK_SET);
  for (off_t taken = 0; std::cmp_less(taken, other.size_);) {
    checkpoint();
    const ssize_t moved = sendfile(file_.get(), other.file_.get(), &taken, step);
    if (moved <= 0) {
      fail_with_errno();
    }
    size_ += moved;
    other.give_up(taken - moved, moved);
  }
}

void OutputFile::give_up(std::uint64_t offset, std::uint64_t bytes) {
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(bytes));
}

void OutputFile::read_at(std::uint64_t offset, std::span<std::byte> target) const {
  io::read_at(file_, offset, target);
}

const std::filesystem::path& OutputFile::reveal() {
  const std::string unnamed = fmt::format("/proc/self/fd/{}", file_.get());
  temporary_exists_ =
      temporary_exists_ || linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (!temporary_exists_) {
    fail_with_errno();
  }
  return temporary_;
}

void OutputFile::commit() {
  reveal();
  if (!file_.close() || rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail_with_errno();
  }
  temporary_exists_ = false;
}

void OutputFile::fail_with_errno() const { fail<FileError>("cannot write '{}': {}", path_.string(), errno_text()); }

MappedOutput::MappedOutput(const OutputFile& file) : bytes_(file.size_) {
  if (bytes_ > 0) {
    address_ = mmap(nullptr, bytes_, PROT_READ, MAP_SHARED, file.file_.get(), 0);
  }
  if (address_ == MAP_FAILED) {
    file.fail_with_errno();
  }
}

MappedOutput::~MappedOutput() { munmap(address_, bytes_); }

void MappedOutput::leave_memory() const { madvise(address_, bytes_, MADV_DONTNEED); }

} // namespace cubrick::io
