#pragma once

#include <string_view>

namespace cubrick::test {

/// Runs a part of a test that needs a fresh process, and throws if it fails. `words` ends with a null.
void run_scenario(std::string_view name, char** words);

} // namespace cubrick::test
