#pragma once

#include <cubrick/context.hpp>
#include <cubrick/source.hpp>

#include <concepts>
#include <functional>
#include <span>

// Edits run on the device that holds their target, and are done when they return. Each marks exactly the
// bricks that it touches, and nothing if it is refused. Your own are in transform.hpp.
namespace cubrick {

/// A Volume, or an Edit of a live one.
template <class T>
concept TracksChanges = requires(T& owner, std::span<const Box> boxes) {
  { owner.modify_boxes(boxes) } -> std::same_as<MutableVolumeView>;
};

/// What is to be changed: `volume`, `edit`, `view`, or a box of one, as in `{volume, box}`. It refers to its owner.
class EditTarget {
public:
  template <TracksChanges Owner> EditTarget(Owner& owner) : EditTarget(owner, {{}, owner.view().info.size}) {}
  template <TracksChanges Owner>
  EditTarget(Owner& owner, const Box& box)
      : EditTarget(owner.view(), box, [&owner](std::span<const Box> boxes) { return owner.modify_boxes(boxes); }) {}
  EditTarget(const MutableVolumeView& view) : EditTarget(view, {{}, view.info.size}) {}
  EditTarget(const MutableVolumeView& view, const Box& box)
      : EditTarget(view, box, [view](std::span<const Box>) { return view; }) {}

  /// All of the volume.
  [[nodiscard]] const VolumeView& whole() const { return whole_; }
  [[nodiscard]] const Box& box() const { return box_; }
  /// Marks boxes of the whole as changed, and gives the whole for writing.
  [[nodiscard]] MutableVolumeView modify_boxes(std::span<const Box> boxes) const { return modify_(boxes); }

private:
  using Modify = std::function<MutableVolumeView(std::span<const Box>)>;

  /// Throws InvalidArgument if the box sticks out, or if voxels of the view share their memory.
  EditTarget(const VolumeView& whole, const Box& box, Modify modify);

  VolumeView whole_;
  Box box_;
  Modify modify_;
};

/// Sets every voxel to the nearest value that it can hold. Throws InvalidArgument for one beyond its type's range.
void fill(const Context& context, const EditTarget& target, double value);

/// What an integer does past the end of its range: it stays there, or goes on from the other end.
enum class Overflow : std::uint8_t { saturate, wrap };

/// Adds a finite amount to every value. For integer voxels it is first rounded to whole stored steps.
void add(const Context& context, const EditTarget& target, double amount, Overflow overflow = Overflow::saturate);

/// Copies `source`, as copy() does, to `origin` within the target.
void paste(const Context& context, const EditTarget& target, const VolumeSource& source, const Index3& origin = {});

/// In world units.
struct Sphere {
  Vec3d centre{};
  double radius = 0;
};

/// Fills the voxels whose centres lie in or on the sphere, which may stick out of the target.
void brush(const Context& context, const EditTarget& target, const Sphere& sphere, double value);

} // namespace cubrick
