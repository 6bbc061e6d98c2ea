#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "cli/picture_options.hpp"
#include "device/inventory.hpp"

#include <cubrick/io.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <iostream>

namespace {

using namespace cubrick;
using cli::Arguments;

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

/// Always one line, even if a file name or a damaged header holds control characters.
void report(std::string message) {
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  std::cerr << "cubrick: " << message << '\n';
}

/// Makes a validator from a library function that throws InvalidArgument.
template <class Parse> std::function<std::string(const std::string&)> accepted_by(Parse parse) {
  return [parse](const std::string& text) -> std::string {
    try {
      std::ignore = parse(text);
      return "";
    } catch (const InvalidArgument& error) {
      return error.what();
    }
  };
}

std::string check_level(const std::string& text) {
  double level = 0;
  return !text.empty() && CLI::detail::lexical_cast(text, level) && std::isfinite(level)
             ? ""
             : "give a finite number, such as 40.5";
}

/// What no single option can tell.
void check_usage(const Arguments& arguments) {
  if (arguments.follow && !arguments.source.starts_with(cli::kLivePrefix)) {
    throw CLI::ValidationError("--follow", "only live:NAME has versions to follow");
  }
  if (arguments.picture.window && cli::has_extension(arguments.output, ".npy")) {
    throw CLI::ValidationError("--window", "only a .png picture has one");
  }
  try {
    arguments.picture.validate();
  } catch (const InvalidArgument& error) {
    throw CLI::ValidationError(error.what());
  }
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, const char* name, const char* summary,
                      void (*run)(const Arguments&)) {
  CLI::App& command = *app.add_subcommand(name, summary)->callback([&arguments, run] {
    check_usage(arguments);
    run(arguments);
  });
  command.add_flag("--json", arguments.json, "Print the result as one JSON object");
  return command;
}

void add_source(CLI::App& command, Arguments& arguments, const char* name = "SRC",
                const char* help = "A volume file, or live:NAME") {
  command.add_option(name, arguments.source, help)->required();
  command.add_option("--device", arguments.device, "auto (default), cpu, cuda or cuda:N")
      ->check(accepted_by(DeviceRequest::parse));
  command
      .add_option_function<std::string>(
          "--budget", [&arguments](const std::string& size) { arguments.budget = Budget::parse(size); },
          "The most memory to use on the device, such as 64MiB (default: 80% of what is available)")
      ->check(accepted_by(Budget::parse));
}

void add_mesh_options(CLI::App& mesh, Arguments& arguments) {
  IsosurfaceOptions& surface = arguments.surface;
  const auto add_choice = [&](const char* name, const char* usual, const char* other, const char* help,
                              auto choose_other) {
    mesh.add_option_function<std::string>(
            name, [=](const std::string& word) { word == other ? choose_other() : void(); }, help)
        ->check(CLI::IsMember({usual, other}));
  };
  mesh.add_option("--level", arguments.level, "The value on the surface")->required()->check(check_level);
  mesh.add_option("-o,--output", arguments.output, "A .ply, .stl or .obj file")
      ->required()
      ->check(accepted_by(mesh_format_of));
  add_choice("--space", "world", "index", "Coordinates of the vertices (default: world)",
             [&surface] { surface.coordinates = Coordinates::index; });
  add_choice("--inside", "above", "below", "Which values the surface encloses (default: above)",
             [&surface] { surface.inside = Inside::below; });
  mesh.add_flag("--close", surface.close, "Cap the surface at the border of the volume");
  mesh.add_flag("--normals", surface.normals, "Write vertex normals (PLY and OBJ)");
}

std::string check_distance(const std::string& text) {
  double distance = 0;
  return check_level(text).empty() && CLI::detail::lexical_cast(text, distance) && distance >= 0
             ? ""
             : "give a distance of zero or more";
}

void add_grow_options(CLI::App& grow, Arguments& arguments) {
  cli::CertArguments& certs = arguments.certs;
  CLI::App& seeds = *grow.add_option_group("Seeds")->require_option(1);
  seeds.add_option("--count", certs.count, "Sample seeds for so many regions")->check(CLI::Range(1, 1'000'000));
  seeds.add_option("--seeds", certs.queries, "A table of points to grow from");
  grow.add_option("-o,--output", arguments.output, "A .yaml file")->required()->check([](const std::string& path) {
    return cli::has_extension(path, ".yaml") || cli::has_extension(path, ".yml") ? "" : "give a .yaml or .yml file";
  });
  CLI::Option* level =
      grow.add_option("--level", certs.occupied.level, "Voxels from this value up are occupied (default: all but zero)")
          ->check(check_level);
  grow.add_option_function<std::string>(
          "--inside",
          [&](const std::string& side) { certs.occupied.inside = side == "below" ? Inside::below : Inside::above; },
          "Which side of the level is occupied (default: above)")
      ->check(CLI::IsMember({"above", "below"}))
      ->needs(level);
  grow.add_option("--point-radius", certs.point_radius, "Makes each point of a cloud a ball")->check(check_distance);
  grow.add_option_function<std::vector<double>>(
          "--bounds",
          [&](const std::vector<double>& n) { certs.growth.bounds = Bounds{{n[0], n[1], n[2]}, {n[3], n[4], n[5]}}; },
          "X0,Y0,Z0,X1,Y1,Z1: the box that regions stay in")
      ->delimiter(',')
      ->expected(6)
      ->allow_extra_args(false);
  grow.add_option("--reach", certs.growth.reach, "How far a region may reach from its seed")->check(check_distance);
  grow.add_option("--random-seed", certs.growth.random_seed, "Samples other seeds");
}

void add_cert_commands(CLI::App& app, Arguments& arguments) {
  CLI::App& certs = *app.add_subcommand("certs", "Grow and query collision-free regions")->require_subcommand(1);
  const auto add_query = [&](const char* name, const char* summary, void (*answer)(const Arguments&), const char* table,
                             const char* row) -> CLI::App& {
    CLI::App& command = add_command(certs, arguments, name, summary, answer);
    add_source(command, arguments, "REGIONS", "A .yaml, .ine, .ext or .obj file");
    command.add_option(table, arguments.certs.queries, std::string("CSV or .npy. A row is ") + row)->required();
    command.add_option("--clearance", arguments.certs.options.clearance, "Moves every face inward")
        ->check(check_distance);
    command
        .add_option_function<std::string>(
            "--search",
            [&arguments](const std::string& word) {
              const Search chosen = word == "index" ? Search::index : Search::brute_force;
              arguments.certs.options.search = word == "auto" ? Search::automatic : chosen;
            },
            "All give the same answers (default: auto)")
        ->check(CLI::IsMember({"auto", "brute-force", "index"}));
    return command;
  };
  add_query("locate", "Print the first region that holds each point", cli::run_certs_locate, "POINTS", "a point");
  add_query("cover", "Print how far the regions cover each segment", cli::run_certs_cover, "SEGMENTS", "two points");
  add_query("check", "Print how far each motion of a body is certified", cli::run_certs_check, "MOTIONS",
            "two poses, each x,y,z,qx,qy,qz,qw")
      .add_option("--body", arguments.certs.body, "An .obj file of convex parts")
      ->required();
  CLI::App& grow = add_command(certs, arguments, "grow", "Write free regions among obstacles", cli::run_certs_grow);
  add_source(grow, arguments, "OBSTACLES",
             "An .obj file, a MoveIt .yaml scene, a table of points, a volume or live:NAME");
  add_grow_options(grow, arguments);
}

int run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Shares, meshes and draws 3D volumes, and certifies motions, on the GPU or the CPU.", "cubrick");
  app.set_version_flag("--version", CUBRICK_VERSION);
  app.require_subcommand(0, 1);

