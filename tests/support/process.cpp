#include "support/process.hpp"

#include "support/files.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

namespace cubrick::test {

std::string program_path(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

Process Process::in_shell(const std::string& script, const std::string& program, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"-c", script, "sh", program_path(program)});
  return {"/bin/sh", std::move(arguments)};
}

Process::Process(const std::string& program, std::vector<std::string> arguments) : errors_(std::tmpfile()) {
  if (errors_ == nullptr) {
    throw std::runtime_error("cannot make a temporary file");
  }
  arguments.insert(arguments.begin(), program_path(program));
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) {
    pointers.push_back(argument.data());
  }
  pointers.push_back(nullptr);

  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(errors_), STDERR_FILENO);
  const int failed = posix_spawn(&pid_, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (failed != 0) {
    throw std::runtime_error("cannot start " + arguments[0]);
  }
}

Process::~Process() {
  kill();
  close(socket_);
  std::ignore = std::fclose(errors_);
}

std::string Process::read_line() {
  std::string line;
  for (char next = 0; read(socket_, &next, 1) == 1; line += next) {
    if (next == '\n') {
      return line;
    }
  }
  throw std::runtime_error("the process ended early: " + finish().errors);
}

std::string Process::ask(const std::string& line) {
  tell(line);
  return read_line();
}

void Process::tell(const std::string& line) const {
  send(socket_, (line + '\n').data(), line.size() + 1, MSG_NOSIGNAL);
}

void Process::signal(int number) const {
  if (pid_ > 0) {
    ::kill(pid_, number);
  }
}

void Process::suspend() const {
  signal(SIGSTOP);
  waitpid(pid_, nullptr, WUNTRACED);
}

void Process::kill() {
  if (pid_ > 0) {
    signal(SIGKILL);
    waitpid(std::exchange(pid_, 0), nullptr, 0);
  }
}

Process::Result Process::finish() {
  shutdown(socket_, SHUT_WR);
  Result result;
  for (char next = 0; read(socket_, &next, 1) == 1;) {
    result.output += next;
  }
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  result.errors = read_file("/proc/self/fd/" + std::to_string(fileno(errors_)));
  return result;
}

} // namespace cubrick::test
