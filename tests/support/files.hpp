#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace cubrick::test {

/// A fresh directory that is removed with everything in it.
class TemporaryDirectory {
public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  /// Writes a file and returns its path.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::filesystem::path write(std::string_view name, std::string_view contents) const;

private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
std::size_t count_entries(const std::filesystem::path& directory);
std::string gzip(std::string_view plain);

/// CUBRICK_DATA, or ../shared/data. It may not exist.
std::filesystem::path data_directory();

#define SKIP_WITHOUT_DATA()                                                                                            \
  if (!std::filesystem::exists(::cubrick::test::data_directory() / "expected.json"))                                   \
  GTEST_SKIP() << "no test data in " << ::cubrick::test::data_directory() << ": set CUBRICK_DATA"

} // namespace cubrick::test
