#pragma once

#include "cli/commands.hpp"

#include <cubrick/live.hpp>
#include <cubrick/volume.hpp>

#include <optional>

namespace cubrick::cli {

/// A command's SRC, open for reading, and the context to work on it.
class Source {
public:
  /// For a live volume, `--device auto` means the device that holds it. For a file it means `automatic`.
  Source(const Arguments& arguments, std::string_view automatic);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const VolumeSource& volume() const { return volume_; }
  /// Nothing for a file.
  [[nodiscard]] const std::optional<Lease>& lease() const { return lease_; }

  /// Lets a live volume's version go, and waits for a newer one. Returns false, and holds no volume, if a stop
  /// comes first. Throws PublisherGone.
  bool advance(const std::stop_token& stop);

private:
  std::optional<LiveReader> reader_;
  std::optional<Lease> lease_;
  Context context_;
  VolumeSource volume_;
};

} // namespace cubrick::cli
