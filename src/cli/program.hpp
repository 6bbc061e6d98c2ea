#pragma once

#include "cli/commands.hpp"

#include <span>

// Both parse the words of a command line, run its command, report any error and return the exit status.
namespace cubrick::cli {

int run_cubrick(std::span<char*> words);
/// For cubrick-mpi, which brings its own two commands.
int run_over_ranks(std::span<char*> words, Command info, Command mesh);

} // namespace cubrick::cli
