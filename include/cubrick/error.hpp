#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace cubrick {

/// Base of every exception Cubrick throws. what() names the operation, the cause and the way out.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The caller passed something that cannot work.
class InvalidArgument : public Error {
public:
  using Error::Error;
};

/// A device is missing or unfit, or failed while it worked.
class DeviceError : public Error {
public:
  using Error::Error;
};

/// A device could not supply the memory.
class OutOfMemory : public Error {
public:
  using Error::Error;
};

/// A context's budget is too small for an allocation or a job.
class OverBudget : public OutOfMemory {
public:
  OverBudget(const std::string& message, std::uint64_t needed) : OutOfMemory(message), needed_(needed) {}

  /// The smallest budget, in bytes, under which the refused step would have gone ahead.
  [[nodiscard]] std::uint64_t needed() const { return needed_; }

private:
  std::uint64_t needed_;
};

/// The caller asked a job to stop.
class Cancelled : public Error {
public:
  using Error::Error;
};

/// The input or its result is past a documented limit.
class LimitExceeded : public Error {
public:
  using Error::Error;
};

/// A file is missing, damaged, unsupported or cannot be written.
class FileError : public Error {
public:
  using Error::Error;
};

/// A live volume cannot be published or reached.
class LiveError : public Error {
public:
  using Error::Error;
};

/// The publisher has ended, so no newer version will come.
class PublisherGone : public LiveError {
public:
  using LiveError::LiveError;
};

} // namespace cubrick
