#pragma once

#include "cli/commands.hpp"

#include <CLI/CLI.hpp>

#include <cmath>

// What the commands share in declaring their options.
namespace cubrick::cli {

/// Thrown for text that is not of an option's form.
struct Malformed : std::exception {};

template <class T = double, class... Base> T finite_in(std::string_view text, Base... base) {
  const std::optional<T> number = number_in<T>(trimmed(text), base...);
  if (!number || !std::isfinite(*number)) {
    throw Malformed();
  }
  return *number;
}

inline std::vector<std::string_view> fields_in(std::string_view text, std::string_view separators, std::size_t count) {
  std::vector<std::string_view> fields = split(text, separators);
  if (fields.size() != count) {
    throw Malformed();
  }
  return fields;
}

template <class T = double> Vec3<T> vector_in(std::string_view text) {
  const std::vector<std::string_view> fields = fields_in(text, ", xX", 3);
  return {finite_in<T>(fields[0]), finite_in<T>(fields[1]), finite_in<T>(fields[2])};
}

/// Adds an option whose text `take` reads. That may throw Malformed, or the library's InvalidArgument.
inline CLI::Option* add_parsed(CLI::App& command, const char* name, const std::string& form, const char* help,
                               const std::function<void(std::string_view)>& take) {
  const auto parse = [=](const CLI::results_t& texts) {
    const std::string_view names = name;
    const std::string longest(names.substr(names.find("--")));
    try {
      std::ranges::for_each(texts, take);
    } catch (const Malformed&) {
      throw CLI::ValidationError(longest, "give it as " + form);
    } catch (const InvalidArgument& error) {
      throw CLI::ValidationError(longest, error.what());
    }
    return true;
  };
  return command.add_option(name, CLI::callback_t(parse), help)->type_name(form);
}

/// `words` name the enumerators, in their order.
template <class Enum>
CLI::Option* add_choice(CLI::App& command, const char* name, const std::vector<std::string>& words, const char* help,
                        Enum& choice) {
  const auto choose = [words, &choice](std::string_view word) {
    choice = static_cast<Enum>(std::ranges::find(words, word) - words.begin());
  };
  return add_parsed(command, name, "TEXT", help, choose)->check(CLI::IsMember(words));
}

template <class Number> CLI::Option* add_level(CLI::App& command, const char* help, Number& level) {
  return add_parsed(command, "--level", "a finite number, such as 40.5", help,
                    [&level](std::string_view text) { level = finite_in(text); })
      ->type_name("NUMBER");
}

/// `check` throws InvalidArgument for a name that the command cannot write.
inline void add_output(CLI::App& command, Arguments& arguments, const char* help,
                       const std::function<void(std::string_view)>& check) {
  add_parsed(command, "-o,--output", "FILE", help, [&arguments, check](std::string_view path) {
    check(path);
    arguments.output = path;
  })->required();
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, const char* name, const char* summary, Command run);

/// The first argument, `--device` and `--budget`.
void add_input(CLI::App& command, Arguments& arguments, const char* name, const char* help);
/// Those, and how to read a volume file. `takes_picture_size` lets `--size` have two numbers too.
void add_volume_input(CLI::App& command, Arguments& arguments, const char* name, const char* help,
                      bool takes_picture_size = false);

void add_slice_options(CLI::App& slice, Arguments& arguments);
void add_render_options(CLI::App& render, Arguments& arguments);
void add_cert_commands(CLI::App& app, Arguments& arguments);

} // namespace cubrick::cli
