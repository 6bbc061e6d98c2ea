#pragma once

#include "core/fail.hpp"

#include <filesystem>

namespace cubrick::io {

/// Runs `action`, and words whatever is wrong with the file as a FileError that names it.
template <class Action> auto naming(const std::filesystem::path& path, Action action) {
  const auto refuse = [&](const Error& cause) {
    return FileError(fmt::format("cannot read '{}': {}", path.string(), cause.what()));
  };
  try {
    return action();
  } catch (const FileError& error) {
    throw refuse(error);
  } catch (const InvalidArgument& error) {
    throw refuse(error);
  } catch (const LimitExceeded& error) {
    throw refuse(error);
  }
}

} // namespace cubrick::io
