#include "cli/program.hpp"

#include "cli/interruption.hpp"
#include "cli/options.hpp"

#include <csignal>
#include <iostream>

namespace cubrick::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

constexpr const char* kInfoSummary = "Describe a volume";
constexpr const char* kMeshSummary = "Write a volume's isosurface";
constexpr const char* kVolumeFile = "A volume file, or a folder of TIFF slices";

/// Always one line, even if a file name or a damaged header holds control characters.
void report(std::string message) {
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  std::cerr << "cubrick: " << message << '\n';
}

/// What no single option can tell.
void check_usage(const Arguments& arguments) {
  if (arguments.follow && !arguments.is_live()) {
    throw CLI::ValidationError("--follow", "only live:NAME has versions to follow");
  }
  if (arguments.picture.window && has_extension(arguments.output, {".npy"})) {
    throw CLI::ValidationError("--window", "only a .png picture has one");
  }
  if (arguments.raw.size.has_value() != arguments.raw.type.has_value()) {
    throw CLI::ValidationError("bare voxels need both --size X,Y,Z and --dtype");
  }
  if (arguments.is_live() && arguments.describes_file()) {
    throw CLI::ValidationError("--frame, --size and --dtype are for a file, not for live:NAME");
  }
  try {
    arguments.picture.validate();
  } catch (const InvalidArgument& error) {
    throw CLI::ValidationError(error.what());
  }
}

void add_mesh_options(CLI::App& mesh, Arguments& arguments) {
  IsosurfaceOptions& surface = arguments.surface;
  add_level(mesh, "The value on the surface", arguments.level)->required();
  add_output(mesh, arguments, "A .ply, .stl or .obj file",
             [](std::string_view path) { std::ignore = mesh_format_of(path); });
  add_choice(mesh, "--space", {"world", "index"}, "Coordinates of the vertices (default: world)", surface.coordinates);
  add_choice(mesh, "--inside", {"above", "below"}, "Which values the surface encloses (default: above)",
             surface.inside);
  mesh.add_flag("--close", surface.close, "Cap the surface at the border of the volume");
  mesh.add_flag("--normals", surface.normals, "Write vertex normals (PLY and OBJ)");
}

void add_convert_options(CLI::App& convert, Arguments& arguments) {
  add_output(convert, arguments, "A .nii, .nii.gz, .nrrd or .npy file",
             [](std::string_view path) { std::ignore = volume_format_of(path); });
}

/// Last first, as CLI11 takes them, and with "--size 64 64 32" as "--size 64,64,32".
std::vector<std::string> words_of(std::span<char*> given) {
  std::vector<std::string> words(given.begin(), given.end());
  const auto is_count = [](const std::string& word) { return number_in<std::uint32_t>(word).has_value(); };
  for (auto word = words.begin(); words.end() - word > 3; ++word) {
    if (*word == "--size" && std::all_of(word + 1, word + 4, is_count)) {
      word[1] += ',' + word[2] + ',' + word[3];
      words.erase(word + 2, word + 4);
    }
  }
  std::ranges::reverse(words);
  return words;
}

void add_all_commands(CLI::App& app, Arguments& arguments) {
  add_command(app, arguments, "devices", "List the CPU and every GPU", run_devices)
      .add_flag("-v,--verbose", arguments.verbose, "Add every property of each device");
  constexpr const char* any_volume = "A volume file, a folder of TIFF slices, or live:NAME";
  add_volume_input(add_command(app, arguments, "info", kInfoSummary, run_info), arguments, "SRC", any_volume);
  const auto add_writer = [&](const char* name, const char* summary, Command write, auto add_options) {
    CLI::App& command = add_command(app, arguments, name, summary, write);
    add_volume_input(command, arguments, "SRC", any_volume, write == run_render);
    add_options(command, arguments);
    command.add_flag("--follow", arguments.follow, "Replace the output at each new version of a live volume");
  };
  add_writer("convert", "Save a volume as NIfTI, NRRD or a NumPy array", run_convert, add_convert_options);
  add_writer("mesh", kMeshSummary, run_mesh, add_mesh_options);
  add_writer("slice", "Write a slice of a volume", run_slice, add_slice_options);
  add_writer("render", "Write a ray-cast picture of a volume", run_render, add_render_options);
  CLI::App& share = add_command(app, arguments, "share", "Publish a volume until interrupted", run_share);
  add_volume_input(share, arguments, "FILE", kVolumeFile);
  share.add_option("--name", arguments.name, "Readers find it as live:NAME")->required();
  add_cert_commands(app, arguments);
}

int run(std::span<char*> words, const char* name, const char* summary,
        const std::function<void(CLI::App&, Arguments&)>& add_commands) try {
  std::ignore = std::signal(SIGXFSZ, SIG_IGN); // A file size limit becomes an error like a full disk.
  Arguments arguments;
  CLI::App app(summary, name);
  app.set_version_flag("--version", CUBRICK_VERSION);
  app.require_subcommand(0, 1);
  add_commands(app, arguments);
  try {
    app.parse(words_of(words.subspan(1)));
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
} catch (const Cancelled&) {
  Interruption::end_process();
  return kFailed;
} catch (const std::exception& error) {
  report(error.what());
  return kFailed;
}

} // namespace

CLI::App& add_command(CLI::App& app, Arguments& arguments, const char* name, const char* summary, Command run) {
  CLI::App& command = *app.add_subcommand(name, summary)->callback([&arguments, run] {
    check_usage(arguments);
    run(arguments);
  });
  command.add_flag("--json", arguments.json, "Print the result as one JSON object");
  return command;
}

int run_cubrick(std::span<char*> words) {
  return run(words, "cubrick", "Shares, meshes and draws 3D volumes, and certifies motions, on the GPU or the CPU.",
             add_all_commands);
}

int run_over_ranks(std::span<char*> words, Command info, Command mesh) {
  return run(words, "cubrick-mpi", "Under mpirun, each rank takes a slab of one volume. --budget is for each rank.",
             [&](CLI::App& app, Arguments& arguments) {
               add_volume_input(add_command(app, arguments, "info", kInfoSummary, info), arguments, "FILE",
                                kVolumeFile);
               CLI::App& meshing = add_command(app, arguments, "mesh", kMeshSummary, mesh);
               add_volume_input(meshing, arguments, "FILE", kVolumeFile);
               add_mesh_options(meshing, arguments);
             });
}

} // namespace cubrick::cli
