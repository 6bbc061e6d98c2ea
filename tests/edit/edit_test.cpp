#include "support/devices.hpp"
#include "support/field.hpp"
#include "support/kernels.hpp"
#include "support/random.hpp"

#include <cmath>

namespace cubrick::test {
namespace {

using Edits = OnEachDevice;

/// What a voxel of type T makes of an exact result.
template <class T> T saturated(double exact) {
  using Limits = std::numeric_limits<T>;
  return static_cast<T>(Limits::is_integer ? std::clamp<double>(std::nearbyint(exact), Limits::min(), Limits::max())
                                           : exact);
}

template <class T> T wrapped(double exact) {
  return std::is_integral_v<T> ? static_cast<T>(static_cast<std::int64_t>(exact)) : static_cast<T>(exact);
}

/// Makes a random edit, and returns the same as a function of a voxel.
template <class T>
std::function<T(T, const Index3&)> edit_somehow(const Context& context, const EditTarget& target, Random& random) {
  const double amount = std::round(random.between(-1, 1) * (random.below(2) == 0 ? 200 : 0x1p33));
  const double added = std::is_same_v<T, float> ? static_cast<float>(amount) : amount;
  const auto ripple = [](T voxel, const Index3& at) { return saturated<T>(Ripple{}(voxel, at)); };
  switch (random.below(6)) {
  case 0: fill(context, target, saturated<T>(amount)); return [=](T, const Index3&) { return saturated<T>(amount); };
  case 1: add(context, target, amount); return [=](T voxel, const Index3&) { return saturated<T>(voxel + added); };
  case 2:
    add(context, target, amount, Overflow::wrap);
    return [=](T voxel, const Index3&) { return wrapped<T>(voxel + added); };
  case 3: transform(context, target, Ripple{}); return ripple;
  case 4: ripple_on_any_device(context, target); return ripple;
  default:
    const auto patch = Field<T>::random(target.box().size, 0, 100, 1);
    paste(context, target, patch.view());
    return [patch, origin = target.box().origin](T, const Index3& at) { return patch[at - origin]; };
  }
}

/// Dense, padded, mirrored, spaced out or misaligned voxels in `memory`, which is large enough.
MutableVolumeView lay_out(const VolumeInfo& info, Buffer<std::byte>& memory, Random& random) {
  const std::int64_t voxel = voxel_bytes(info.type);
  const std::int64_t layout = random.below(6);
  MutableVolumeView view{info, memory.data() + random.below(5) * (layout == 0 ? 1 : voxel), {}, memory.device()};
  const std::int64_t step = layout == 1 ? 2 * voxel : voxel;
  const std::int64_t row = step * (info.size.x + (layout == 2 ? 3 : 0));
  view.strides = {step, row, row * info.size.y};
  if (layout == 3) {
    view.data += (info.size.y - 1) * row;
    view.strides.y = -row;
  }
  return view;
}

TEST_P(Edits, MatchAModelAndMarkExactlyTheirBricks) {
  for (unsigned seed = 0; seed < 48; ++seed) {
    Random random(seed);
    with_voxel_type(static_cast<VoxelType>(seed % 8), [&]<class T>(T) {
      auto model = Field<T>::random(random.size({150, 70, 6}), std::is_signed_v<T> ? -128 : 0, 127, seed);
      Buffer<std::byte> memory(context(), (2 * product(model.size + Index3{3, 0, 0}) + 5) * sizeof(T));
      Volume volume = Volume::borrow(lay_out(model.view().info, memory, random));
      copy(context(), model.view(), volume.modify());
      for (int step = 0; step < 6; ++step) {
        const Box box = step % 3 == 0 ? Box{{}, model.size} : random.box_in(model.size);
        const Version before = volume.version();
        const auto same_edit = edit_somehow<T>(context(), {volume, box}, random);
        for_each_index(box.size, [&](const Index3& in_box) {
          const Index3 at = box.origin + in_box;
          model[at] = same_edit(model[at], at);
        });
        ASSERT_EQ(Field<T>::read(context(), volume.view()).values, model.values) << seed << ' ' << step;
        ASSERT_EQ(volume.changed_since(before),
                  bricks_with(model.size, [&](const Index3& at) { return holds(box, at); }));
      }
    });
  }
}

TEST_P(Edits, AddingOneWrapsAfter255OnlyOnRequest) {
  const Field<std::uint8_t> field{{3, 1, 1}, {253, 254, 255}};
  for (const Overflow overflow : {Overflow::saturate, Overflow::wrap}) {
    Volume volume(context(), field.view());
    add(context(), volume, 1, overflow);
    const std::vector<std::uint8_t> due{254, 255, overflow == Overflow::wrap ? std::uint8_t{0} : std::uint8_t{255}};
    EXPECT_EQ(Field<std::uint8_t>::read(context(), volume.view()).values, due);
  }
}

TEST_P(Edits, ValuesGoThroughTheSlopeAndIntercept) {
  Volume volume(context(), VolumeInfo{.size = {5, 4, 3}, .type = VoxelType::uint8, .slope = -0.5, .intercept = 10});
  const auto value = [&] { return value_range(context(), volume.view()).value_or(ValueRange{}).max; };
  fill(context(), volume, 4.1);
  EXPECT_EQ(value(), 4);
  add(context(), volume, 1.5);
  EXPECT_EQ(value(), 5.5);
  transform(context(), volume, [](double old, const Index3&) { return -2 * old; });
  transform(context(), volume, [](double, const Index3&) { return NAN; });
  EXPECT_EQ(value(), -11);
  add(context(), volume, 1e300);
  EXPECT_EQ(value(), 10);
  EXPECT_FAILS(InvalidArgument, fill(context(), volume, 11), "from -117.5 to 10");
}

TEST_P(Edits, AHostVolumeIsEditedWhereItIs) {
  auto field = Field<float>::random({9, 8, 7}, 1, 1, 1);
  add(context(), view_of(field.values.data(), field.size), 2);
  fill(context(), {view_of(field.values.data(), field.size), {{}, {1, 1, 1}}}, NAN);
  EXPECT_TRUE(std::isnan(field.values[0]));
  EXPECT_EQ(std::ranges::count(field.values, 3.0F), product(field.size) - 1);
}

TEST_P(Edits, ARefusedEditChangesAndMarksNothing) {
  const auto field = Field<std::int16_t>::random({9, 8, 7}, 0, 9, 1);
  Volume volume(context(), field.view());
  EXPECT_FAILS(InvalidArgument, fill(context(), {volume, {{5, 0, 0}, {5, 1, 1}}}, 0), "sticks out");
  EXPECT_FAILS(InvalidArgument, fill(context(), volume, 32768), "from -32768 to 32767");
  EXPECT_FAILS(InvalidArgument, fill(context(), volume, NAN), "cannot store");
  EXPECT_FAILS(InvalidArgument, add(context(), volume, INFINITY), "finite");
  EXPECT_FAILS(InvalidArgument, paste(context(), volume, field.view(), {0, 0, 1}), "sticks out");
  EXPECT_FAILS(InvalidArgument, paste(context(), volume, Field<float>::random({1, 1, 1}, 0, 1, 1).view()),
               "must match");
  EXPECT_FAILS(InvalidArgument, brush(context(), volume, {{}, -1}, 0), "not negative");
  EXPECT_EQ(volume.version(), 1);
  EXPECT_EQ(Field<std::int16_t>::read(context(), volume.view()).values, field.values);

  MutableVolumeView repeated = volume.modify();
  repeated.strides.y = 2;
  EXPECT_FAILS(InvalidArgument, add(context(), repeated, 1), "share memory");
}

ON_EACH_DEVICE(Edits);

using LargeEdits = OnEachDevice;

TEST_P(LargeEdits, ReachVoxelsPast2To32) {
  const Index3 size{2048, 2048, 1030};
  Volume volume(context(), VolumeInfo{size, VoxelType::uint8});
  fill(context(), volume, 4);
  add(context(), volume, 1);
  add(context(), {volume, {{1, 1, 1}, size - Index3{1, 1, 1}}}, 2);
  const auto corner = Field<std::uint8_t>::read(context(), volume.view().cropped({{0, 2047, 1029}, {2048, 1, 1}}));
  EXPECT_EQ(corner.values[0], 5);
  EXPECT_EQ(std::ranges::count(corner.values, 7), 2047);
}

ON_DEVICES(LargeEdits, "cuda");

} // namespace
} // namespace cubrick::test