  add_command(app, arguments, "devices", "List the CPU and every GPU", cli::run_devices)
      .add_flag("-v,--verbose", arguments.verbose, "Add every property of each device");
  add_source(add_command(app, arguments, "info", "Describe a volume", cli::run_info), arguments);
  const auto add_writer = [&](const char* name, const char* summary, void (*write)(const Arguments&),
                              auto add_options) {
    CLI::App& command = add_command(app, arguments, name, summary, write);
    add_source(command, arguments);
    add_options(command, arguments);
    command.add_flag("--follow", arguments.follow, "Replace the output at each new version of a live volume");
  };
  add_writer("mesh", "Write a volume's isosurface", cli::run_mesh, add_mesh_options);
  add_writer("slice", "Write a slice of a volume", cli::run_slice, cli::add_slice_options);
  add_writer("render", "Write a ray-cast picture of a volume", cli::run_render, cli::add_render_options);
  CLI::App& share = add_command(app, arguments, "share", "Publish a volume until interrupted", cli::run_share);
  add_source(share, arguments, "FILE", "A volume file");
  share.add_option("--name", arguments.name, "Readers find it as live:NAME")->required();
  add_cert_commands(app, arguments);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    report(std::string(error.what()) + " (see --help)");
    return kWrongUsage;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kWrongUsage;
  }
  return 0;
}

} // namespace

int main(int argc, char** argv) {
  std::ignore = std::signal(SIGXFSZ, SIG_IGN); // A file size limit becomes an error like a full disk.
  try {
    return run(argc, argv);
  } catch (const Cancelled&) {
    cli::Interruption::end_process();
    return kFailed;
  } catch (const std::exception& error) {
    report(error.what());
    return kFailed;
  }
}
