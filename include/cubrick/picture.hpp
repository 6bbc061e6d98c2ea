#pragma once

#include <cubrick/buffer.hpp>
#include <cubrick/sample.hpp>

#include <vector>

// Pictures in true proportions. A scan that names its anatomical space is turned as clinicians expect.
namespace cubrick {

struct Rgb {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;

  friend bool operator==(const Rgb&, const Rgb&) = default;
};

/// Rows from the top, without gaps, on the device of the context that made it.
struct Image {
  int width = 0;
  int height = 0;
  Buffer<Rgb> pixels;
};

/// A grey picture of a volume one voxel thick, such as a slice(). `window` has the values that become black and
/// white; by default it leaves out the rarest extremes. A small slice is enlarged, and what is not finite is black.
/// If it is thin along several axes, `across` says which one was cut; by default it is the last.
[[nodiscard]] Image draw_slice(const Context& context, const VolumeView& slice, std::optional<ValueRange> window = {},
                               std::optional<Axis> across = {});

enum class RenderMode : std::uint8_t { shaded, maximum };

/// How one value looks. Between stops the look changes evenly, and beyond the outer ones it stays.
struct TransferStop {
  double value = 0;
  Rgb colour;
  /// The share of light, from 0 to 1, that a layer stops if it is a hundredth of the volume's diagonal thick.
  double opacity = 0;
};

struct RenderOptions {
  static constexpr int kLongestSide = 16384;
  static constexpr std::size_t kMostStops = 16;

  RenderMode mode = RenderMode::shaded;
  int width = 1024;
  int height = 1024;
  /// Degrees by which the eye goes to the right of the volume's front, and then above it.
  double azimuth = 30;
  double elevation = 15;
  /// At 1 the whole volume just fits.
  double zoom = 1;
  // NOLINTBEGIN(readability-redundant-member-init): GCC lets designated initialisers omit only such members
  /// The values from clear to solid, or for `maximum` from black to white. By default it is found from the volume.
  std::optional<ValueRange> window{};
  /// For `shaded`, in place of the window: at least two stops, in order of value.
  std::vector<TransferStop> transfer{};
  Rgb background{};
  // NOLINTEND(readability-redundant-member-init)

  /// Throws InvalidArgument unless a picture can be made with these.
  void validate() const;
};

/// Casts parallel rays through a volume of any size, on any device. What is not finite is clear. Without a window
/// or a transfer function, a source that does not fit the budget is read twice.
[[nodiscard]] Image render(const Context& context, const VolumeSource& source, const RenderOptions& options = {},
                           const Monitor& monitor = {});

} // namespace cubrick
