#pragma once

#include <string_view>

namespace cubrick::test {

/// Gives any bytes to the named parser. It may refuse them with an Error, which makes this return false. Anything else
/// that it throws or does wrong is a fault.
bool feed_parser(std::string_view target, std::string_view bytes);

} // namespace cubrick::test
