#include "cli/picture_options.hpp"

#include "core/text.hpp"

#include <CLI/CLI.hpp>

#include <charconv>
#include <cmath>

namespace cubrick::cli {
namespace {

/// Thrown for text that is not of an option's form.
struct Malformed : std::exception {};

template <class T, class... Base> T number_in(std::string_view text, Base... base) {
  text = trimmed(text);
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  T number{};
  const auto [end, error] =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number, base...);
  if (error != std::errc{} || end != std::to_address(text.end()) || !std::isfinite(number)) {
    throw Malformed();
  }
  return number;
}

std::vector<std::string_view> fields_in(std::string_view text, std::string_view separators, std::size_t count) {
  std::vector<std::string_view> fields = split(text, separators);
  if (fields.size() != count) {
    throw Malformed();
  }
  return fields;
}

Vec3d vector_in(std::string_view text) {
  const std::vector<std::string_view> fields = fields_in(text, ", ", 3);
  return {number_in<double>(fields[0]), number_in<double>(fields[1]), number_in<double>(fields[2])};
}

Rgb colour_in(std::string_view text) {
  text = trimmed(text);
  text.remove_prefix(text.starts_with('#') ? 1 : 0);
  if (text.size() != 6) {
    throw Malformed();
  }
  const auto bits = number_in<std::uint32_t>(text, 16);
  return {static_cast<std::uint8_t>(bits >> 16), static_cast<std::uint8_t>(bits >> 8), static_cast<std::uint8_t>(bits)};
}

/// Adds an option whose text `take` reads, or refuses with Malformed.
CLI::Option* add_parsed(CLI::App& command, const char* name, const std::string& form, const char* help,
                        const std::function<void(std::string_view)>& take) {
  const auto parse = [=](const std::string& text) {
    try {
      take(text);
    } catch (const Malformed&) {
      throw CLI::ValidationError(name, "give it as " + form);
    }
  };
  return command.add_option_function<std::string>(name, parse, help)->type_name(form);
}

template <class Enum>
CLI::Option* add_choice(CLI::App& command, const char* name, const std::vector<std::string>& words, const char* help,
                        Enum& choice) {
  const auto choose = [words, &choice](const std::string& word) {
    choice = static_cast<Enum>(std::ranges::find(words, word) - words.begin());
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the option owns its function
  return command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(words));
}

CLI::Option* add_window(CLI::App& command, Arguments& arguments, const char* help) {
  return add_parsed(command, "--window", "LOW,HIGH", help, [&arguments](std::string_view text) {
    const std::vector<std::string_view> ends = fields_in(text, ", ", 2);
    arguments.picture.window = {number_in<double>(ends[0]), number_in<double>(ends[1])};
  });
}

} // namespace

void add_slice_options(CLI::App& slice, Arguments& arguments) {
  SliceArguments& wanted = arguments.slice;
  slice.add_option("-o,--output", arguments.output, "A .png picture, or a .npy file with the values")
      ->required()
      ->check([](const std::string& path) {
        return has_extension(path, ".png") || has_extension(path, ".npy") ? "" : "give a .png or .npy file";
      });
  CLI::Option* axis = add_choice(slice, "--axis", {"x", "y", "z"}, "The axis to cut (default: z)", wanted.axis);
  CLI::Option* index = add_parsed(slice, "--index", "INTEGER", "Where to cut it, from 0 (default: the middle)",
                                  [&wanted](std::string_view text) { wanted.index = number_in<std::int64_t>(text); });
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
  render.add_option("-o,--output", arguments.output, "A .png file")->required()->check([](const std::string& path) {
    return has_extension(path, ".png") ? "" : "give a .png file";
  });
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
  add_choice(render, "--mode", {"shaded", "mip"}, "Shaded compositing (default), or maximum intensity", options.mode);
  add_parsed(render, "--size", "WIDTHxHEIGHT", "In pixels (default: 1024x1024)", [&options](std::string_view text) {
    const std::vector<std::string_view> sides = fields_in(text, "xX,", 2);
    options.width = number_in<int>(sides[0]);
    options.height = number_in<int>(sides[1]);
  });
  const auto add_number = [&](const char* name, const char* help, double& number) {
    add_parsed(render, name, "NUMBER", help, [&number](std::string_view text) { number = number_in<double>(text); });
  };
  add_number("--azimuth", "Degrees to the right of the front (default: 30)", options.azimuth);
  add_number("--elevation", "Degrees above the front (default: 15)", options.elevation);
  add_number("--zoom", "Magnification (default: 1, at which all just fits)", options.zoom);
  add_window(render, arguments, "The values from clear to solid, or black to white (default: from the volume)");
  add_parsed(render, "--transfer", "VALUE:RRGGBB:OPACITY,...", "Colours and opacities, in place of the window",
             [&options](std::string_view text) {
               for (const std::string_view stop : split(text, ",")) {
                 const std::vector<std::string_view> fields = fields_in(stop, ":", 3);
                 options.transfer.push_back(
                     {number_in<double>(fields[0]), colour_in(fields[1]), number_in<double>(fields[2])});
               }
               if (options.transfer.empty()) {
                 throw Malformed();
               }
             });
  add_parsed(render, "--background", "RRGGBB", "In hexadecimal (default: 000000)",
             [&options](std::string_view text) { options.background = colour_in(text); });
}

} // namespace cubrick::cli
