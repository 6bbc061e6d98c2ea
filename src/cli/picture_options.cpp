#include "cli/options.hpp"

namespace cubrick::cli {
namespace {

Rgb colour_in(std::string_view text) {
  text = trimmed(text);
  text.remove_prefix(text.starts_with('#') ? 1 : 0);
  if (text.size() != 6) {
    throw Malformed();
  }
  const auto bits = finite_in<std::uint32_t>(text, 16);
  return {static_cast<std::uint8_t>(bits >> 16), static_cast<std::uint8_t>(bits >> 8), static_cast<std::uint8_t>(bits)};
}

CLI::Option* add_window(CLI::App& command, Arguments& arguments, const char* help) {
  return add_parsed(command, "--window", "LOW,HIGH", help, [&arguments](std::string_view text) {
    const std::vector<std::string_view> ends = fields_in(text, ", ", 2);
    arguments.picture.window = {finite_in(ends[0]), finite_in(ends[1])};
  });
}

} // namespace

void add_slice_options(CLI::App& slice, Arguments& arguments) {
  SliceArguments& wanted = arguments.slice;
  add_output(slice, arguments, "A .png picture, or a .npy file with the values", [](std::string_view path) {
    if (!has_extension(path, {".png", ".npy"})) {
      throw InvalidArgument("give a .png or .npy file");
    }
  });
  CLI::Option* axis = add_choice(slice, "--axis", {"x", "y", "z"}, "The axis to cut (default: z)", wanted.axis);
  CLI::Option* index = add_parsed(slice, "--index", "INTEGER", "Where to cut it, from 0 (default: the middle)",
                                  [&wanted](std::string_view text) { wanted.index = finite_in<std::int64_t>(text); });
  CLI::Option* normal = add_parsed(slice, "--normal", "X,Y,Z", "Cut across this world direction instead",
                                   [&wanted](std::string_view text) {
                                     wanted.normal = vector_in(text);
                                     if (wanted.normal == Vec3d{}) {
                                       throw CLI::ValidationError("--normal", "give a direction, not zero");
                                     }
                                   });
  normal->excludes(axis, index);
  add_parsed(slice, "--point", "X,Y,Z", "A world point on that plane (default: the centre)",
             [&wanted](std::string_view text) { wanted.point = vector_in(text); })
      ->needs(normal);
  add_choice(slice, "--interpolation", {"nearest", "trilinear"}, "Of the values on that plane (default: trilinear)",
             wanted.interpolation)
      ->needs(normal);
  add_window(slice, arguments, "The values that become black and white (default: from the slice)");
}

void add_render_options(CLI::App& render, Arguments& arguments) {
  RenderOptions& options = arguments.picture;
  add_output(render, arguments, "A .png file", [](std::string_view path) {
    if (!has_extension(path, {".png"})) {
      throw InvalidArgument("give a .png file");
    }
  });
  add_choice(render, "--mode", {"shaded", "mip"}, "Shaded compositing (default), or maximum intensity", options.mode);
  const auto add_number = [&](const char* name, const char* help, double& number) {
    add_parsed(render, name, "NUMBER", help, [&number](std::string_view text) { number = finite_in(text); });
  };
  add_number("--azimuth", "Degrees to the right of the front (default: 30)", options.azimuth);
  add_number("--elevation", "Degrees above the front (default: 15)", options.elevation);
  add_number("--zoom", "Magnification (default: 1, at which all just fits)", options.zoom);
  add_window(render, arguments, "The values from clear to solid, or black to white (default: from the volume)");
  add_parsed(render, "--transfer", "VALUE:RRGGBB:OPACITY,...", "Colours and opacities, in place of the window",
             [&options](std::string_view text) {
               for (const std::string_view stop : split(text, ",")) {
                 const std::vector<std::string_view> fields = fields_in(stop, ":", 3);
                 options.transfer.push_back({finite_in(fields[0]), colour_in(fields[1]), finite_in(fields[2])});
               }
               if (options.transfer.empty()) {
                 throw Malformed();
               }
             });
  add_parsed(render, "--background", "RRGGBB", "In hexadecimal (default: 000000)",
             [&options](std::string_view text) { options.background = colour_in(text); });
}

} // namespace cubrick::cli
