#pragma once

#include <cubrick/error.hpp>

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace cubrick {

/// Throws an `Exception` with a formatted message.
template <class Exception, class... Args> [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Exception(fmt::format(format, std::forward<Args>(args)...));
}

/// Why the last system call failed.
inline std::string errno_text() { return std::generic_category().message(errno); }

} // namespace cubrick
