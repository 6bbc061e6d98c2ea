#pragma once

#include <sys/types.h>

#include <cstdio>
#include <string>
#include <vector>

namespace cubrick::test {

/// The path of a program in this one's directory.
std::string program_path(const std::string& name);

/// A program from this one's directory, with its standard streams connected here. It dies with this object.
class Process {
public:
  struct Result {
    /// The exit status, or 128 plus the signal.
    int status = 0;
    std::string output;
    std::string errors;
  };

  Process(const std::string& program, std::vector<std::string> arguments);
  /// Runs a shell script whose arguments, "$@", are such a program and its own.
  static Process in_shell(const std::string& script, const std::string& program, std::vector<std::string> arguments);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// The next line of its output, without the line end.
  std::string read_line();
  /// Sends a line and returns the line that answers it.
  std::string ask(const std::string& line);
  void tell(const std::string& line) const;
  void signal(int number) const;
  /// Stops it, and returns once it has stopped.
  void suspend() const;
  /// Kills it, and returns once it is gone.
  void kill();
  /// Closes its input and waits for its end.
  Result finish();

private:
  pid_t pid_ = 0;
  int socket_ = -1;
  std::FILE* errors_;
};

} // namespace cubrick::test
