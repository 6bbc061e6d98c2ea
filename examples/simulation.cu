// Simulates a plume of heat in a live volume. Another process draws it as it goes:
//
//   cubrick-simulation NAME [STEPS [DEVICE]] &
//   cubrick render live:NAME --follow --window 0.02,1 -o plume.png

#include <cubrick/cubrick.hpp>

#include <cmath>
#include <iostream>
#include <string>
#include <thread>

namespace {

using namespace cubrick;

constexpr std::int64_t kEdge = 128;

/// Heat rises, spreads and cools. The walls stay cold.
struct Step {
  const float* before;

  CUBRICK_HOST_DEVICE double operator()(double /*value*/, const Index3& at) const {
    if (at.x % (kEdge - 1) == 0 || at.y % (kEdge - 1) == 0 || at.z % (kEdge - 1) == 0) {
      return 0;
    }
    const float* here = before + at.x + kEdge * (at.y + kEdge * at.z);
    const float beside = here[-1] + here[1] + here[-kEdge] + here[kEdge];
    return 0.8F * here[-kEdge * kEdge] + 0.135F * here[0] + 0.015F * beside;
  }
};

} // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 4) {
    throw InvalidArgument("usage: cubrick-simulation NAME [STEPS [DEVICE]]");
  }
  const int steps = argc > 2 ? std::stoi(argv[2]) : 1000;
  const Context context(choose_device(argc > 3 ? argv[3] : "auto"));
  Volume cold(context, VolumeInfo{{kEdge, kEdge, kEdge}, VoxelType::float32});
  fill(context, cold, 0);
  Publisher publisher(context, argv[1], cold.view());
  std::cout << "live:" << argv[1] << " is ready on " << publisher.device() << '\n' << std::flush;

  // A lease on its own last version gives the simulation its input without a copy.
  const LiveReader self(argv[1]);
  for (int step = 0; step < steps; ++step) {
    const auto next_frame = std::chrono::steady_clock::now() + std::chrono::milliseconds(10);
    const Lease before = self.lease();
    Edit edit = publisher.edit();
    transform(context, edit, Step{reinterpret_cast<const float*>(before.view().data)});
    const double angle = 0.1 * step;
    brush(context, edit, {{64 + 36 * std::cos(angle), 64 + 36 * std::sin(angle), 12}, 9}, 1);
    edit.commit();
    std::this_thread::sleep_until(next_frame);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
