#pragma once

#include "core/descriptor.hpp"

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>

namespace cubrick::io {

/// A file that takes its name only on commit(). Until then any file of that name stays as it was, and
/// where the file system has unnamed files, not even a kill leaves anything behind.
class OutputFile {
public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { drop_name(); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Appends.
  void write(std::span<const std::byte> bytes);
  [[nodiscard]] auto appender() {
    return [this](std::span<const std::byte> bytes) { write(bytes); };
  }
  void overwrite_start(std::span<const std::byte> bytes);
  /// Moves all of another file's bytes to the end of this one, in steps with a `checkpoint` before each.
  void take_from(OutputFile& other, const std::function<void()>& checkpoint);
  void read_at(std::uint64_t offset, std::span<std::byte> target) const;
  /// Frees bytes that will not be read again, where the file system can, so that the disk never holds them twice.
  void give_up(std::uint64_t offset, std::uint64_t bytes);
  /// Gives it a hidden name, by which other processes can write to it until commit(). A kill leaves that behind.
  const std::filesystem::path& reveal();
  void commit();

private:
  friend class MappedOutput;
  friend class ScratchFile;

  void drop_name() noexcept;
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);
  [[noreturn]] void fail_with_errno() const;

  std::filesystem::path path_;
  /// Where `path_` leads, so that a symbolic link is written through and not replaced.
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool temporary_exists_ = false;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

/// Room beside a path, without a name on any file system. It cannot be committed.
class ScratchFile : public OutputFile {
public:
  explicit ScratchFile(const std::filesystem::path& beside) : OutputFile(beside) { drop_name(); }
};

/// Reads back, at random, what has been written to a file.
class MappedOutput {
public:
  explicit MappedOutput(const OutputFile& file);
  MappedOutput(const MappedOutput&) = delete;
  MappedOutput& operator=(const MappedOutput&) = delete;
  ~MappedOutput();

  template <class T> [[nodiscard]] std::span<const T> elements() const {
    return {static_cast<const T*>(address_), bytes_ / sizeof(T)};
  }
  /// Drops the pages read so far from this process's resident memory. They stay readable.
  void leave_memory() const;

private:
  std::size_t bytes_;
  void* address_ = nullptr;
};

} // namespace cubrick::io
