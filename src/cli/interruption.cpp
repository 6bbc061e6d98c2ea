#include "cli/interruption.hpp"

#include <semaphore.h>

#include <array>
#include <atomic>
#include <csignal>
#include <tuple>

namespace cubrick::cli {
namespace {

constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};

std::array<struct sigaction, kSignals.size()> earlier_actions;
std::atomic<int> received = 0;
sem_t wakeup;

} // namespace

Interruption::Interruption() {
  sem_init(&wakeup, 0, 0);
  struct sigaction action{};
  action.sa_flags = SA_RESTART | SA_RESETHAND; // A second signal ends a job that does not stop.
  action.sa_handler = [](int number) {
    received = number;
    sem_post(&wakeup);
  };
  for (std::size_t index = 0; index < kSignals.size(); ++index) {
    sigaction(kSignals[index], nullptr, &earlier_actions[index]);
    if (kSignals[index] != SIGHUP || earlier_actions[index].sa_handler != SIG_IGN) { // As under nohup.
      sigaction(kSignals[index], &action, nullptr);
    }
  }
  // A signal handler may not request a stop itself.
  watcher_ = std::jthread([this] {
    while (sem_wait(&wakeup) != 0) {
    }
    stop_.request_stop();
  });
}

Interruption::~Interruption() {
  for (std::size_t index = 0; index < kSignals.size(); ++index) {
    sigaction(kSignals[index], &earlier_actions[index], nullptr);
  }
  sem_post(&wakeup);
}

void Interruption::end_process() {
  std::ignore = std::signal(received, SIG_DFL);
  std::ignore = std::raise(received);
}

} // namespace cubrick::cli
