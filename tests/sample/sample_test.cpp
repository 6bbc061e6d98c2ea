#include "support/field.hpp"
#include "support/random.hpp"
#include "support/sources.hpp"

#include <cmath>

namespace cubrick::test {
namespace {

using Sampling = OnEachDevice;

/// The sum of all voxels under a tent, at a place in index coordinates.
template <class T> double reference(const Field<T>& field, const Vec3d& place, Interpolation interpolation) {
  const Vec3d last = (field.size - Index3{1, 1, 1}).template as<double>();
  double sum = 0;
  for_each_index(field.size, [&](const Index3& at) {
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double distance = std::abs(std::clamp(place[axis], 0.0, last[axis]) - static_cast<double>(at[axis]));
      const double nearest = distance < 0.5 ? 1 : 0;
      weight *= interpolation == Interpolation::nearest ? nearest : std::max(1 - distance, 0.0);
      weight = place[axis] < -0.5 || place[axis] > last[axis] + 0.5 ? NAN : weight;
    }
    sum += weight * field[at];
  });
  return sum;
}

/// By Cramer's rule.
Vec3d index_of(const Affine& matrix, const Vec3d& point) {
  const auto solve = [&](int axis) {
    Affine replaced = matrix;
    replaced.set_column(axis, point - matrix.column(3));
    return replaced.determinant() / matrix.determinant();
  };
  return {solve(0), solve(1), solve(2)};
}

bool agree(double value, double due, double tolerance) {
  return std::isnan(due) ? std::isnan(value) : std::abs(value - due) <= tolerance;
}

TEST_P(Sampling, AxisSlicesEqualTheVoxelsFromAnySource) {
  const auto field = Field<std::int32_t>::random({33, 7, 19}, -1'000'000'000, 1'000'000'000, 1);
  VolumeView view = field.view();
  view.info.index_to_world = Random(1).matrix();
  const Volume resident(context(), view);
  for (const VolumeSource& source : {VolumeSource(view), VolumeSource(resident.view()), served(view)}) {
    for (const auto& [axis, unit] : {std::pair(Axis::x, Index3{1, 0, 0}), {Axis::y, {0, 1, 0}}, {Axis::z, {0, 0, 1}}}) {
      const std::int64_t count = dot(field.size, unit);
      for (const std::int64_t index : {std::int64_t{0}, count / 2, count - 1}) {
        const Volume cut = slice(budget_of(8000), source, axis, index);
        const auto due = Field<std::int32_t>::of(field.size - unit * (count - 1),
                                                 [&](const Index3& at) { return field[at + unit * index]; });
        EXPECT_EQ(cut.info(), view.info.cropped({unit * index, due.size}));
        EXPECT_EQ(Field<std::int32_t>::read(context(), cut.view()).values, due.values);
      }
      EXPECT_FAILS(InvalidArgument, slice(context(), source, axis, count), "they run from 0 to");
    }
  }
}

TEST_P(Sampling, PointsAndPlanesMatchAFloat64Reference) {
  for (unsigned seed = 0; seed < 32; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Interpolation interpolation = seed / 8 == 0 ? Interpolation::nearest : Interpolation::trilinear;
    with_voxel_type(static_cast<VoxelType>(seed % 8), [&]<class T>(T) {
      const auto field = Field<T>::random(random.size({7, 6, 9}), 0, 127, seed);
      VolumeView view = field.view();
      view.info = {field.size, view.info.type, random.matrix(), Space::none, -1.5, 20};
      const Affine& matrix = view.info.index_to_world;
      const auto due = [&](const Vec3d& point) {
        return 20 - 1.5 * reference(field, index_of(matrix, point), interpolation);
      };
      const Vec3d middle = field.size.template as<double>() * 0.5 - Vec3d{0.5, 0.5, 0.5};
      std::vector<Vec3f> narrow(200);
      std::ranges::generate(narrow, [&] { return matrix.apply(middle + random.vector(3.5)).template as<float>(); });
      std::vector<Vec3d> wide(narrow.size());
      std::ranges::transform(narrow, wide.begin(), [](const Vec3f& point) { return point.as<double>(); });
      const auto floats = sample(context(), view, Buffer<Vec3f>(context(), narrow), interpolation).to_host();
      const auto doubles = sample(context(), view, Buffer<Vec3d>(context(), wide), interpolation).to_host();
      for (std::size_t index = 0; index < wide.size(); ++index) {
        ASSERT_PRED3(agree, doubles[index], due(wide[index]), 1e-10);
        ASSERT_PRED3(agree, floats[index], due(wide[index]), 1e-5);
      }

      const Plane plane = Plane::through(view.info, matrix.apply(middle + random.vector(0.4)), random.vector(1));
      const Volume cut = slice(context(), view, plane, interpolation);
      const auto values = Field<double>::read(context(), cut.view());
      for_each_index({plane.width + 2, plane.height + 2, 1}, [&](const Index3& framed) {
        const Index3 at = framed - Index3{1, 1, 0};
        const Vec3d point =
            plane.origin + plane.across * static_cast<double>(at.x) + plane.down * static_cast<double>(at.y);
        EXPECT_PRED3(agree, holds({{}, values.size}, at) ? values[at] : NAN, due(point), 1e-10); // It covers all.
      });
    });
  }
}

TEST_P(Sampling, AnyBudgetGivesTheSameBits) {
  const auto field = Field<float>::random({64, 64, 40}, 0, 999, 1);
  const Plane plane = Plane::through(field.view().info, {30, 30, 20}, {1, 0.5, 0.2});
  const auto bits = [&](const Context& with, const VolumeSource& source) {
    const std::vector<double> values = Field<double>::read(with, slice(with, source, plane).view()).values;
    return std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
  };
  EXPECT_EQ(bits(budget_of(120'000), served(field.view())), bits(host(), field.view()));
}

TEST_P(Sampling, AVoxelOfWeightZeroDoesNotSpread) {
  const Field<float> field{{4, 1, 1}, {1, NAN, 3, INFINITY}};
  const std::vector<Vec3d> points{{0, 0, 0},   {2, 0.5, -0.5}, {2.5, 0, 0},  {3.5, 0, 0},
                                  {0.5, 0, 0}, {NAN, 0, 0},    {1e300, 0, 0}};
  const std::vector<double> values = sample(context(), field.view(), Buffer<Vec3d>(context(), points)).to_host();
  EXPECT_EQ(std::vector(values.begin(), values.begin() + 4), std::vector<double>({1, 3, INFINITY, INFINITY}));
  EXPECT_TRUE(std::all_of(values.begin() + 4, values.end(), [](double value) { return std::isnan(value); }));
  EXPECT_TRUE(sample(context(), field.view(), Buffer<Vec3f>()).empty());
}

TEST_P(Sampling, APlaneAcrossAnAxisIsThatAxisSlice) {
  const auto field = Field<double>::random({9, 8, 7}, 0, 99, 1);
  const Plane plane = Plane::through(field.view().info, {2, 3, 4}, {0, -1, 0});
  EXPECT_EQ(Field<double>::read(context(), slice(context(), field.view(), plane).view()).values,
            Field<double>::read(context(), slice(context(), field.view(), Axis::y, 3).view()).values);
  EXPECT_FAILS(InvalidArgument, Plane::through(field.view().info, {0, 0, 9}, {0, 0, 1}), "misses the volume");
  EXPECT_FAILS(InvalidArgument, Plane::through(field.view().info, {}, {}), "normal not zero");
  EXPECT_FAILS(InvalidArgument, slice(context(), field.view(), Plane{{}, {1, 0, 0}, {2, 0, 0}, 4, 4}), "parallel");
}

ON_EACH_DEVICE(Sampling);

} // namespace
} // namespace cubrick::test
