#pragma once

#include <cubrick/volume.hpp>

namespace cubrick::bench {

/// sphere: the distance from the grid's centre less 0.4 of the shortest side, at level 0.
/// gyroid: sin x cos y + sin y cos z + sin z cos x with 8 periods an axis, at level 0.1.
enum class Shape : std::uint8_t { sphere, gyroid };

constexpr double level_of(Shape shape) { return shape == Shape::sphere ? 0 : 0.1; }

/// Integer types hold the same function through a slope and an intercept.
Volume generate(const Context& context, Shape shape, const Index3& size, VoxelType type);

/// One of the real scans in CUBRICK_DATA, if it is there.
std::optional<Volume> read_scan(const Context& context, std::string_view name);
constexpr const char* kNoScans = "skipped: set CUBRICK_DATA";

/// Bytes read plus written each second by a large copy on the device. It is measured once.
double copy_rate(Device device);

} // namespace cubrick::bench
