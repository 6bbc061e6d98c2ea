#include "core/descriptor.hpp"

#include "core/fork.hpp"

#include <pthread.h>
#include <unistd.h>

#include <mutex>
#include <utility>
#include <vector>

namespace cubrick {
namespace {

struct OpenDescriptors {
  std::mutex mutex;
  std::vector<int> numbers;
};

OpenDescriptors& open_descriptors();

void close_all_in_child() {
  OpenDescriptors& open = open_descriptors();
  for (const int number : open.numbers) {
    ::close(number);
  }
  open.numbers.clear();
  open.mutex.unlock();
}

OpenDescriptors& open_descriptors() {
  // Never destroyed: static objects of the user may close descriptors at exit.
  static OpenDescriptors* const open = [] {
    pthread_atfork([] { open_descriptors().mutex.lock(); }, [] { open_descriptors().mutex.unlock(); },
                   close_all_in_child);
    return new OpenDescriptors;
  }();
  return *open;
}

} // namespace

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0) {
    return;
  }
  OpenDescriptors& open = open_descriptors();
  const std::scoped_lock lock(open.mutex);
  open.numbers.push_back(number);
  generation_ = fork_generation();
}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : number_(std::exchange(other.number_, -1)), generation_(other.generation_) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  std::swap(generation_, other.generation_);
  other.close();
  return *this;
}

Descriptor::~Descriptor() { close(); }

int Descriptor::get() const { return inherited() ? -1 : number_; }

bool Descriptor::inherited() const { return number_ >= 0 && generation_ != fork_generation(); }

bool Descriptor::close() noexcept {
  if (!*this) {
    return true;
  }
  OpenDescriptors& open = open_descriptors();
  const std::scoped_lock lock(open.mutex);
  std::erase(open.numbers, number_);
  return ::close(std::exchange(number_, -1)) == 0;
}

} // namespace cubrick
