#pragma once

#include "cli/commands.hpp"

namespace CLI {
class App;
}

namespace cubrick::cli {

void add_slice_options(CLI::App& slice, Arguments& arguments);
void add_render_options(CLI::App& render, Arguments& arguments);

} // namespace cubrick::cli
