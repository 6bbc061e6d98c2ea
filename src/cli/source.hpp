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
  [[nodiscard]] const VolumeView& view() const { return view_; }
  /// The leased version of a live volume.
  [[nodiscard]] std::optional<Version> version() const {
    return lease_ ? std::optional(lease_->version()) : std::nullopt;
  }

private:
  std::optional<Lease> lease_;
  Context context_;
  std::optional<Volume> volume_;
  VolumeView view_;
};

} // namespace cubrick::cli
