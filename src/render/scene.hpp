#pragma once

#include "render/shading.hpp"

#include <cubrick/picture.hpp>

// What rays need to know, in the units that they work in.
namespace cubrick::rendering {

/// Parallel rays, in voxel indices.
struct Camera {
  int width = 0;
  int height = 0;
  /// Where the top left ray passes the volume's centre, and the way to the next ray on the right and below.
  Vec3f corner{};
  Vec3f across{};
  Vec3f down{};
  /// From one sample to the next.
  Vec3f step{};
  /// Turns a gradient along the indices into one along the picture's right, down and away.
  Vec3<Vec3f> gradient_to_view{};
  /// The step's length over the volume's diagonal.
  float step_share = 0;

  Camera() = default;
  Camera(const VolumeInfo& volume, const RenderOptions& options);
};

/// How a voxel looks. `depth` is the optical depth of one step.
template <class Float> struct Look {
  Vec3<Float> colour;
  Float depth;
};

/// Rays work on tones, which run from 0 to 1 over the window or the transfer function.
struct Transfer {
  /// A tone is `(stored - offset) * scale`.
  double offset = 0;
  double scale = 1;
  int stops = 0;
  float tones[RenderOptions::kMostStops]{};
  Look<float> looks[RenderOptions::kMostStops]{};
  /// One over the way from the stop before.
  float steepness[RenderOptions::kMostStops]{};
  /// All that is not strictly between these tones is clear.
  float clear_up_to = 0;
  float clear_from = 0;

  Transfer() = default;
  Transfer(const VolumeInfo& volume, const std::vector<TransferStop>& given, double step_share);

  /// For the lanes of a mask, which has some. The others are clear.
  template <class Lanes, class Float>
  [[nodiscard]] CUBRICK_INLINE Look<Float> look_of(Float tone, Lanes::Mask open) const {
    Look<Float> look{};
    for (int upper = 1; Lanes::any(open); ++upper) {
      while (upper + 1 < stops && !Lanes::any(open && tone <= tones[upper])) {
        ++upper;
      }
      const Float share = lesser(greater((tone - tones[upper - 1]) * steepness[upper], 0.0F), 1.0F);
      const Look<float>& from = looks[upper - 1];
      const Look<float>& to = looks[upper];
      look = {chosen(open, scaled_sum(to.colour - from.colour, share, from.colour), look.colour),
              open ? from.depth + (to.depth - from.depth) * share : look.depth};
      if (Lanes::kCount == 1 || upper + 1 == stops) {
        break;
      }
      open = open && tone > tones[upper];
    }
    return look;
  }
};

struct Scene {
  RenderMode mode = RenderMode::shaded;
  Index3 size{};
  Camera camera;
  Transfer transfer;
  Vec3f background{};

  /// The options have a window or a transfer function.
  Scene(const VolumeInfo& volume, const RenderOptions& options);
};

} // namespace cubrick::rendering
