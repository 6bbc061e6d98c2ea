#include "support/files.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const cubrick::test::TemporaryDirectory runtime; // Keeps the tests' live volumes apart from the user's.
  setenv("CUBRICK_RUNTIME_DIR", runtime.path().c_str(), 1);
  setenv("RC_PARAMS", "seed=1", 0);
  // compute-sanitizer sets it. A child that it does not follow would wait for it at CUB's first NVTX range.
  unsetenv("NVTX_INJECTION64_PATH");
  return RUN_ALL_TESTS();
}
