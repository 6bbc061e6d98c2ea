#include "support/devices.hpp"
#include "support/field.hpp"
#include "support/random.hpp"

namespace cubrick::test {
namespace {

class Brush : public OnEachDevice {
protected:
  void expect_exact(const VolumeInfo& info, const Box& box, const Sphere& sphere) const {
    const auto is_inside = [&](const Index3& at) {
      const Vec3d offset = info.index_to_world.apply(at.as<double>()) - sphere.centre;
      return holds(box, at) && dot(offset, offset) <= sphere.radius * sphere.radius;
    };
    Volume volume(context(), info);
    fill(context(), volume, 0);
    const Version before = volume.version();
    brush(context(), {volume, box}, sphere, 1);
    EXPECT_EQ(Field<std::uint8_t>::read(context(), volume.view()).values,
              Field<std::uint8_t>::of(info.size, is_inside).values);
    EXPECT_EQ(volume.changed_since(before), bricks_with(info.size, is_inside));
  }
};

TEST_P(Brush, FillsAndMarksExactlyItsVoxelsUnderAnyMatrix) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const VolumeInfo info{{131, 70, 66}, VoxelType::uint8, random.matrix()};
    const Vec3d centre = info.index_to_world.apply(Vec3d{64, 50, 50} + random.vector(seed % 2 == 0 ? 20 : 80));
    expect_exact(info, seed % 4 == 0 ? random.box_in(info.size) : Box{{}, info.size}, {centre, random.between(0, 60)});
  }
}

TEST_P(Brush, ABrickThatOnlyItsBoxOrTheSpaceBetweenVoxelsMeetsIsNotMarked) {
  const VolumeInfo info{{70, 70, 70}, VoxelType::uint8};
  for (const Sphere& sphere :
       {Sphere{{60, 60, 60}, 5}, Sphere{{60, 60, 60}, 4}, Sphere{{60, 30.5, 30.5}, 4.05}, Sphere{{64, 64, 64}, 0},
        Sphere{{3.5, 3.5, 3.5}, 0.8}, Sphere{{-1e9, 0, 0}, 5}, Sphere{{0, 0, 0}, 1e200}}) {
    expect_exact(info, {{}, info.size}, sphere);
  }
}

ON_EACH_DEVICE(Brush);

} // namespace
} // namespace cubrick::test
