#include "render/ray.hpp"
#include "support/field.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/random.hpp"
#include "support/sources.hpp"

#include <hwy/targets.h>

#include <cmath>

namespace cubrick::test {
namespace {

using Rendering = OnEachDevice;

constexpr Rgb kWhite{255, 255, 255};

RenderOptions from_the_front(RenderMode mode, int side) {
  return {.mode = mode, .width = side, .height = side, .azimuth = 0, .elevation = 0, .window = ValueRange{0, 255}};
}

/// Smooth blobs with clear space between them.
template <class T> Field<T> blobs(const Index3& size) {
  return Field<T>::of(size, [](const Index3& index) {
    const Vec3d at = index.as<double>() * 0.15;
    return std::max(250 * std::sin(at.x) * std::sin(at.y + 1) * std::sin(0.8 * at.z) - 125, 0.0);
  });
}

TEST_P(Rendering, MaximumIntensityIsTheGreatestVoxelOnEachRay) {
  // Runs of three, so that some sample meets the full value, and sparse, so that most cubes are skipped.
  constexpr int side = 40;
  auto field = Field<std::uint8_t>::random({side, 50, side}, 0, 0, 1);
  Random random(1);
  for (int run = 0; run < 60; ++run) {
    const Index3 at{random.below(side), 3 * random.below(16), random.below(side)};
    field[at] = field[at + Index3{0, 1, 0}] = field[at + Index3{0, 2, 0}] =
        static_cast<std::uint8_t>(random.below(256));
  }
  const HostImage image = render(context(), field.view(), from_the_front(RenderMode::maximum, side));
  for_each_index({side, 1, side}, [&](const Index3& at) {
    int most = 0;
    for (std::int64_t y = 0; y < field.size.y; ++y) {
      most = std::max<int>(most, field[{at.x, y, at.z}]);
    }
    EXPECT_NEAR(image.at(at.x, side - 1 - at.z).green, most, 1);
  });
}

TEST_P(Rendering, LightFadesAsBeerAndLambertSay) {
  const auto field = Field<float>::random({30, 40, 30}, 1, 1, 1);
  const double thickness = 40 / std::sqrt(30 * 30 + 40 * 40 + 30 * 30) * 100;
  for (const double opacity : {0.002, 0.01, 0.04}) {
    RenderOptions options = from_the_front(RenderMode::shaded, 16);
    options.window.reset();
    options.transfer = {{0, {}, 0}, {1, {}, opacity}};
    options.background = kWhite;
    EXPECT_NEAR(HostImage(render(context(), field.view(), options)).at(8, 8).red,
                255 * std::pow(1 - opacity, thickness), 1.5);
  }
}

TEST_P(Rendering, SkippingClearCubesChangesNothing) {
  const auto field = blobs<float>({70, 60, 50});
  for (const double azimuth : {0, 37, 90, 200}) {
    RenderOptions options{.width = 96, .height = 80, .azimuth = azimuth, .elevation = azimuth / 3};
    options.transfer = {{-1, kWhite, 0}, {10, kWhite, 0}, {125, {255, 0, 0}, 0.5}};
    const HostImage skipped = render(context(), field.view(), options);
    options.transfer[0].opacity = 1e-12; // Now no cube is clear.
    EXPECT_GT(skipped.lit_share(), 0.05);
    EXPECT_LE(difference(skipped, render(context(), field.view(), options)), 1);
  }
}

TEST_P(Rendering, DevicesAndBudgetsAgreeWithinOneLevel) {
  for (unsigned seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    with_voxel_type(static_cast<VoxelType>(seed % 8), [&]<class T>(T) {
      const auto field = blobs<T>({100, 90, 60});
      VolumeView view = field.view();
      view.info = {field.size, view.info.type,         seed < 2 ? Affine{} : random.matrix(),
                   Space::lps, seed == 3 ? -2.0 : 1.0, 7};
      const RenderOptions options{seed < 8 ? RenderMode::shaded : RenderMode::maximum, 61, 47, random.between(0, 360),
                                  seed < 2 ? 0 : random.between(-90, 90)};
      const HostImage due = render(host(), view, options);
      EXPECT_GT(due.lit_share(), 0.02);
      EXPECT_LE(difference(render(context(), view, options), due), 1);
      const std::uint64_t least = budget_needed_by([&] { std::ignore = render(budget_of(1), served(view), options); });
      EXPECT_LE(difference(render(budget_of(least), served(view), options), due), 1);
    });
  }
}

TEST_P(Rendering, ThickSlicesKeepTheirProportions) {
  const auto field = Field<std::uint8_t>::of({64, 64, 16}, [](const Index3& at) {
    const Vec3d offset = Index3{at.x, at.y, 4 * at.z}.as<double>() - Vec3d{31.5, 31.5, 30};
    return std::clamp(128 + 12 * (24 - std::sqrt(dot(offset, offset))), 0.0, 255.0);
  });
  VolumeView view = field.view();
  view.info.index_to_world = Affine::scaling({0.5, 0.5, 2});
  const HostImage image = render(context(), view, from_the_front(RenderMode::maximum, 128));
  int across = 0;
  int down = 0;
  for (int index = 0; index < 128; ++index) {
    across += image.at(index, 64).red >= 128 ? 1 : 0;
    down += image.at(64, index).red >= 128 ? 1 : 0;
  }
  EXPECT_NEAR(across, 96, 2);
  EXPECT_NEAR(down, 96, 2);
}

TEST_P(Rendering, APatientFacesTheViewerInEverySpace) {
  // A spot on the patient's upper right.
  const auto field =
      Field<std::uint8_t>::of({16, 16, 16}, [](const Index3& at) { return at.x > 11 && at.z > 11 ? 255 : 0; });
  for (const auto& [space, signs] :
       {std::pair(Space::ras, Vec3d{1, 1, 1}), {Space::las, {-1, 1, 1}}, {Space::lps, {-1, -1, 1}}}) {
    VolumeView view = field.view();
    view.info.space = space;
    view.info.index_to_world = Affine::scaling(signs);
    const Vec3d spot = HostImage(render(context(), view, from_the_front(RenderMode::shaded, 32))).centre_of_light();
    EXPECT_LT(spot.x, 0.25);
    EXPECT_LT(spot.y, 0.25);
  }
}

TEST_P(Rendering, OddVolumesGiveSensiblePictures) {
  const RenderOptions small{.width = 33, .height = 17};
  const auto lit_share = [&](const Field<float>& field) {
    return HostImage(render(context(), field.view(), small)).lit_share();
  };
  EXPECT_GT(lit_share({{1, 1, 1}, {5}}), 0.1);
  EXPECT_EQ(lit_share({{2, 1, 1}, {NAN, INFINITY}}), 0);
  EXPECT_EQ(lit_share(Field<float>::random({9, 9, 9}, 0, 0, 1)), 0);
  auto speck = Field<float>::random({200, 200, 200}, 0, 0, 1);
  for_each_index({3, 3, 3}, [&](const Index3& at) { speck[at + Index3{101, 101, 101}] = 1; });
  speck.values[0] = NAN;
  EXPECT_GT(HostImage(render(context(), speck.view(), {.width = 64, .height = 64, .zoom = 10})).lit_share(), 0);
}

TEST_P(Rendering, TheLastLayerShowsBesideAFillValue) {
  for (const float fill : {NAN, -1e30F, -2e9F}) {
    const auto field = Field<float>::of({6, 6, 6}, [&](const Index3& at) { return at.y == 5 ? 100 : fill; });
    EXPECT_EQ(HostImage(render(context(), field.view(), from_the_front(RenderMode::maximum, 12))).at(6, 6).red, 100);
  }
}

TEST_P(Rendering, SpacingsThatFloatCannotSpanAreRefused) {
  const auto field = Field<float>::random({4, 4, 4}, 0, 9, 1);
  for (const Vec3d& spacing : {Vec3d{1e-40, 1, 1}, {1e-20, 1, 1e20}}) {
    VolumeView view = field.view();
    view.info.index_to_world = Affine::scaling(spacing);
    EXPECT_FAILS(InvalidArgument, render(context(), view, {.width = 21, .height = 19, .elevation = 0}), "spacings");
  }
}

TEST_P(Rendering, BadOptionsAreRefused) {
  const auto field = Field<float>::random({4, 4, 4}, 0, 9, 1);
  const auto attempt = [&](const RenderOptions& options) { return render(context(), field.view(), options); };
  EXPECT_FAILS(InvalidArgument, attempt({.width = 0}), "1 to 16384");
  EXPECT_FAILS(InvalidArgument, attempt({.azimuth = NAN}), "finite");
  EXPECT_FAILS(InvalidArgument, attempt({.zoom = 0}), "zoom");
  EXPECT_FAILS(InvalidArgument, attempt({.window = ValueRange{2, 2}}), "the lower first");
  EXPECT_FAILS(InvalidArgument, attempt({.transfer = {{}}}), "2 to 16");
  EXPECT_FAILS(InvalidArgument, attempt({.transfer = {{1, {}, 0}, {0, {}, 0}}}), "rise");
  EXPECT_FAILS(InvalidArgument, attempt({.transfer = {{0, {}, 0}, {1, {}, 2}}}), "from 0 to 1");
}

TEST_P(Rendering, EveryScanShowsSomethingWithNoOptions) {
  SKIP_WITHOUT_DATA();
  for (const auto& entry : std::filesystem::directory_iterator(data_directory() / "volumes")) {
    if (entry.path().extension() == ".zraw") {
      continue;
    }
    SCOPED_TRACE(entry.path());
    const Volume scan = read_volume(host(), entry.path());
    for (const RenderMode mode : {RenderMode::shaded, RenderMode::maximum}) {
      const HostImage image = render(context(), scan.view(), {mode, 100, 100});
      EXPECT_GT(image.lit_share(), 0.02);
      EXPECT_LT(image.lit_share(), 0.6);
      EXPECT_LE(device().is_cuda() ? difference(image, render(host(), scan.view(), {mode, 100, 100})) : 0, 1);
    }
  }
}

ON_EACH_DEVICE(Rendering);

/// Casts the rays one by one, as a GPU's threads do, and leaps over nothing.
template <class T> Image render_ray_by_ray(const VolumeView& view, const RenderOptions& options) {
  using namespace rendering;
  const rendering::Scene scene(view.info, options);
  std::vector<ToneRange> cubes(product(cubes_in(view.info.size)), {-INFINITY, INFINITY});
  Image image{options.width, options.height, Buffer<Rgb>(host(), std::size_t{1} * options.width * options.height)};
  const RayCaster<Reader<T>, OneLane> caster(
      scene, {view, 0, {0, view.info.size.z}, cubes.data(), nullptr, image.pixels.data()}, Reader<T>(scene.transfer));
  for (std::int64_t call = 0; call < caster.calls(); ++call) {
    caster(call);
  }
  return image;
}

TEST(InstructionSets, AllDrawWhatSingleRaysDo) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    Random random(seed);
    auto field = blobs<float>({45, seed == 7 ? 1 : 33, 26});
    field[{12, 0, 13}] = NAN;
    RenderOptions options{seed < 2 ? RenderMode::maximum : RenderMode::shaded, 37, 29, random.between(0, 360),
                          random.between(-90, 90)};
    options.window = seed < 4 ? std::optional(ValueRange{5, 100}) : std::nullopt;
    for (int stop = 0; stop < 6 && !options.window; ++stop) {
      const auto level = [&] { return static_cast<std::uint8_t>(random.below(256)); };
      options.transfer.push_back({16.0 * stop, {level(), level(), level()}, stop % 3 * random.between(0, 0.45)});
    }
    const HostImage due = render_ray_by_ray<float>(field.view(), options);
    EXPECT_GT(due.lit_share(), 0.005);
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_LE(difference(render(host(), field.view(), options), due), 1) << hwy::TargetName(target) << ' ' << seed;
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

} // namespace
} // namespace cubrick::test
