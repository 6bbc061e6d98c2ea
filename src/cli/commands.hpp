#pragma once

#include <cubrick/isosurface.hpp>

#include <string>

namespace cubrick::cli {

/// The arguments of all commands. Each reads those that it declares.
struct Arguments {
  std::string source;
  std::string output;
  std::string name;
  std::string device = "auto";
  std::optional<Budget> budget;
  bool json = false;
  bool verbose = false;
  double level = 0;
  IsosurfaceOptions surface;
};

void run_devices(const Arguments& arguments);
void run_info(const Arguments& arguments);
void run_mesh(const Arguments& arguments);
void run_share(const Arguments& arguments);

} // namespace cubrick::cli
