#include "cli/options.hpp"

#include <cubrick/cert_io.hpp>

namespace cubrick::cli {
namespace {

void add_distance(CLI::App& command, const char* name, const char* help, double& distance) {
  add_parsed(command, name, "a distance of zero or more", help, [&distance](std::string_view text) {
    distance = finite_in(text) >= 0 ? finite_in(text) : throw Malformed();
  })->type_name("DISTANCE");
}

void add_grow_options(CLI::App& grow, Arguments& arguments) {
  CertArguments& certs = arguments.certs;
  CLI::App& seeds = *grow.add_option_group("Seeds")->require_option(1);
  seeds.add_option("--count", certs.count, "Sample seeds for so many regions")
      ->check(CLI::Range(1UZ, Growth::kMostRegions));
  seeds.add_option("--seeds", certs.queries, "A table of points to grow from");
  add_output(grow, arguments, "A .yaml file", [](std::string_view path) { require_region_file_name(path); });
  CLI::Option* level =
      add_level(grow, "Voxels from this value up are occupied (default: all but zero)", certs.occupied.level);
  add_choice(grow, "--inside", {"above", "below"}, "Which side of the level is occupied (default: above)",
             certs.occupied.inside)
      ->needs(level);
  add_distance(grow, "--point-radius", "Makes each point of a cloud a ball", certs.point_radius);
  grow.add_option_function<std::vector<double>>(
          "--bounds",
          [&](const std::vector<double>& n) { certs.growth.bounds = Bounds{{n[0], n[1], n[2]}, {n[3], n[4], n[5]}}; },
          "X0,Y0,Z0,X1,Y1,Z1: the box that regions stay in")
      ->delimiter(',')
      ->expected(6)
      ->allow_extra_args(false);
  add_distance(grow, "--reach", "How far a region may reach from its seed", certs.growth.reach);
  grow.add_option("--random-seed", certs.growth.random_seed, "Samples other seeds");
}

} // namespace

void add_cert_commands(CLI::App& app, Arguments& arguments) {
  CLI::App& certs = *app.add_subcommand("certs", "Grow and query collision-free regions")->require_subcommand(1);
  const auto add_query = [&](const char* name, const char* summary, void (*answer)(const Arguments&), const char* table,
                             const char* row) -> CLI::App& {
    CLI::App& command = add_command(certs, arguments, name, summary, answer);
    add_input(command, arguments, "REGIONS", "A .yaml, .ine, .ext or .obj file");
    command.add_option(table, arguments.certs.queries, std::string("CSV or .npy. A row is ") + row)->required();
    add_distance(command, "--clearance", "Moves every face inward", arguments.certs.options.clearance);
    add_choice(command, "--search", {"auto", "brute-force", "index"}, "All give the same answers (default: auto)",
               arguments.certs.options.search);
    return command;
  };
  add_query("locate", "Print the first region that holds each point", run_certs_locate, "POINTS", "a point");
  add_query("cover", "Print how far the regions cover each segment", run_certs_cover, "SEGMENTS", "two points");
  add_query("check", "Print how far each motion of a body is certified", run_certs_check, "MOTIONS",
            "two poses, each x,y,z,qx,qy,qz,qw")
      .add_option("--body", arguments.certs.body, "An .obj file of convex parts")
      ->required();
  CLI::App& grow = add_command(certs, arguments, "grow", "Write free regions among obstacles", run_certs_grow);
  add_volume_input(grow, arguments, "OBSTACLES",
                   "An .obj file, a MoveIt .yaml scene, a table of points, a volume or live:NAME");
  add_grow_options(grow, arguments);
}

} // namespace cubrick::cli
