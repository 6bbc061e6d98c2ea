#include "support/files.hpp"

#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace cubrick::test {

namespace fs = std::filesystem;

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = fs::temp_directory_path() / "cubrick-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::runtime_error("cannot make a temporary directory");
  }
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryDirectory::write(std::string_view name, std::string_view contents) const {
  std::ofstream(path_ / name, std::ios::binary) << contents;
  return path_ / name;
}

std::string read_file(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

std::size_t count_entries(const fs::path& directory) {
  return std::distance(fs::directory_iterator(directory), fs::directory_iterator());
}

std::string gzip(std::string_view plain) {
  const TemporaryDirectory directory;
  gzFile file = gzopen((directory / "gz").c_str(), "wb");
  gzwrite(file, plain.data(), plain.size());
  gzclose(file);
  return read_file(directory / "gz");
}

fs::path data_directory() {
  const char* given = std::getenv("CUBRICK_DATA");
  return given != nullptr ? given : "../shared/data";
}

} // namespace cubrick::test
