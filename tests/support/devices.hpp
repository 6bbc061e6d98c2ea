#pragma once

#include "support/threads.hpp"

#include <cubrick/cubrick.hpp>

#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>

namespace cubrick::test {

/// Runs a suite once on the CPU and once on the GPU. Without a GPU the second run is skipped, or
/// fails if CUBRICK_REQUIRE_GPU=1.
class OnEachDevice : public testing::TestWithParam<const char*> {
protected:
  void SetUp() override {
    if (std::string_view(GetParam()) == "cuda" && !cuda_status().ok) {
      const char* required = std::getenv("CUBRICK_REQUIRE_GPU");
      ASSERT_STRNE(required, "1") << "CUBRICK_REQUIRE_GPU=1, but " << cuda_status().reason;
      GTEST_SKIP() << cuda_status().reason;
    }
    context_ = std::make_unique<Context>(choose_device(GetParam()));
  }

  [[nodiscard]] const Context& context() const { return *context_; }
  [[nodiscard]] Device device() const { return context().device(); }
  [[nodiscard]] Context budget_of(std::uint64_t budget) const { return Context(device(), Budget{budget}); }

private:
  std::unique_ptr<Context> context_;
};

#define ON_DEVICES(Suite, ...)                                                                                         \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), [](const auto& run) { return run.param; })
#define ON_EACH_DEVICE(Suite) ON_DEVICES(Suite, "cpu", "cuda")

inline const Context& host() {
  static const Context context(Device::cpu());
  return context;
}

/// The message of the `Exception` that `action` must throw.
template <class Exception, class Action> std::string message_of(Action action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

/// The budget that `action` asks for when it is refused.
template <class Action> std::uint64_t budget_needed_by(Action action) {
  try {
    action();
  } catch (const OverBudget& error) {
    return error.needed();
  }
  ADD_FAILURE() << "the budget was enough";
  return 0;
}

#define EXPECT_FAILS(Exception, expression, cause)                                                                     \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, ::cubrick::test::message_of<Exception>([&] { (void)(expression); }))

} // namespace cubrick::test
