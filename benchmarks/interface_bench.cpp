// Each feature through C++ and through C. interfaces.py names the inputs, and adds Python and the command line.

#include "harness.hpp"

#include <cubrick/cubrick.h>
#include <cubrick/hash_map.hpp>

#include <fmt/core.h>

#include <numeric>

namespace cubrick::bench {
namespace {

namespace fs = std::filesystem;
constexpr double kLevel = 0.25;
constexpr int kPixels = 256;

void check(cubrick_status status) {
  if (status != CUBRICK_OK) {
    throw Error(cubrick_last_error());
  }
}

template <class Handle, class... Parameters, class... Arguments>
auto make(void (*destroy)(Handle*), cubrick_status (*create)(Parameters...), Arguments... arguments) {
  Handle* handle = nullptr;
  check(create(arguments..., &handle));
  return std::shared_ptr<Handle>(handle, destroy);
}

struct Queries {
  std::vector<double> points;
  std::vector<Motion> motions;
};

/// Results go into memory that is reused, as Python's do.
template <class Result> auto room_for(const Queries& queries) {
  return std::make_shared<std::vector<Result>>(queries.motions.size());
}

using Doors = std::map<std::string, std::function<void()>>;

Doors through_cpp(Device device, const fs::path& folder, const Queries& queries) {
  const Context context(device);
  const auto volume = std::make_shared<Volume>(read_volume(context, folder / "volume.nii"));
  const auto live = std::make_shared<Publisher>(context, "interfaces-cpp", volume->view());
  const auto certs = std::make_shared<CertSet>(context, read_regions(folder / "regions.yaml"));
  const Body body(read_parts(folder / "body.obj"));
  std::vector<std::int64_t> numbers(queries.motions.size());
  std::ranges::iota(numbers, 0);
  const auto keys = std::make_shared<Buffer<std::int64_t>>(context, numbers);
  const auto locations = room_for<Location>(queries);
  const auto verdicts = room_for<CertVerdict>(queries);
  return {
      {"load", [=] { std::ignore = read_volume(context, folder / "volume.nii"); }},
      {"save", [=] { write_volume(context, volume->view(), folder / "out.nii"); }},
      {"range", [=] { std::ignore = value_range(context, volume->view()); }},
      {"mesh", [=] { std::ignore = isosurface(context, volume->view(), kLevel); }},
      {"slice", [=] { std::ignore = slice(context, volume->view(), Axis::y, 3); }},
      {"render",
       [=] { write_png(folder / "out.png", render(context, volume->view(), {.width = kPixels, .height = kPixels})); }},
      {"edit",
       [=] {
         Edit edit = live->edit();
         fill(context, {edit, {{}, {8, 8, 8}}}, 1);
         edit.commit();
       }},
      {"locate", [=, &queries] { certs->locate(queries.points, *locations); }},
      {"certify", [=, &queries] { certs->certify(body, queries.motions, *verdicts); }},
      {"grow", [=] { std::ignore = Obstacles(context, volume->view(), {kLevel}).grow(20); }},
      {"hash", [=] {
         HashMap<std::int64_t, std::int64_t>(context).insert(*keys, *keys);
         context.synchronize(); // Its last kernels are only queued.
       }}};
}

Doors through_c(Device device, const fs::path& folder, const Queries& queries) {
  const auto context = make(cubrick_context_destroy, cubrick_context_create,
                            cubrick_device{std::to_underlying(device.kind), device.ordinal}, CUBRICK_DEFAULT_BUDGET);
  const auto load = [=] {
    const auto file =
        make(cubrick_volume_destroy, cubrick_volume_open, (folder / "volume.nii").c_str(), CUBRICK_ONLY_FRAME);
    return make(cubrick_volume_destroy, cubrick_volume_load, context.get(), file.get());
  };
  const auto volume = load();
  const auto live = make(cubrick_publisher_destroy, cubrick_publish, context.get(), "interfaces-c", volume.get());
  const auto certs = make(cubrick_certs_destroy, cubrick_certs_read, context.get(), (folder / "regions.yaml").c_str());
  const auto body = make(cubrick_body_destroy, cubrick_body_read, (folder / "body.obj").c_str());
  const std::size_t count = queries.motions.size();
  const auto locations = room_for<cubrick_location>(queries);
  const auto verdicts = room_for<cubrick_verdict>(queries);
  return {
      {"load", load},
      {"save", [=] { check(cubrick_volume_save(context.get(), volume.get(), (folder / "out.nii").c_str())); }},
      {"range",
       [=] {
         ValueRange range;
         check(cubrick_volume_range(context.get(), volume.get(), &range.min, &range.max));
       }},
      {"mesh", [=] { make(cubrick_mesh_destroy, cubrick_isosurface, context.get(), volume.get(), kLevel, 0U); }},
      {"slice", [=] { make(cubrick_volume_destroy, cubrick_slice, context.get(), volume.get(), 1, 3); }},
      {"render",
       [=] {
         check(cubrick_render(context.get(), volume.get(), kPixels, kPixels, 30, 15, (folder / "out.png").c_str()));
       }},
      {"edit",
       [=] {
         const cubrick_box corner{{}, {8, 8, 8}};
         std::uint64_t version = 0;
         const auto edit = make(cubrick_volume_destroy, cubrick_publisher_edit, live.get());
         check(cubrick_volume_fill(context.get(), edit.get(), &corner, 1));
         check(cubrick_commit(edit.get(), &version));
       }},
      {"locate",
       [=, &queries] { check(cubrick_certs_locate(certs.get(), queries.points.data(), count, 0, locations->data())); }},
      {"certify",
       [=, &queries] {
         check(cubrick_certs_certify(certs.get(), body.get(),
                                     reinterpret_cast<const cubrick_motion*>(queries.motions.data()), count, 0,
                                     verdicts->data()));
       }},
      {"grow", [=] {
         check(cubrick_certs_grow_in_volume(make(cubrick_certs_destroy, cubrick_certs_create, context.get(), 3).get(),
                                            volume.get(), kLevel, 20));
       }}};
}

} // namespace

void add_interface_benchmarks(Device device) {
  const char* const given = std::getenv("CUBRICK_INTERFACE_INPUTS");
  if (given == nullptr) {
    return;
  }
  // The row's notes have the time of each feature, in ms.
  for (const auto& [name, doors] : {std::pair("C++", through_cpp), {"C", through_c}}) {
    add_benchmark(fmt::format("{}/interface/{}", device.is_cuda() ? "cuda" : "cpu", name),
                  [=, folder = fs::path(given)] {
                    const Queries queries{read_points(folder / "points.npy"), read_motions(folder / "motions.npy")};
                    Result result{0, ""};
                    for (const auto& [feature, run] : doors(device, folder, queries)) {
                      const double seconds = median_after([] {}, run);
                      result.seconds += seconds;
                      result.notes += fmt::format("{}={} ", feature, 1e3 * seconds);
                    }
                    return result;
                  });
  }
}

} // namespace cubrick::bench
