#include "io/mesh_encoding.hpp"
#include "mpi/ranks.hpp"

#include <sys/resource.h>

#include <csignal>
#include <fstream>

namespace cubrick::test {
namespace {

/// On all ranks, with one message.
template <class Exception, class Action> void expect_all_throw(const char* cause, Action action) {
  const std::string message = message_of<Exception>(action);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, message);
  for (const std::size_t other : from_all_ranks(std::vector{std::hash<std::string>{}(message)})) {
    EXPECT_EQ(other, std::hash<std::string>{}(message));
  }
}

class Failures : public OverRanks {
protected:
  Failures() { EXPECT_TRUE(own_rank() > 0 || std::ofstream(output) << "earlier"); }

  void TearDown() override {
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT_EQ(read_file(output), "earlier");
    EXPECT_EQ(count_entries(shared.path()), 1);
  }

  Field<float> whole = Field<float>::random({20, 20, 28}, 0, 8, 1);
  SharedDirectory shared;
  std::filesystem::path output = shared / "mesh.ply";
};
ON_EACH_DEVICE(Failures);

TEST_P(Failures, BoxesMustTileTheVolume) {
  const auto adopt_layers = [&](std::int64_t first, std::int64_t count, std::int64_t all) {
    const VolumeView own = whole.view().cropped(layer_box(whole.size, 0, count));
    return DistributedVolume::adopt(MPI_COMM_WORLD, context(), {{20, 20, all}}, {0, 0, first}, own);
  };
  const std::int64_t rank = own_rank();
  const std::int64_t ranks = rank_count();
  expect_all_throw<InvalidArgument>("hole", [&] { adopt_layers(2 * rank, 1, 2 * ranks); });
  expect_all_throw<InvalidArgument>("sticks out", [&] { adopt_layers(rank, is_last_rank() ? 2 : 1, ranks); });
  expect_all_throw<InvalidArgument>("uint8", [&] {
    std::ignore = DistributedVolume::adopt(MPI_COMM_WORLD, context(), {whole.size, VoxelType::uint8}, {}, whole.view());
  });
  if (ranks > 1) { // As many voxels as are due.
    expect_all_throw<InvalidArgument>("overlaps", [&] { adopt_layers(is_last_rank() ? 0 : rank, 1, ranks); });
    expect_all_throw<InvalidArgument>("must agree", [&] { adopt_layers(rank, 1, ranks + rank); });
  }
}

TEST_P(Failures, BadArgumentsOnOneRankReachAll) {
  const DistributedVolume volume = split(whole.view());
  const DistributedVolume loaded = volume.load();
  Volume small(context(), VolumeInfo{{1, 1, 1}});
  expect_all_throw<InvalidArgument>("load()", [&] { volume.exchange_ghosts(small.modify()); });
  expect_all_throw<InvalidArgument>("22x22", [&] { loaded.exchange_ghosts(small.modify()); });
  expect_all_throw<InvalidArgument>("finite", [&] { write_isosurface(volume, NAN, output); });
  expect_all_throw<InvalidArgument>("index 28", [&] { std::ignore = slice(volume, Axis::z, 28); });
  expect_all_throw<InvalidArgument>(
      "tpu", [&] { std::ignore = mpi::make_context(MPI_COMM_WORLD, is_last_rank() ? "tpu" : "cpu"); });
  EXPECT_FAILS(InvalidArgument, DistributedVolume::split(MPI_COMM_NULL, context(), whole.view()), "null");
  if (rank_count() > 1) {
    expect_all_throw<InvalidArgument>("must agree", [&] { write_isosurface(volume, own_rank(), output); });
    expect_all_throw<InvalidArgument>("must agree", [&] { std::ignore = slice(volume, Axis::x, own_rank()); });
    const auto own = Field<float>::random(whole.size, 0, 8, own_rank());
    expect_all_throw<InvalidArgument>("different voxels", [&] { write_isosurface(split(own.view()), 4, output); });
  }
}

TEST_P(Failures, ABadFileOnOneRankReachesAll) {
  const TemporaryDirectory own;
  write_volume(host(), whole.view(), own / "a.nii.gz");
  const auto open = [&](const char* name) { return DistributedVolume::open(MPI_COMM_WORLD, context(), own / name); };
  expect_all_throw<FileError>("none.nii", [&] { open(is_last_rank() ? "none.nii" : "a.nii.gz"); });

  std::string bytes = read_file(own / "a.nii.gz");
  bytes[bytes.size() - 6] ^= 1; // Only the rank that reads to the end meets the checksum.
  own.write("a.nii.gz", bytes);
  expect_all_throw<FileError>("checksum", [&] { write_isosurface(open("a.nii.gz"), 4, output); });
  expect_all_throw<FileError>("checksum", [&] { std::ignore = slice(open("a.nii.gz"), Axis::z, 0); });
  expect_all_throw<FileError>("checksum", [&] { std::ignore = value_range(open("a.nii.gz")); });
}

TEST_P(Failures, ABudgetOnOneRankReachesAll) {
  const Context tight = is_last_rank() ? budget_of(100) : context();
  const auto volume = DistributedVolume::split(MPI_COMM_WORLD, tight, whole.view());
  expect_all_throw<OverBudget>("budget", [&] { write_isosurface(volume, 4, output); });
  expect_all_throw<OverBudget>("budget", [&] { std::ignore = volume.load(); });
  EXPECT_EQ(tight.memory_use().current, 0);
}

TEST_P(Failures, AFullDiskOnOneRankReachesAll) {
  const DistributedVolume volume = split(whole.view());
  const SharedDirectory other;
  write_isosurface(volume, 4, other / "fits.ply");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const auto earlier = std::signal(SIGXFSZ, SIG_IGN);
  // While its part waits, and then within the last write of MPI-IO.
  for (const rlim_t bytes : {rlim_t{1000}, std::filesystem::file_size(other / "fits.ply") - 5}) {
    const rlimit limit{is_last_rank() ? bytes : usual.rlim_cur, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
    expect_all_throw<FileError>("cannot write", [&] { write_isosurface(volume, 4, output); });
    setrlimit(RLIMIT_FSIZE, &usual);
  }
  std::ignore = std::signal(SIGXFSZ, earlier);
  expect_all_throw<FileError>("cannot write", [&] { write_isosurface(volume, 4, shared / "none/a.ply"); });
}

TEST_P(Failures, AStopOrAThrowOnOneRankReachesAllAndTheVolumeGoesOn) {
  const DistributedVolume volume = split(whole.view()).load();
  std::stop_source stop; // NOLINT(misc-const-correctness)
  std::ignore = is_last_rank() && stop.request_stop();
  expect_all_throw<Cancelled>("cancelled",
                              [&] { write_isosurface(volume, 4, output, {}, {.stop = stop.get_token()}); });
  const auto at_the_end = [](double done) { done == 1 && is_last_rank() ? throw std::logic_error("mine") : void(); };
  expect_all_throw<Error>("mine", [&] { write_isosurface(volume, 4, output, {}, {at_the_end}); });
  EXPECT_EQ(isosurface(volume, 4).total_triangles, isosurface(host(), whole.view(), 4).triangles.size());
}

TEST(WideNumbers, GoIntoObjAndAreRefusedByPlyAndStl) {
  std::string text;
  const std::array triangle{Vec3<std::uint64_t>{1ULL << 32, 1ULL << 63, 0}};
  io::MeshEncoding{MeshFormat::obj, false}.put_faces<std::uint64_t>(triangle, [&](std::span<const std::byte> bytes) {
    text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  EXPECT_EQ(text, "f 4294967297 9223372036854775809 1\n");
  EXPECT_FAILS(LimitExceeded, (io::MeshEncoding{MeshFormat::ply, false}.header(1ULL << 32, 1)), "write OBJ");
  EXPECT_FAILS(LimitExceeded, (io::MeshEncoding{MeshFormat::stl, false}.header(1, 1ULL << 32)), "OBJ");
}

} // namespace
} // namespace cubrick::test
