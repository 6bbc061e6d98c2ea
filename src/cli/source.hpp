#pragma once

#include "cli/commands.hpp"
#include "cli/effort.hpp"

#include <cubrick/live.hpp>
#include <cubrick/volume.hpp>

#include <optional>

namespace cubrick::cli {

/// The volume file that the arguments name and describe.
VolumeSource open_file(const Arguments& arguments);

/// `--device auto` starts a GPU only if that pays.
std::string device_for(const Arguments& arguments, Effort effort);
Context context_for(const Arguments& arguments, Effort effort);

/// Throws InvalidArgument if the output is the file that the command reads.
void require_other_output(const Arguments& arguments);

/// A command's SRC, open for reading, and the context to work on it.
class Source {
public:
  /// For a live volume, `--device auto` means the device that holds it.
  Source(const Arguments& arguments, const std::function<Effort(const VolumeInfo&)>& effort);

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
  VolumeSource volume_;
  Context context_;
};

} // namespace cubrick::cli
