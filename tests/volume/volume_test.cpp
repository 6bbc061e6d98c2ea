#include "core/arithmetic.hpp"
#include "support/devices.hpp"
#include "support/field.hpp"
#include "support/properties.hpp"

#include <cmath>

namespace cubrick::test {
namespace {

using Volumes = OnEachDevice;

Box any_box_in(const Index3& size) {
  const auto pick = [](std::int64_t low, std::int64_t end) {
    return *rc::gen::resize(100, rc::gen::inRange(low, end));
  };
  const Index3 origin{pick(0, size.x), pick(0, size.y), pick(0, size.z)};
  const auto length = [&](int axis) { return pick(1, size[axis] - origin[axis] + 1); };
  return {origin, {length(0), length(1), length(2)}};
}

TEST_P(Volumes, CopyingABoxChangesItAlone) {
  const auto check = [&]<class T>(T) {
    auto due = Field<T>::random({48, 9, 7}, 0, 100, 1);
    Volume volume(context(), due.view());
    EXPECT_TRUE(rc::check([&](unsigned seed) {
      const Box box = any_box_in(due.size);
      const auto patch = Field<T>::random(due.size, 0, 100, seed);
      copy(context(), patch.view().cropped(box), volume.modify(box));
      for_each_index(box.size, [&](const Index3& in_box) {
        const Index3 at{box.origin.x + in_box.x, box.origin.y + in_box.y, box.origin.z + in_box.z};
        due[at] = patch[at];
      });
      RC_ASSERT(Field<T>::read(context(), volume.view()).values == due.values);
    }));
  };
  check(std::uint8_t{});
  check(double{});
}

TEST_P(Volumes, OverlappingCopiesReadTheOldValues) {
  const auto field = Field<std::int32_t>::random({300, 20, 10}, 0, 1000, 2);
  Volume volume(context(), field.view());
  copy(context(), volume.view().cropped({{0, 0, 0}, {299, 19, 9}}), volume.modify({{1, 1, 1}, {299, 19, 9}}));
  const auto due = Field<std::int32_t>::of(field.size, [&](const Index3& at) {
    return product(at) == 0 ? field[at] : field[{at.x - 1, at.y - 1, at.z - 1}];
  });
  EXPECT_EQ(Field<std::int32_t>::read(context(), volume.view()).values, due.values);
}

TEST_P(Volumes, CopiesThatWouldChangeValuesAreRefused) {
  const auto field = Field<float>::random({4, 4, 4}, 0, 9, 1);
  for (const VolumeInfo& info :
       {VolumeInfo{{4, 4, 5}}, VolumeInfo{{4, 4, 4}, VoxelType::int32}, VolumeInfo{.size = {4, 4, 4}, .slope = 2}}) {
    Volume volume(context(), info);
    EXPECT_FAILS(InvalidArgument, copy(context(), field.view(), volume.modify()), "must match");
  }
}

TEST_P(Volumes, ValueRangeIsScaledAndSkipsWhatIsNotFinite) {
  auto field = Field<float>::random({70, 33, 5}, -5, 5, 3);
  field[{69, 32, 4}] = 8;
  field[{0, 0, 0}] = NAN;
  field[{1, 0, 0}] = -INFINITY;
  VolumeView view = field.view();
  view.info.slope = -2;
  view.info.intercept = 1;
  const ValueRange range = value_range(context(), view).value_or(ValueRange{});
  EXPECT_EQ(range.min, -15);
  EXPECT_EQ(range.max, 11);
  EXPECT_FALSE(value_range(context(), view.cropped({{}, {2, 1, 1}})));
}

ON_EACH_DEVICE(Volumes);

TEST(Bricks, ChangedAreExactlyThoseTouched) {
  const Index3 size{130, 64, 193};
  std::vector<std::uint8_t> memory(product(size));
  EXPECT_TRUE(rc::check([&] {
    Volume volume = Volume::borrow(view_of(memory.data(), size));
    std::ignore = volume.modify(any_box_in(size));
    const Version before = volume.version();
    const std::array boxes{any_box_in(size), any_box_in(size)};
    for (const Box& box : boxes) {
      RC_ASSERT(volume.modify(box).data == reinterpret_cast<std::byte*>(&memory[dot(box.origin, {1, 130, 8320})]));
    }
    std::vector<Box> due;
    for_each_index({3, 1, 4}, [&](const Index3& at) {
      const Box brick{{64 * at.x, 0, 64 * at.z}, {at.x == 2 ? 2 : 64, 64, at.z == 3 ? 1 : 64}};
      const auto meets = [&](const Box& box, int axis) {
        return box.origin[axis] < brick.origin[axis] + 64 && brick.origin[axis] < box.origin[axis] + box.size[axis];
      };
      if (std::ranges::any_of(boxes, [&](const Box& box) { return meets(box, 0) && meets(box, 2); })) {
        due.push_back(brick);
      }
    });
    RC_ASSERT(volume.changed_since(before) == due);
    RC_ASSERT(volume.changed_since(volume.version()).empty());
    RC_ASSERT(volume.changed_since(0).size() == 12U);
  }));
}

TEST(Views, CroppingKeepsThePlaceInTheWorld) {
  const VolumeInfo info{{9, 9, 9}, VoxelType::uint8, Affine::scaling({2, -1, 3}, {10, 20, 30})};
  EXPECT_EQ(info.cropped({{1, 2, 3}, {8, 1, 1}}).index_to_world.apply({1, 0, 0}), (Vec3d{14, 18, 39}));
  for (const Box& box : {Box{{1, 0, 0}, {9, 1, 1}}, Box{{0, -1, 0}, {1, 1, 1}}, Box{{0, 0, 0}, {1, 1, 0}}}) {
    EXPECT_FAILS(InvalidArgument, info.cropped(box), "sticks out");
  }
}

TEST(Arithmetic, DivisorAgreesWithDivision) {
  EXPECT_TRUE(rc::check([](std::uint32_t a, std::uint32_t b, std::uint8_t shift) {
    const std::uint32_t divisor = std::max(b >> (1 + shift % 31), 1U);
    const std::uint32_t top = INT32_MAX / divisor * divisor;
    for (const std::uint32_t number : {a >> 1, top, top - 1, std::uint32_t{INT32_MAX}}) {
      RC_ASSERT(Divisor(divisor).divide(number) == number / divisor);
    }
  }));
}

} // namespace
} // namespace cubrick::test
