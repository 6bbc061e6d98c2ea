#pragma once

#include "support/process.hpp"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace cubrick::test {

using nlohmann::json;
using Words = std::vector<std::string>;

inline Process::Result cubrick(const Words& arguments) { return Process("cubrick", arguments).finish(); }

inline json cubrick_json(Words arguments) {
  arguments.emplace_back("--json");
  const Process::Result result = cubrick(arguments);
  EXPECT_EQ(result.status, 0) << result.errors;
  return json::parse(result.output);
}

inline void expect_one_line(const Process::Result& result, int status, const char* cause) {
  EXPECT_EQ(result.status, status) << cause;
  EXPECT_EQ(result.output, "");
  EXPECT_EQ(std::ranges::count(result.errors, '\n'), 1) << result.errors;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, result.errors);
}

} // namespace cubrick::test
