#pragma once

#include "cli/commands.hpp"
#include "core/fail.hpp"

#include <nlohmann/json.hpp>

namespace cubrick::cli {

using Json = nlohmann::ordered_json;

/// One line, or for `info` and `devices` a few, on standard output.
inline void print_result(const Arguments& arguments, const Json& json, const std::string& text) {
  fmt::print("{}\n", arguments.json ? json.dump(-1, ' ', false, Json::error_handler_t::replace) : text);
  if (std::fflush(stdout) != 0) {
    fail<FileError>("cannot write to standard output: {}", errno_text());
  }
}

} // namespace cubrick::cli
