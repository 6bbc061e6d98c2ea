// Which device a rank gets, and how much of it.

#include "mpi/placement.hpp"

#include "mpi/group.hpp"

namespace cubrick::mpi {

std::optional<Device> gpu_in_turn(std::span<const DeviceInfo> all, int rank_on_host) {
  std::vector<Device> fit;
  for (const DeviceInfo& info : all) {
    if (info.device.is_cuda() && info.fit.ok) {
      fit.push_back(info.device);
    }
  }
  return fit.empty() ? std::nullopt : std::optional(fit[rank_on_host % fit.size()]);
}

Context make_context(MPI_Comm communicator, std::string_view request, std::optional<Budget> budget) {
  const Group group(communicator);
  MPI_Comm neighbours = MPI_COMM_NULL;
  MPI_Comm_split_type(group.get(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
  const Group host(neighbours);
  MPI_Comm_free(&neighbours);

  Device device;
  Uuid identity{}; // Ranks may each see other ordinals.
  group.together([&] {
    const bool is_free = request == "auto" || request == "cuda";
    const std::optional<Device> gpu = is_free ? gpu_in_turn(devices(), host.rank()) : std::nullopt;
    device = choose_device(gpu ? to_string(*gpu) : request);
    identity = device.is_cuda() ? device_info(device).uuid : Uuid{};
    initialize(device);
  });
  const std::uint64_t sharers = std::ranges::count(host.gather(identity), identity);
  return group.made_together(
      [&] { return Context(device, budget ? *budget : Budget{safe_memory_limit(device) / sharers}); });
}

} // namespace cubrick::mpi
