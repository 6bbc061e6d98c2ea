// What libFuzzer calls. scripts/fuzz builds it, and names the target.

#include "fuzz/targets.hpp"

#include <cstdint>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const char* const target = std::getenv("CUBRICK_FUZZ_TARGET");
  cubrick::test::feed_parser(target != nullptr ? target : "", {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
