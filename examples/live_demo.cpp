// Cubrick's main job in two processes: one edits a live volume, and the other meshes each version.
// It leaves the last as a mesh, and beside that as a picture.
//
//   cubrick-demo OUT.ply [VOLUME LEVEL]

#include <cubrick/cubrick.hpp>

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <vector>

using namespace cubrick;

namespace {

constexpr int kVersions = 8;

struct Demo {
  std::string name;
  std::string output;
  std::string volume;
  double level = 0;
};

/// Lets the two processes take turns, so that the demo shows every version. Cubrick itself needs no
/// such thing: a writer never waits, and a slow reader skips versions.
struct Turns {
  int socket;

  void pass() const { send(socket, "!", 1, MSG_NOSIGNAL); }
  /// False if the other process has ended.
  [[nodiscard]] bool await() const {
    char token = 0;
    return read(socket, &token, 1) == 1;
  }
};

double milliseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// A ball of gyroid lattice, positive inside.
Volume generate_volume(const Context& host) {
  constexpr std::int64_t n = 256;
  Volume volume(host, VolumeInfo{{n, n, n}, VoxelType::float32});
  auto* voxel = reinterpret_cast<float*>(volume.modify().data);
  std::array<float, n> position{};
  std::array<float, n> sine{};
  std::array<float, n> cosine{};
  for (int i = 0; i < n; ++i) {
    position[i] = static_cast<float>(i) - 0.5F * (n - 1);
    sine[i] = std::sin(position[i] / 9);
    cosine[i] = std::cos(position[i] / 9);
  }
  for (int z = 0; z < n; ++z) {
    for (int y = 0; y < n; ++y) {
      for (int x = 0; x < n; ++x) {
        const Vec3f point{position[x], position[y], position[z]};
        const float gyroid = sine[x] * cosine[y] + sine[y] * cosine[z] + sine[z] * cosine[x];
        *voxel++ = std::min(3 - 7 * std::abs(gyroid), 0.45F * n - std::sqrt(dot(point, point)));
      }
    }
  }
  return volume;
}

/// Cuts one more slice off a corner of the volume, by filling a box with the corner voxel's value.
void cut_corner(const Context& context, Edit& edit, double value, int step) {
  const Index3 size = edit.view().info.size;
  const auto part = [](std::int64_t length) { return std::max<std::int64_t>(length / 2, 1); };
  const std::int64_t depth = std::max<std::int64_t>(part(size.z) / (kVersions - 1), 1);
  const Index3 cut{part(size.x), part(size.y), depth};
  fill(context, {edit, {{size.x - cut.x, 0, std::max<std::int64_t>(size.z - (step + 1) * depth, 0)}, cut}}, value);
}

void write_versions(const Demo& demo, Turns turns) {
  const Context context;
  const Context host(Device::cpu());
  const Volume original = demo.volume.empty() ? generate_volume(host) : read_volume(host, demo.volume);
  Publisher publisher(context, demo.name, original.view());
  const Index3 size = publisher.info().size;
  fmt::print("writer: published {}x{}x{} {} on {}\n", size.x, size.y, size.z, to_string(publisher.info().type),
             to_string(publisher.device()));
  const std::optional<ValueRange> corner = value_range(host, original.view().cropped({{}, {1, 1, 1}}));
  turns.pass();
  for (int step = 0; turns.await() && step < kVersions - 1; ++step) {
    const auto start = std::chrono::steady_clock::now();
    Edit edit = publisher.edit();
    cut_corner(context, edit, corner ? corner->min : NAN, step);
    const Version version = edit.commit();
    fmt::print("writer: version {} edited and committed in {:.2f} ms\n", version, milliseconds_since(start));
    turns.pass();
  }
}

/// Shows what lies above the level.
Image draw(const Context& context, const Lease& lease, const Demo& demo) {
  if (demo.volume.empty()) { // Blue on the surface, and orange where a cut shows the core.
    const Rgb blue{70, 160, 230};
    return render(context, lease,
                  {.elevation = 25,
                   .zoom = 1.5,
                   .transfer = {{0, blue, 0}, {0.2, blue, 1}, {0.7, blue, 1}, {1.2, {255, 170, 50}, 1}}});
  }
  const double most = value_range(context, lease).value_or(ValueRange{}).max;
  return render(context, lease,
                {.window = most > demo.level ? std::optional(ValueRange{demo.level, most}) : std::nullopt});
}

void mesh_versions(const Demo& demo, Turns turns) {
  if (!turns.await()) {
    return;
  }
  const LiveReader reader(demo.name);
  const Context context(reader.device());
  Mesh mesh;
  Version seen = 0;
  do {
    const Lease lease = reader.wait_newer(seen);
    const auto start = std::chrono::steady_clock::now();
    mesh = isosurface(context, lease, demo.level, {.close = true, .normals = true});
    fmt::print("reader: version {} has {:>3} changed bricks; {} triangles in {:.2f} ms\n", lease.version(),
               lease.changed_since(seen).size(), mesh.triangles.size(), milliseconds_since(start));
    seen = lease.version();
    turns.pass();
  } while (turns.await());
  write_mesh(demo.output, mesh);
  const std::filesystem::path picture = std::filesystem::path(demo.output).replace_extension(".png");
  write_png(picture, draw(context, reader.lease(), demo));
  fmt::print("reader: wrote {} and {}\n", demo.output, picture.string());
}

Demo parse_arguments(const std::vector<std::string>& arguments) {
  if (arguments.size() != 1 && arguments.size() != 3) {
    throw InvalidArgument("usage: cubrick-demo OUT.ply [VOLUME LEVEL]");
  }
  Demo demo{fmt::format("demo-{}", getpid()), arguments[0], "", 0};
  if (arguments.size() == 3) {
    const std::string& level = arguments[2];
    demo.volume = arguments[1];
    if (level.empty() ||
        std::from_chars(level.data(), level.data() + level.size(), demo.level).ptr != level.data() + level.size()) {
      throw InvalidArgument("the level must be a number, such as LEVEL=40.5");
    }
  }
  return demo;
}

} // namespace

int main(int argc, char** argv) try {
  const Demo demo = parse_arguments({argv + 1, argv + argc});
  std::ignore = std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::array<int, 2> sockets{};
  // CUDA does not survive a fork, so fork before using it.
  const pid_t writer = socketpair(AF_UNIX, SOCK_STREAM, 0, sockets.data()) == 0 ? fork() : -1;
  if (writer < 0) {
    throw Error("cannot start the second process");
  }
  close(sockets[writer == 0 ? 1 : 0]);
  if (writer == 0) {
    write_versions(demo, {sockets[0]});
    return 0;
  }
  mesh_versions(demo, {sockets[1]});
  int status = 0;
  return waitpid(writer, &status, 0) == writer && status == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "cubrick-demo: %s\n", error.what());
  return 1;
}
