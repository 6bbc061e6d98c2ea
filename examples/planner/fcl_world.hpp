#pragma once

#include <cubrick/grow.hpp>

/// A body among obstacles, as FCL sees them.
class FclWorld {
public:
  /// A part is a sphere, or has a volume and no radius.
  FclWorld(const cubrick::Scene& scene, std::span<const cubrick::Convex> body);

  [[nodiscard]] bool collides(const cubrick::Pose& pose) const;

private:
  struct Objects;
  std::shared_ptr<Objects> objects_;
};
