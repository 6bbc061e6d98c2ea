#include "mpi/group.hpp"

#include "core/fail.hpp"

#include <cmath>

namespace cubrick::mpi {
namespace {

/// Exceptions by number. Each comes before its bases, and the last stands for all others too.
template <class... Kinds> struct Catalogue {
  static int number_of(const std::exception& error) {
    const std::array matches{(dynamic_cast<const Kinds*>(&error) != nullptr)...};
    return static_cast<int>(std::find(matches.begin(), matches.end() - 1, true) - matches.begin());
  }

  static std::exception_ptr make(int number, const std::string& message) {
    return std::array{std::make_exception_ptr(Kinds(message))...}.at(number);
  }
};

using Errors = Catalogue<Cancelled, InvalidArgument, DeviceError, OutOfMemory, LimitExceeded, FileError, PublisherGone,
                         LiveError, Error>;

struct Failure {
  int kind = 0;
  /// Not zero for OverBudget.
  std::uint64_t needed = 0;
};

/// MPI_DOUBLE_INT. The heaviest failure is the one that all throw: a cause before a cancellation, and of the budgets
/// the one that would do for all.
struct Weight {
  double weight;
  int rank;
};

} // namespace

Group::Group(MPI_Comm communicator) {
  int started = 0;
  int ended = 0;
  int joins_two = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0) {
    throw InvalidArgument("MPI is not running: call this between MPI_Init_thread and MPI_Finalize");
  }
  if (communicator == MPI_COMM_NULL || MPI_Comm_test_inter(communicator, &joins_two) != MPI_SUCCESS || joins_two != 0 ||
      MPI_Comm_dup(communicator, &communicator_) != MPI_SUCCESS) {
    throw InvalidArgument("the communicator is null or joins two groups, or MPI cannot copy it");
  }
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL); // Without it, ranks could not tell each other.
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &size_);
}

Group::~Group() {
  int ended = 0;
  MPI_Finalized(&ended);
  if (ended == 0) {
    MPI_Comm_free(&communicator_);
  }
}

void Group::together(const std::function<void()>& work) const {
  Failure failure;
  std::string message;
  Weight worst{0, rank_};
  const auto note = [&](const std::exception& error, double weight) {
    failure.kind = Errors::number_of(error);
    message = error.what();
    worst.weight = weight;
  };
  try {
    work();
  } catch (const Cancelled& error) {
    note(error, 1);
  } catch (const OverBudget& error) {
    failure.needed = error.needed();
    note(error, 2 + static_cast<double>(error.needed()));
  } catch (const std::bad_alloc&) {
    note(OutOfMemory("the host is out of memory"), INFINITY);
  } catch (const std::exception& error) {
    note(error, INFINITY);
  } catch (...) {
    note(Error("something was thrown that is no std::exception"), INFINITY);
  }
  MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE_INT, MPI_MAXLOC, communicator_);
  if (worst.weight == 0) {
    return;
  }
  MPI_Bcast(&failure, sizeof failure, MPI_BYTE, worst.rank, communicator_);
  message = fmt::format("rank {}: {}", worst.rank, broadcast(message, worst.rank));
  if (failure.needed > 0) {
    throw OverBudget(message, failure.needed);
  }
  std::rethrow_exception(Errors::make(failure.kind, message));
}

void Group::require_same(const std::string& description) const {
  const std::string first = broadcast(description);
  together([&] {
    if (description != first) {
      fail<InvalidArgument>("all ranks must agree, but this one has {}, and rank 0 has {}", description, first);
    }
  });
}

std::string Group::broadcast(std::string text, int root) const {
  std::uint64_t length = text.size();
  MPI_Bcast(&length, 1, MPI_UINT64_T, root, communicator_);
  text.resize(length);
  in_runs(std::span(text), [&](char* run, int count) { MPI_Bcast(run, count, MPI_CHAR, root, communicator_); });
  return text;
}

void Group::transfer(std::span<const Message> sends, std::span<const Message> receives) {
  std::vector<MPI_Request> requests;
  for (const Message& message : receives) {
    in_runs(message.bytes, [&](std::byte* run, int count) {
      MPI_Irecv(run, count, MPI_BYTE, message.peer, 0, communicator_, &requests.emplace_back());
    });
  }
  for (const Message& message : sends) {
    in_runs(message.bytes, [&](std::byte* run, int count) {
      MPI_Isend(run, count, MPI_BYTE, message.peer, 0, communicator_, &requests.emplace_back());
    });
    bytes_sent_ += message.peer == rank_ ? 0 : message.bytes.size();
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

void Group::overlay(std::span<std::byte> bytes) {
  in_runs(bytes, [&](std::byte* run, int count) {
    MPI_Allreduce(MPI_IN_PLACE, run, count, MPI_UINT8_T, MPI_BOR, communicator_);
  });
  bytes_sent_ += size_ > 1 ? bytes.size() : 0;
}

void together(MPI_Comm communicator, const std::function<void()>& work) { Group(communicator).together(work); }

} // namespace cubrick::mpi
