#include "mpi/placement.hpp"
#include "mpi/ranks.hpp"

namespace cubrick::test {
namespace {

std::vector<std::byte> bits_of(const Volume& volume) {
  const Volume on_host(host(), volume.view());
  return {std::from_range, std::span(on_host.view().data, on_host.info().bytes())};
}

void expect_same_slice(const Volume& spread, const Volume& alone) {
  EXPECT_EQ(spread.info(), alone.info());
  EXPECT_EQ(spread.view().device, alone.view().device);
  EXPECT_TRUE(bits_of(spread) == bits_of(alone));
}

class Distributed : public OverRanks {};
ON_EACH_DEVICE(Distributed);

TEST_P(Distributed, RangesAndSlicesHaveTheSameBits) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Volume whole = random_volume(random.size({20, 14, 16}), random);
    const VolumeInfo& info = whole.info();
    const DistributedVolume volume = spread(whole.view(), random, seed);
    const auto pair_of = [](const ValueRange& range) { return std::pair(range.min, range.max); };
    EXPECT_EQ(value_range(volume).transform(pair_of), value_range(host(), whole.view()).transform(pair_of));

    const auto axis = static_cast<Axis>(seed % 3);
    const std::int64_t index = random.below(info.size[seed % 3]);
    expect_same_slice(slice(volume, axis, index), slice(context(), whole.view(), axis, index));
    const Plane plane = Plane::through(info, info.index_to_world.apply(info.size.as<double>() * 0.3), random.vector(1));
    const auto interpolation = static_cast<Interpolation>(random.below(2));
    expect_same_slice(slice(volume, plane, interpolation), slice(context(), whole.view(), plane, interpolation));
  }
}

TEST_P(Distributed, GhostsComeFromTheirOwnersAndNothingElseChanges) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const auto whole = Field<std::int32_t>::random(random.size({12, 12, 12}), 0, 1 << 20, seed);
    const Box box = uneven_boxes(whole.size, random)[own_rank()];
    const std::int64_t width = random.below(4);
    const Index3 border = Index3{1, 1, 1} * width;
    const auto known_within = [&](const Box& known) {
      return Field<std::int32_t>::of(box.size + border * 2 + Index3{1, 1, 1} * (box == Box{} ? 1 : 0), [&](Index3 at) {
        at = at + box.origin - border;
        return box != Box{} && holds(known, at) ? whole[at] : -1;
      });
    };
    Volume padded(context(), known_within(box).view());
    const auto middle = box == Box{} ? std::nullopt : std::optional(padded.view().cropped({border, box.size}));
    DistributedVolume::adopt(MPI_COMM_WORLD, context(), whole.view().info, box.origin, middle)
        .exchange_ghosts(padded.modify(), width);
    EXPECT_EQ(Field<std::int32_t>::read(context(), padded.view()).values, known_within({{}, whole.size}).values)
        << seed;
  }
}

TEST_P(Distributed, AdoptedVoxelsStayInPlaceAndAreReadAnew) {
  const VolumeInfo whole{{128, 128, 512L * rank_count()}, VoxelType::float64};
  Volume own(context(), VolumeInfo{{128, 128, 512}, whole.type});
  const Context jobs(device());
  const auto volume = DistributedVolume::adopt(MPI_COMM_WORLD, jobs, whole, {0, 0, 512L * own_rank()}, own.view());
  for (const int parity : {0, 1}) {
    fill(context(), own, own_rank() % 2 * parity);
    EXPECT_EQ(isosurface(volume, 0.5).total_vertices, 128 * 128 * (rank_count() - 1) * parity);
  }
  EXPECT_LT(jobs.memory_use().peak, own.info().bytes() / 2);
}

TEST_P(Distributed, EachRankReadsOnlyItsSlabAndThreeLayers) {
  const auto whole = Field<float>::random({9, 9, 70}, 0, 8, 1);
  std::int64_t layers = 0;
  const DistributedVolume volume = split(served(whole.view(), [&](const Range& read) { layers += read.count; }));
  std::vector<double> progress;
  std::ignore = isosurface(volume, 4, {}, {[&](double done) { progress.push_back(done); }});
  EXPECT_LE(volume.box().size.z, 70 / rank_count() + 1);
  EXPECT_LE(layers, volume.box().size.z + 3);
  EXPECT_TRUE(std::ranges::is_sorted(progress) && progress.back() == 1 && std::ranges::count(progress, 1) == 1);
}

TEST_P(Distributed, TheCallersMessagesAndCommunicatorAreLeftAlone) {
  MPI_Comm given = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, own_rank() % 2, 0, &given);
  int mail = 0;
  MPI_Request waiting = MPI_REQUEST_NULL;
  MPI_Irecv(&mail, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, given, &waiting);
  const auto whole = Field<float>::random({9, 9, 20}, 0, 8, own_rank() % 2);
  const DistributedVolume volume = DistributedVolume::split(given, context(), whole.view());
  const std::size_t vertices = isosurface(host(), whole.view(), 4).vertices.size();
  EXPECT_EQ(isosurface(volume.load(), 4).total_vertices, vertices);
  int arrived = 0;
  MPI_Request_get_status(waiting, &arrived, MPI_STATUS_IGNORE);
  EXPECT_EQ(arrived, 0);
  MPI_Cancel(&waiting);
  MPI_Wait(&waiting, MPI_STATUS_IGNORE);
  MPI_Comm_free(&given);
  EXPECT_EQ(isosurface(volume, 4).total_vertices, vertices);
}

TEST_P(Distributed, RanksOnOneDeviceSplitItsMemory) {
  const Context shared = mpi::make_context(MPI_COMM_WORLD, to_string(device()));
  EXPECT_EQ(shared.device(), device());
  EXPECT_NEAR(1.0 * shared.budget() * rank_count() / safe_memory_limit(device()), 1, 0.2);
  EXPECT_EQ(mpi::make_context(MPI_COMM_WORLD, GetParam(), Budget{12345}).budget(), 12345);
}

TEST(Placement, DealsOutTheFitGpusInTurn) {
  std::vector<DeviceInfo> all(5);
  for (int ordinal = 0; ordinal < 4; ++ordinal) {
    all[ordinal + 1].device = Device::cuda(ordinal);
    all[ordinal + 1].fit.ok = ordinal != 1;
  }
  for (int rank = 0; const int ordinal : {0, 2, 3, 0, 2}) {
    EXPECT_EQ(mpi::gpu_in_turn(all, rank++), Device::cuda(ordinal));
  }
  EXPECT_EQ(mpi::gpu_in_turn(std::span(all).first(1), 0), std::nullopt);
}

} // namespace
} // namespace cubrick::test
