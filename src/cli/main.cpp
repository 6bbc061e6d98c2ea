#include "cli/program.hpp"

int main(int argc, char** argv) { return cubrick::cli::run_cubrick(std::span(argv, argc)); }
