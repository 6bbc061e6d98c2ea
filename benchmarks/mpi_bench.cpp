// Times all ranks beside the first one alone, on slabs and on columns of 1024^3 float32 voxels, or of another edge.
//
//   mpirun -n 2 --bind-to core cubrick-mpi-bench FOLDER [cpu|cuda [EDGE]]

#include "harness.hpp"
#include "inputs.hpp"

#include <cubrick/mpi.hpp>

#include <fmt/core.h>

#include <thread>

namespace cubrick::bench {
namespace {

struct Costs {
  /// Each box by itself, without MPI or a weld: what the hardware allows.
  double apart = 0;
  double to_memory = 0;
  double to_file = 0;
  /// The most of any rank.
  double peak_bytes = 0;
  double sent_bytes = 0;
};

/// The median, of samples that each take their slowest rank.
template <class Action> double seconds_over(MPI_Comm ranks, int count, Action action) {
  std::vector<double> samples(count);
  for (double& sample : samples) {
    MPI_Barrier(ranks);
    sample = seconds_of(action);
  }
  MPI_Allreduce(MPI_IN_PLACE, samples.data(), count, MPI_DOUBLE, MPI_MAX, ranks);
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

Costs measure(MPI_Comm ranks, const char* device, Shape shape, const VolumeView& whole, const Box& box,
              const std::filesystem::path& file) {
  const Context context = mpi::make_context(ranks, device);
  const Volume own(context, whole.cropped(box));
  const auto volume = mpi::DistributedVolume::adopt(ranks, context, whole.info, box.origin, own.view());
  write_isosurface(volume, level_of(shape), file);
  std::array bytes{static_cast<double>(context.memory_use().peak), static_cast<double>(volume.bytes_sent())};
  MPI_Allreduce(MPI_IN_PLACE, bytes.data(), bytes.size(), MPI_DOUBLE, MPI_MAX, ranks);
  return {seconds_over(ranks, 7, [&] { std::ignore = isosurface(context, own.view(), level_of(shape)); }),
          seconds_over(ranks, 7, [&] { std::ignore = isosurface(volume, level_of(shape)); }),
          seconds_over(ranks, 3, [&] { write_isosurface(volume, level_of(shape), file); }), bytes[0], bytes[1]};
}

/// A barrier would take a core.
void sleep_until_all_are_here() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void compare(Shape shape, const char* device, std::int64_t edge, const std::filesystem::path& file) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const Volume whole = generate(Context(Device::cpu()), shape, {edge, edge, edge}, VoxelType::float32);
  const Costs alone =
      rank == 0 ? measure(MPI_COMM_SELF, device, shape, whole.view(), {{}, whole.info().size}, file) : Costs{};
  sleep_until_all_are_here();
  const auto print = [&](const char* cut, const Costs& costs) {
    const double speedup = alone.to_memory / costs.to_memory;
    const bool has_target = ranks == 2 && &costs != &alone && std::string_view(device) == "cpu";
    fmt::print("{:<7} {:<8} apart {:7.1f} ms, {:.2f}x; to memory {:7.1f} ms, {:.2f}x{}; to PLY {:7.1f} ms, {:.2f}x; "
               "a rank holds {:.0f} MiB and sends {:.1f}\n",
               shape == Shape::sphere ? "sphere" : "gyroid", cut, 1e3 * costs.apart, alone.apart / costs.apart,
               1e3 * costs.to_memory, speedup,
               has_target ? fmt::format(" (at least 1.7: {})", speedup >= 1.7 ? "met" : "MISSED") : "",
               1e3 * costs.to_file, alone.to_file / costs.to_file, costs.peak_bytes / 0x1p20,
               costs.sent_bytes / 0x1p20);
  };
  const std::int64_t first = edge * rank / ranks;
  const std::int64_t count = edge * (rank + 1) / ranks - first;
  const Costs slabs = measure(MPI_COMM_WORLD, device, shape, whole.view(), {{0, 0, first}, {edge, edge, count}}, file);
  const Costs columns =
      measure(MPI_COMM_WORLD, device, shape, whole.view(), {{first, 0, 0}, {count, edge, edge}}, file);
  if (rank == 0) {
    print("one rank", alone);
    print("slabs", slabs);
    print("columns", columns);
    std::filesystem::remove(file);
  }
}

} // namespace
} // namespace cubrick::bench

int main(int argc, char** argv) try {
  using namespace cubrick::bench;
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  for (const Shape shape : {Shape::sphere, Shape::gyroid}) {
    compare(shape, argc > 2 ? argv[2] : "cpu", argc > 3 ? std::stoll(argv[3]) : 1024,
            std::filesystem::path(argc > 1 ? argv[1] : ".") / "cubrick-mpi-bench.ply");
  }
  return MPI_Finalize();
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "cubrick-mpi-bench: %s\n", error.what());
  return 1;
}
