#include "fuzz/targets.hpp"
#include "support/files.hpp"

#include <gtest/gtest.h>

namespace cubrick::test {
namespace {

TEST(Fuzzing, SamplesAreReadAndFindingsDoNoHarm) {
  const std::filesystem::path inputs = "tests/fuzz/inputs";
  if (!exists(inputs)) {
    GTEST_SKIP() << "it needs the source tree as its working directory";
  }
  for (const std::filesystem::path& target : std::filesystem::directory_iterator(inputs)) {
    for (const std::filesystem::path& input : std::filesystem::directory_iterator(target)) {
      const bool is_accepted = feed_parser(target.filename().string(), read_file(input));
      EXPECT_TRUE(is_accepted || !input.filename().string().starts_with("sample")) << input;
    }
  }
}

} // namespace
} // namespace cubrick::test
