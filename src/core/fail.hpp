#pragma once

#include <cubrick/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace cubrick {

/// Throws an `Exception` with a formatted message.
template <class Exception, class... Args> [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  std::string message = fmt::format(format, std::forward<Args>(args)...);
  std::ranges::replace(message, '\0', '?'); // A file's bytes must not cut it short.
  throw Exception(message);
}

/// Why the last system call failed.
inline std::string errno_text() { return std::generic_category().message(errno); }

} // namespace cubrick
