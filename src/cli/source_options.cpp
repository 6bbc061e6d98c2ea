#include "cli/options.hpp"

#include "device/inventory.hpp"
#include "io/npy.hpp"

namespace cubrick::cli {
namespace {

void take_type(std::string_view text, RawArguments& raw) {
  try {
    const io::StoredType type = io::stored_type_in_numpy(text);
    raw.type = io::stored_as(voxel_type_for(type)) == type ? voxel_type_for(type) : throw FileError("");
    raw.is_big_endian = raw.is_big_endian || text.starts_with('>');
  } catch (const FileError&) {
    throw InvalidArgument("give int8, uint8, int16, uint16, int32, uint32, float32 or float64");
  }
}

void add_raw_options(CLI::App& command, Arguments& arguments, bool takes_picture_size) {
  RawArguments& raw = arguments.raw;
  const auto take_size = [&arguments, takes_picture_size](std::string_view text) {
    if (const auto sides = split(text, ", xX"); takes_picture_size && sides.size() == 2) {
      arguments.picture.width = finite_in<int>(sides[0]);
      arguments.picture.height = finite_in<int>(sides[1]);
    } else {
      arguments.raw.size = vector_in<std::int64_t>(text);
    }
  };
  add_parsed(command, "--size", takes_picture_size ? "WIDTHxHEIGHT or X,Y,Z" : "X,Y,Z",
             takes_picture_size ? "Of the picture in pixels (default: 1024x1024), or of a file of bare voxels"
                                : "Reads the file as bare voxels, x fastest",
             take_size)
      ->take_all();
  CLI::Option* type = add_parsed(command, "--dtype", "TYPE", "Of bare voxels, such as uint8 or float32",
                                 [&raw](std::string_view text) { take_type(text, raw); });
  add_parsed(command, "--endian", "little or big", "Their byte order (default: little)", [&raw](std::string_view word) {
    raw.is_big_endian = word == "big" || (word == "little" ? raw.is_big_endian : throw Malformed());
  })->needs(type);
  add_parsed(command, "--spacing", "X,Y,Z", "Their spacing (default: 1,1,1)", [&raw](std::string_view text) {
    raw.spacing = vector_in(text);
  })->needs(type);
  add_parsed(command, "--offset", "BYTES", "What comes before them (default: 0)", [&raw](std::string_view text) {
    raw.offset = finite_in<std::uint64_t>(text);
  })->needs(type);
  add_parsed(command, "--frame", "INTEGER", "Which time point or channel of a series, from 0",
             [&arguments](std::string_view text) { arguments.reading.frame = finite_in<std::int64_t>(text); })
      ->excludes(type);
}

} // namespace

void add_input(CLI::App& command, Arguments& arguments, const char* name, const char* help) {
  command.add_option(name, arguments.source, help)->required();
  add_parsed(command, "--device", "DEVICE", "auto (default), cpu, cuda or cuda:N", [&arguments](std::string_view text) {
    std::ignore = DeviceRequest::parse(text);
    arguments.device = text;
  });
  add_parsed(command, "--budget", "SIZE",
             "The most memory to use on the device, such as 64MiB (default: 80% of what is available)",
             [&arguments](std::string_view size) { arguments.budget = Budget::parse(size); });
}

void add_volume_input(CLI::App& command, Arguments& arguments, const char* name, const char* help,
                      bool takes_picture_size) {
  add_input(command, arguments, name, help);
  add_raw_options(command, arguments, takes_picture_size);
}

} // namespace cubrick::cli
