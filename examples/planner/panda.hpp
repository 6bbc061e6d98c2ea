#pragma once

#include <cubrick/cert_io.hpp>

#include <cmath>
#include <numbers>
#include <ranges>

// The hand of a Franka Emika Panda.
namespace panda {

inline cubrick::Quaternion turn_about(const cubrick::Vec3d& axis, double angle) {
  const cubrick::Vec3d v = axis * std::sin(angle / 2);
  return {v.x, v.y, v.z, std::cos(angle / 2)};
}

/// The pose that is `inner` within the frame `outer`.
inline cubrick::Pose compose(const cubrick::Pose& outer, const cubrick::Pose& inner) {
  const auto [ax, ay, az, aw] = outer.orientation;
  const auto [bx, by, bz, bw] = inner.orientation;
  const cubrick::Vec3d a{ax, ay, az};
  const cubrick::Vec3d b{bx, by, bz};
  const cubrick::Vec3d v = b * aw + a * bw + cross(a, b);
  return {outer.apply(inner.position), {v.x, v.y, v.z, aw * bw - dot(a, b)}};
}

/// Where the hand is for the angles of the seven joints. The lengths are those of the robot's URDF.
inline cubrick::Pose hand_pose(const std::array<double, 7>& joints) {
  constexpr std::array<cubrick::Vec3d, 7> offsets{
      {{0, 0, 0.333}, {}, {0, -0.316, 0}, {0.0825, 0, 0}, {-0.0825, 0.384, 0}, {}, {0.088, 0, 0}}};
  constexpr std::array quarter_turns{0, -1, 1, 1, -1, 1, 1};
  cubrick::Pose pose;
  for (const auto [offset, turns, angle] : std::views::zip(offsets, quarter_turns, joints)) {
    pose = compose(pose, {offset, turn_about({1, 0, 0}, turns * std::numbers::pi / 2)});
    pose = compose(pose, {{}, turn_about({0, 0, 1}, angle)});
  }
  return compose(pose, {{0, 0, 0.107}, turn_about({0, 0, 1}, -std::numbers::pi / 4)});
}

/// The palm and the two fingers, as wide open as in MotionBenchMaker's problems, from the folder with hand.obj and
/// finger.obj.
inline std::vector<cubrick::Convex> read_hand(const std::filesystem::path& meshes) {
  const cubrick::Convex finger = cubrick::read_parts(meshes / "finger.obj").front();
  return {cubrick::read_parts(meshes / "hand.obj").front(), finger.placed({{0, 0.065, 0.0584}}),
          finger.placed({{0, -0.065, 0.0584}, turn_about({0, 0, 1}, std::numbers::pi)})};
}

} // namespace panda
