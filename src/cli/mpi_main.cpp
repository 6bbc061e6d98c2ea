// cubrick-mpi. Every rank runs the same command, and only the first speaks.

#include "cli/interruption.hpp"
#include "cli/program.hpp"
#include "cli/progress_bar.hpp"
#include "cli/result.hpp"
#include "cli/source.hpp"

#include <cubrick/mpi.hpp>
#include <cubrick/timer.hpp>

#include <iostream>

namespace cubrick::cli {
namespace {

mpi::DistributedVolume open_in_slabs(const Arguments& arguments, Effort (*effort)(const VolumeInfo&)) {
  VolumeSource source(VolumeView{});
  mpi::together(MPI_COMM_WORLD, [&] {
    if (arguments.is_live()) {
      throw InvalidArgument("a live volume lies on one host: give a file, or use cubrick");
    }
    require_other_output(arguments);
    source = open_file(arguments);
  });
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::string device = device_for(arguments, {effort(source.info()).core_seconds / ranks});
  return mpi::DistributedVolume::split(MPI_COMM_WORLD, mpi::make_context(MPI_COMM_WORLD, device, arguments.budget),
                                       source);
}

void describe_over_ranks(const Arguments& arguments) {
  const mpi::DistributedVolume volume = open_in_slabs(arguments, Effort::to_scan);
  Outcome outcome = [&] {
    ProgressBar bar("reading");
    return info_outcome(volume.info(), value_range(volume, {std::ref(bar)}));
  }();
  outcome.json["ranks"] = volume.boxes().size();
  outcome.text += fmt::format("\nranks           {}", volume.boxes().size());
  print_outcome(arguments, outcome);
}

void mesh_over_ranks(const Arguments& arguments) {
  double opening = 0;
  const mpi::DistributedVolume volume = [&] {
    const ScopedTimer timer(opening);
    return open_in_slabs(arguments, Effort::to_mesh);
  }();
  const Interruption interruption;
  Outcome outcome = [&] {
    ProgressBar bar("meshing");
    const Monitor monitor{std::ref(bar), interruption.token()};
    SurfaceReport report = write_isosurface(volume, arguments.level, arguments.output, arguments.surface, monitor);
    report.stream.read_seconds += opening;
    return mesh_outcome(report, volume.context(), volume.info(), arguments.level,
                        [&] { return value_range(volume, monitor); });
  }();
  outcome.json["ranks"] = volume.boxes().size();
  outcome.text += fmt::format(", as the first of {} ranks saw it", volume.boxes().size());
  print_outcome(arguments, outcome);
}

} // namespace
} // namespace cubrick::cli

int main(int argc, char** argv) {
  using namespace cubrick::cli;
  int threading = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank > 0) {
    std::ignore = std::freopen("/dev/null", "w", stdout);
    std::cerr.setstate(std::ios::failbit);
  }
  const int status = run_over_ranks(std::span(argv, argc), describe_over_ranks, mesh_over_ranks);
  MPI_Finalize();
  return status;
}
